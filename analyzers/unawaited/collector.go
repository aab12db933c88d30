package unawaited

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A collector's work is lost in memory, in any function. A send is over when
// the value is received, which is before it is stored:
//
//	go func() {
//		for hit := range hits {
//			report.add(hit)
//		}
//	}()
//	...
//	senders.Wait()
//	report.show()
type collection struct {
	write access.Access
	fed   ssa.Instruction // after which nothing more is sent
	read  ssa.Instruction
}

// collection returns nil unless the function of a go statement reads, with no
// join, what the goroutine gathers from a channel of that function.
func (c *checker) collection(start *ssa.Go) *collection {
	fn := start.Parent()
	memory := c.pass.ResultOf[access.Analyzer].(*access.Result)
	loop, channel := c.collectingLoop(start, memory)
	if loop == nil {
		return nil
	}
	ends := feedEnds(start, channel, memory)
	if len(ends) == 0 {
		return nil
	}
	code := ssaindex.Of(c.pass).Program()
	for _, s := range c.pass.ResultOf[conc.Analyzer].(*conc.Result).Starts(fn, func(instr ssa.Instruction) bool { return instr == start }) {
		for _, write := range memory.Uses(s.Launch) {
			made, local := write.Place.Root.(ssa.Instruction)
			if !write.Is(access.Write) || write.Is(access.Async|access.Callback|access.Lazy) || !local || made.Parent() != fn || write.Trail == nil || !loop.Contains(write.Trail.Instr.Block()) {
				continue
			}
			var found *collection
			s.Unjoined(write.Trail.Instrs(), false, func(instr ssa.Instruction) bool {
				// A read in a loop is a poll, or a report of progress.
				i := slices.IndexFunc(ends, func(end ssa.Instruction) bool { return ssaindex.Precedes(end, instr) })
				if found == nil && i >= 0 && code.Innermost(instr.Block()) == nil && reads(instr, write, memory) {
					found = &collection{write, ends[i], instr}
				}
				return found == nil
			})
			if found != nil {
				return found
			}
		}
	}
	return nil
}

// collectingLoop returns the loop in which a goroutine receives from a channel that its starter makes.
func (c *checker) collectingLoop(start *ssa.Go, memory *access.Result) (*ssaindex.Natural, *ssa.MakeChan) {
	body, operands := memory.Body(&start.Call)
	if body == nil {
		return nil, nil
	}
	madeByStarter := func(channel ssa.Value) *ssa.MakeChan {
		at := memory.Restate(memory.Of(channel), body, operands)
		if made, ok := at.Root.(*ssa.MakeChan); ok && len(at.Path) == 0 && made.Parent() == start.Parent() && !closes.IsSignal(made.Type()) {
			return made
		}
		return nil
	}
	for instr := range ssaindex.Instructions[ssa.Instruction](body) {
		var made *ssa.MakeChan
		switch instr := instr.(type) {
		case *ssa.UnOp:
			if instr.Op == token.ARROW && instr.CommaOk {
				made = madeByStarter(instr.X)
			}
		case *ssa.Select:
			// A send to a second arm would be taken only after the last store, and so be a join.
			if arms := slices.DeleteFunc(slices.Clone(instr.States), func(arm *ssa.SelectState) bool { return !access.MayWaitInArm(arm) }); len(arms) == 1 && arms[0].Send == nil {
				made = madeByStarter(arms[0].Chan)
			}
		}
		if made != nil {
			return ssaindex.Of(c.pass).Program().Innermost(instr.Block()), made
		}
	}
	return nil, nil
}

// feedEnds returns the calls after a start that close the channel, wait for a group, or are given the channel to fill.
func feedEnds(start *ssa.Go, channel *ssa.MakeChan, memory *access.Result) (ends []ssa.Instruction) {
	ssaindex.Walk(start, func(instr ssa.Instruction) bool {
		if call, ok := instr.(*ssa.Call); ok && !slices.Contains([]string{"len", "cap"}, ssaindex.Builtin(&call.Call)) {
			callee := ssaindex.Callee(&call.Call)
			if knowledge.IsGroupWait(callee) || slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool { return memory.Of(arg).Root == channel }) {
				ends = append(ends, call)
			}
		}
		return true
	})
	return ends
}

func reads(instr ssa.Instruction, write access.Access, memory *access.Result) bool {
	switch instr := instr.(type) {
	case *ssa.Defer, *ssa.MakeClosure:
		return false
	case *ssa.Return: // the caller will read the map
		return write.Is(access.Contents) && slices.ContainsFunc(instr.Results, func(v ssa.Value) bool { return memory.Of(v).Overlaps(write.Place) })
	}
	return slices.ContainsFunc(memory.Accesses(instr), func(use access.Access) bool {
		return !use.Is(access.Write|access.Callback) && !use.IsGap() && use.Is(access.Atomic) == write.Is(access.Atomic) && use.Place.Overlaps(write.Place)
	})
}

func (c *checker) describeCollection(s *site.Site, found *collection) {
	what, reader := "its results", "the function"
	if name := ssaindex.VariableName(found.write.Place.Root); name != "" {
		what = name
	}
	if fn := found.read.Parent(); fn.Parent() == nil {
		reader = fn.Name()
	}
	near := func(instr ssa.Instruction) (span site.Span) {
		if cur, ok := ssaindex.SyntaxOf(c.pass).Near(instr); ok {
			span = c.Span(cur.Node())
		}
		return span
	}
	s.Verdict = site.Hazard
	s.Start.Daemon, s.Start.Work, s.Start.Read = false, []site.Span{near(found.write.Trail.Instr)}, near(found.read)
	s.Message = fmt.Sprintf("%s can read %s before the %s has stored the last value it receives, because nothing waits for it", reader, what, s.Subject)
	s.Remedy = "close the channel when the senders are done, and wait for the goroutine to end before the read"
	s.Reasons = []site.Reason{
		{At: near(found.write.Trail.Instr), Text: "it stores each value after it has received it"},
		{At: near(found.fed), Text: "this does not wait for that store"},
		{At: near(found.read), Text: "the read is here"},
	}
}
