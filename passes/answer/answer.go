// Package answer defines the three-valued reply of a pass to a question.
package answer

// An Answer is yes, no, or unknown with a reason. The zero Answer is [No].
// Answers are comparable, and may be stored in facts.
type Answer struct {
	Holds  bool
	Reason string // why it is unknown, in the user's terms; empty if it is known
}

// The known answers.
var (
	Yes = Answer{Holds: true}
	No  = Answer{}
)

// Of returns Yes or No.
func Of(holds bool) Answer { return Answer{Holds: holds} }

// Unknown is the answer after a budget, a guess or an unresolved call.
func Unknown(reason string) Answer {
	if reason == "" {
		reason = "the code could not be followed"
	}
	return Answer{Reason: reason}
}

// IsUnknown reports whether a is neither Yes nor No.
func (a Answer) IsUnknown() bool { return a.Reason != "" }

// Not turns Yes and No round, and leaves an unknown alone.
func (a Answer) Not() Answer {
	if a.IsUnknown() {
		return a
	}
	return Of(!a.Holds)
}

// Or is Yes if either is, and otherwise keeps the first unknown.
func (a Answer) Or(b Answer) Answer {
	if b == Yes || a == No {
		return b
	}
	return a
}

// And is No if either is, and otherwise keeps the first unknown.
func (a Answer) And(b Answer) Answer { return a.Not().Or(b.Not()).Not() }

func (a Answer) String() string {
	switch {
	case a.IsUnknown():
		return "unknown: " + a.Reason
	case a.Holds:
		return "yes"
	}
	return "no"
}
