package threadhog

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/threads"
)

const (
	// few is the number of threads that no program minds.
	few = 100
	// maxThreads is the runtime's default limit (sched.maxmcount). A test that
	// stays below it on purpose is doing its job.
	maxThreads = 10_000

	errgroup = "golang.org/x/sync/errgroup"
)

// A count says how many goroutines can hold a thread at once.
type count struct {
	verdict site.Verdict
	text    string // for a hazard: what the loop starts
	reason  site.Reason
}

func (c *checker) limited(at ssa.Instruction, text string) count {
	return count{verdict: site.Safe, reason: site.Reason{At: c.spanOf(at), Text: text}}
}

// mayBeLimited is for what commonly is a limit, but is not shown to be one.
func (c *checker) mayBeLimited(at ssa.Instruction, text string) count {
	return count{verdict: site.Unknown, reason: site.Reason{At: c.spanOf(at), Text: text}}
}

// gated takes a wait in plain sight for a limit. One somewhere in a callee may be for anything.
func (c *checker) gated(at ssa.Instruction, text string) count {
	if _, isCall := at.(*ssa.Call); isCall && threads.RowOf(at) == (knowledge.Row{}) {
		return c.mayBeLimited(at, text)
	}
	return c.limited(at, text)
}

func (c *checker) count(start *conc.Start, hold threads.Hold, loops []*ssaindex.Natural) count {
	if hold.Gate != nil {
		return c.gated(hold.Gate, "it waits for its turn here first")
	}
	if limit, ok := c.limitByStarter(start, hold); ok {
		return limit
	}
	total := int64(1)
	for _, loop := range loops {
		if limit, ok := c.limitInLoop(start, loop); ok {
			return limit
		}
		switch n := c.iterations(start, loop); {
		case n.Exact || n.Kind == size.Small:
			total = min(total*min(n.Max, maxThreads*maxThreads), maxThreads*maxThreads)
		case n.Kind == size.PerProcessor:
			return c.limited(start.Instr, "the loop starts a few for each processor")
		case !c.isPerItem(hold, start, n):
			return c.mayBeLimited(start.Instr, "the loop may start a set number of workers, and not one for each item")
		case n.Endless && hold.IsBrief():
			return c.mayBeLimited(start.Instr, "items arrive one by one, and the call is brief")
		default:
			return count{site.Hazard, "any number of goroutines", site.Reason{At: c.spanOf(start.Instr), Text: "nothing limits how many run at once"}}
		}
		if total >= maxThreads || total > few && !ssaindex.InTestFile(c.pass.Fset, start.Instr.Pos()) {
			text := fmt.Sprintf("%d goroutines", total)
			return count{site.Hazard, text, site.Reason{At: c.spanOf(start.Instr), Text: "all " + text + " can run at once"}}
		}
	}
	return c.limited(start.Instr, fmt.Sprintf("the loop starts at most %d", total))
}

func (c *checker) iterations(start *conc.Start, loop *ssaindex.Natural) size.Iterations {
	return size.New(c.pass, start.Instr.Pos(), few).Iterations(loop)
}

// isPerItem reports whether the iterations of a loop depend on input. A number that
// counts goroutines which each go through many items is one of workers.
func (c *checker) isPerItem(hold threads.Hold, start *conc.Start, n size.Iterations) bool {
	switch {
	case n.Endless:
		return true
	case n.Kind < size.Open || n.Exact, knowledge.GuessWorkers(c.nameOf(n.Limit)):
		return false
	}
	return n.Length || hold.Call == start.Origin || !c.repeats(hold.Call)
}

// nameOf returns the parameter, variable or field that v, which may be nil, is read or measured from.
func (c *checker) nameOf(v ssa.Value) string {
	if v == nil {
		return ""
	} else if data := ssaindex.LengthOperand(v); data != nil {
		v = data
	}
	if h, ok := flow.Of(c.pass, v.Pos()).HolderOf(v); ok && h.Field != nil {
		return h.Field.Name()
	} else if ok {
		v = h.Variable
	} else if load, ok := v.(*ssa.UnOp); ok {
		return c.nameOf(load.X) // of a flag
	}
	return ssaindex.VariableName(v)
}

// repeats reports whether a call is made again and again, other than on an error such as EINTR.
func (c *checker) repeats(call ssa.Instruction) bool {
	loop := c.program.Innermost(call.Block())
	if loop == nil || loop.Parent != nil {
		return loop != nil
	}
	for _, block := range loop.Own {
		if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
			for _, next := range block.Succs {
				if _, code, ok := ssaindex.Branch(branch, next).Equality(); ok && loop.Contains(next) && isErrno(code) {
					return false
				}
			}
		}
	}
	return true
}

func isErrno(v ssa.Value) bool {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	n, ok := ssaindex.Integer(v)
	return ok && n != 0 && types.Unalias(v.Type()).String() == "syscall.Errno"
}

