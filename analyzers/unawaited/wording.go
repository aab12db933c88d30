package unawaited

import (
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/conc"
)

// flaws gives, for each flaw, the end of the message, the note on the signal, and the remedy.
var flaws = map[conc.Flaw]struct{ because, signal, remedy string }{
	conc.NoSignal: {
		"nothing waits for it", "",
		"have it call Done on a sync.WaitGroup, or close a channel, as its last step, and wait for that before the exit",
	},
	conc.NotJoined: {
		"nothing waits for it", "it signals here that it has finished",
		"wait for that signal on every path to the exit",
	},
	conc.EarlySignal: {
		"it signals before its work is done", "it signals here, and then still works",
		"signal after the last of the work: with defer, as the first call that is deferred",
	},
	conc.TooFewJoins: {
		"fewer results are received than goroutines are started", "another goroutine's signal can satisfy the wait for this one",
		"receive once for each goroutine, or count them in a sync.WaitGroup",
	},
	conc.TooFewAdds: {
		"the WaitGroup counts fewer goroutines than are started", "another goroutine's Done can take the count to zero",
		"call Add(1) just before each go statement",
	},
	conc.NoAdd: {
		"the WaitGroup does not count it", "no Add goes with this Done, so Wait returns at once",
		"call Add(1) just before the go statement",
	},
	conc.LateAdd: {
		"Wait can run before Add", "the Add for this Done is made by a goroutine that may not have run yet",
		"call Add before the go statement, in a goroutine that is itself waited for",
	},
}

func (c *checker) describeHazard(s *site.Site, j judgement) {
	s.Verdict = site.Hazard
	flaw := flaws[j.Flaw]
	if j.Flaw == conc.NotJoined && len(s.Start.Joins) > 0 {
		flaw.because = "a path skips the wait"
	}
	ends := "main can exit"
	if j.role != entry {
		ends = functionName(j) + " can return"
	}
	s.Message, s.Remedy = ends+" before the "+s.Subject+" finishes its work, because "+flaw.because, flaw.remedy
	add := func(at site.Span, text string) { s.Reasons = append(s.Reasons, site.Reason{At: at, Text: text}) }

	work := j.work[len(j.work)-1]
	if j.Shutdown {
		s.Message = ends + " while Shutdown is still draining requests, because nothing waits for the " + s.Subject
		s.Remedy = "close a channel when Shutdown has returned, and receive from it after Serve"
		add(c.spanOf(j.work[0].Instrs[0]), "Shutdown stops the listeners first, and then waits for the requests in flight")
	} else {
		add(c.spanOf(work.Instrs[0]), "it has work to finish: "+work.Name)
	}
	if j.Signal != nil {
		add(c.spanOf(j.Signal), flaw.signal)
	}
	if j.Release != nil {
		add(c.spanOf(j.Release), "this returns before the goroutine has finished")
	}
	if j.Flaw == conc.NotJoined && len(s.Start.Joins) > 0 {
		add(s.Start.Joins[0], "only some paths come to this wait")
	}
	add(s.Start.Exit, functionName(j)+" ends here without having waited")
}

func functionName(j judgement) string {
	switch {
	case j.role == command:
		return "the command"
	case j.in.Parent() != nil:
		return "the function"
	}
	return j.in.Name()
}

var verdicts = map[verdict]struct {
	verdict site.Verdict
	text    string
}{
	noWork:         {site.Safe, "has no known work to finish: it is not seen to print, write or flush"},
	daemon:         {site.Safe, "is a daemon: it has nothing to finish on its way to a normal end"},
	pending:        {site.Safe, "is a timer's func, which need never run"},
	joined:         {site.Safe, "is joined on every path to a successful end"},
	presumedJoined: {site.Unknown, "may be waited for, by a poll or by a helper that waits on only some of its paths"},
	mayServe:       {site.Unknown, "is followed by a call that cannot be followed, and may run for as long as a server does"},
	timesOut:       {site.Safe, "is waited for, up to a timeout or a cancellation"},
	inFlight:       {site.Safe, "is left in flight only when a server stops or the user ends the program"},
	noEnd:          {site.Safe, "is not followed by a successful exit"},
	unfollowed:     {site.Unknown, "may signal, or be joined, in code that cannot be followed"},
	abandoned:      {site.Unknown, "can outlive the function that starts it, so waiting is up to the callers"},
}

// describeOther explains why a goroutine is not reported.
func (c *checker) describeOther(s *site.Site, j judgement) {
	s.Verdict, s.Message = verdicts[j.verdict].verdict, s.Subject+" "+verdicts[j.verdict].text
	if s.Start.Opaque && j.verdict == noWork {
		s.Verdict, s.Message = site.Unknown, s.Subject+" has no known work to finish, but calls code that cannot be followed"
	}
	if len(j.work) > 0 {
		work := j.work[len(j.work)-1]
		s.Reasons = append(s.Reasons, site.Reason{At: c.spanOf(work.Instrs[0]), Text: "it has work to finish: " + work.Name})
	}
	for _, join := range s.Start.Joins {
		s.Reasons = append(s.Reasons, site.Reason{At: join, Text: "it is joined here"})
	}
	if len(s.Reasons) == 0 {
		s.Reasons = []site.Reason{{Text: "only work that shows outside the program can be lost at the exit"}}
	}
}
