package term

import "testing"

func TestFailuresAreKnownOnlyByWhatFolds(t *testing.T) {
	tb := NewTable()
	ended, closed := tb.Failure(Ended), tb.Failure(Closed)
	eof, own := tb.Sentinel("io.EOF"), tb.Sentinel("example.com/p.ErrDone")
	for name, test := range map[string]struct {
		term *Term
		want string
	}{
		"is nil":                  {tb.Equal(ended, tb.Zero(Interface)), "false"},
		"is its sentinel":         {tb.Equal(eof, ended), "true"},
		"is another cause's":      {tb.Equal(closed, eof), "false"},
		"wraps its sentinel":      {tb.Matches(tb.Wrap(ended), eof), "true"},
		"is a timeout":            {tb.Transient(closed), "false"},
		"is a package's own":      {tb.Matches(closed, own), "varies"},
		"a deadline is a timeout": {tb.Transient(tb.Failure(Cancelled)), "varies"},
		"an alias may hide":       {tb.Equal(own, eof), "varies"},
	} {
		got := "stays"
		switch {
		case test.term.IsTrue():
			got = "true"
		case test.term.IsZero():
			got = "false"
		case test.term.Holds(Fresh):
			got = "varies"
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