// limitByStarter looks at the way in which the goroutine is started.
func (c *checker) limitByStarter(start *conc.Start, hold threads.Hold) (count, bool) {
	switch start.Kind {
	case conc.Queue:
		return c.limited(start.Instr, "a pool's workers run the function"), true
	case conc.Subtest:
		return c.limited(start.Instr, "go test runs only a few parallel subtests at a time"), true
	case conc.Timer:
		return c.limited(start.Instr, "the goroutine starts only when its time comes"), true
	}
	if start.Origin != start.Instr && (!alwaysStarts(start.Origin) || !c.threads.UsuallyReaches(start.Instr, start.Origin)) {
		return c.mayBeLimited(start.Instr, "the helper does not always start a goroutine"), true
	}
	for _, run := range start.Runs {
		if gate := c.threads.GateOfCallback(run.Func); gate != nil && start.Origin != start.Instr && run.Func != hold.Call.Parent() {
			return c.gated(gate, "the helper's goroutine waits for its turn here"), true
		}
	}
	origin, ok := start.Origin.(*ssa.Call)
	if !ok {
		return count{}, false
	}
	switch {
	case len(origin.Call.Args) > 0 && knowledge.TypeName(origin.Call.Args[0].Type()) == errgroup+".Group":
		if limit := c.setLimit(origin); limit != nil {
			return c.limited(limit, "the group has a limit"), true
		} else if isMadeHere(c.storage.Of(origin.Call.Args[0]).Root) {
			return count{}, false
		}
	case c.threads.StartsPlainly(origin):
		return count{}, false
	}
	return c.mayBeLimited(origin, "whether this call limits its goroutines cannot be seen"), true
}

// alwaysStarts reports whether no quota guards a helper's go statement.
func alwaysStarts(origin ssa.Instruction) bool {
	return !slices.ContainsFunc(slices.Collect(ssaindex.Guards(origin.Block())), func(guard ssaindex.Guard) bool { return isQuota(guard.Cond) })
}

// setLimit returns a call of SetLimit on the group of a call of Go.
func (c *checker) setLimit(start *ssa.Call) ssa.Instruction {
	group := c.storage.Of(start.Call.Args[0])
	fn := start.Parent()
	if group.IsValid() && group.Root.Parent() != nil {
		fn = group.Root.Parent()
	}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || !slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool { return c.storage.Of(arg).Equal(group) }) {
				continue
			}
			// Any other function that is given the group may set its limit.
			callee := ssaindex.Callee(&call.Call)
			if callee == nil || callee.Name() != "Go" && callee.Name() != "Wait" {
				if n, ok := ssaindex.Integer(call.Call.Args[len(call.Call.Args)-1]); !ok || n >= 0 {
					return call
				}
			}
		}
	}
	return nil
}

// isMadeHere reports whether root is a new group, whose limit is in plain sight.
func isMadeHere(root ssa.Value) bool {
	if tuple, ok := root.(*ssa.Extract); ok {
		call, ok := tuple.Tuple.(*ssa.Call)
		return ok && ssaindex.Callee(&call.Call) != nil && ssaindex.Callee(&call.Call).FullName() == errgroup+".WithContext"
	}
	_, ok := root.(*ssa.Alloc)
	return ok
}

// limitInLoop looks for an instruction that can hold the loop back.
func (c *checker) limitInLoop(start *conc.Start, loop *ssaindex.Natural) (count, bool) {
	for guard := range ssaindex.Guards(start.Instr.Block()) {
		if test, ok := guard.Cond.(ssa.Instruction); ok && loop.Contains(test.Block()) && isQuota(guard.Cond) {
			return c.mayBeLimited(test, "a goroutine may be started only while there is room"), true
		}
	}
	for _, block := range slices.SortedFunc(slices.Values(loop.Blocks()), func(a, b *ssa.BasicBlock) int { return a.Index - b.Index }) {
		for _, instr := range block.Instrs {
			switch {
			case isPaced(instr):
				return c.limited(instr, "the loop is paced by the clock"), true
			case c.threads.Waits(instr) && !c.bringsItem(instr, start):
				return c.gated(instr, "the loop waits here for its goroutines, or for a slot"), true
			}
		}
	}
	return count{}, false
}

// isQuota recognises a test such as running < limit, other than a loop's own.
func isQuota(cond ssa.Value) bool {
	if call, ok := cond.(*ssa.Call); ok {
		row := threads.RowOf(call)
		return row.Atomic == knowledge.AtomicCompareAndSwap || row.Lock&knowledge.IfAvailable != 0
	}
	test, ok := cond.(*ssa.BinOp)
	if !ok {
		return false
	}
	switch test.Op {
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		basic, ok := test.X.Type().Underlying().(*types.Basic)
		return ok && basic.Info()&types.IsInteger != 0 && !isLengthTest(test) && !isLoopHeader(test.Block())
	}
	return false
}

// isLengthTest recognises len(item) > 0, which filters items but sets no quota.
func isLengthTest(test *ssa.BinOp) bool {
	n, ok := ssaindex.Integer(test.Y)
	return ok && n <= 1 && ssaindex.LengthOperand(test.X) != nil
}

func isLoopHeader(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(block.Preds, block.Dominates)
}

func isPaced(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return instr.Op == token.ARROW && threads.IsClock(instr.X)
	case *ssa.Select:
		return instr.Blocking && slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool { return threads.IsClock(state.Chan) })
	}
	return threads.RowOf(instr).Block == knowledge.Sleeps
}

// bringsItem tells the receive of the next item from that of a token or a result:
// it precedes the start, carries data, and the goroutine sends nothing back on it.
func (c *checker) bringsItem(instr ssa.Instruction, start *conc.Start) bool {
	var channels []ssa.Value
	switch instr := instr.(type) {
	case *ssa.UnOp:
		channels = append(channels, instr.X)
	case *ssa.Select:
		for _, state := range instr.States {
			if state.Send != nil {
				return false
			} else if !threads.IsCancellation(state.Chan) {
				channels = append(channels, state.Chan)
			}
		}
	}
	return len(channels) == 1 && ssaindex.Precedes(instr, start.Instr) && !start.Holds(channels[0]) && !closes.IsSignal(channels[0].Type())
}
