package closes

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Waiter is a loop that goes round at once when what it waits on is closed.
type Waiter struct {
	At ssa.Instruction // an operation of the loop, or a call that leads to it
	On ssa.Value

	// Ends is set if the loop has some other way out, and Exits are the channels
	// on which it then leaves.
	Ends  bool
	Exits []ssa.Value
	// Partners are channels that end it if they are closed too.
	Partners []ssa.Value
	// Drains is set if it never blocks, and so is over before any later close.
	Drains bool
	// Counts is set if only a value that it receives can end it.
	Counts bool
}

// Strands reports whether a close can come before the waiter has another way out, and
// returns that close. It is No if each close that is seen comes after the loop, or none is.
func (x *Index) Strands(w Waiter) (answer.Answer, Close) {
	result := answer.No
	if (w.Ends || w.Counts) && x.IsOwned(w) {
		return result, Close{}
	}
	// Where one function makes both, the channel itself would pass for an exit that its closer signals.
	w.Exits = slices.DeleteFunc(slices.Clone(w.Exits), func(exit ssa.Value) bool { return x.sourceOf(exit).meets(x.sourceOf(w.On)) })
	for _, c := range x.Of(w.On) {
		if result = result.Or(x.strands(c, w, maxSignalDepth)); result == answer.Yes {
			return result, c
		}
	}
	return result, Close{}
}

func (x *Index) strands(c Close, w Waiter, depth int) answer.Answer {
	unsure := answer.Unknown("nothing shows whether it is closed before the loop has another way out")
	if c.At == nil {
		if c.Unasked && !w.Drains || !w.Ends && !w.Drains {
			return answer.Yes
		}
		return unsure
	}
	before, after := x.order(c.At, w.At)
	switch {
	case after, x.endsProgram(c.At):
		return answer.No
	case w.Drains && before && !x.isConditional(c.At):
		return answer.Yes
	case w.Drains, w.Counts && x.sendsFirst(c.At), x.closesPartner(c, w.Partners):
		return unsure
	case w.Ends && (x.isConditional(c.At) || x.signalsToo(c.At, w.Exits, maxSignalDepth)):
		// Owners commonly close a channel only once its reader is on its way out.
		return unsure
	}
	// A closer that ends only on request closes when that is made.
	if requests := x.requestsTo(c.At); w.Ends && len(requests) > 0 {
		if depth == 0 || slices.ContainsFunc(requests, func(request ssa.Value) bool { return x.isAmong(request, w.Exits) }) {
			return unsure
		}
		for _, request := range requests {
			for _, c := range x.Of(request) {
				if (c.At != nil || !x.isDone(request)) && x.strands(c, w, depth-1) == answer.Yes {
					return answer.Yes
				}
			}
		}
		return unsure
	}
	return answer.Yes
}

// IsOwned matches a channel that lasts until its function is done with the object that has it:
//
//	s := dial()
//	defer s.hangUp()
//	for ... { <-s.events }
func (x *Index) IsOwned(w Waiter) bool {
	owner := ownerOf(w.On)
	if owner == nil || callOf(owner) == nil || isContext(owner) {
		return false
	}
	// An object that a goroutine captures is no register, and so no call's result.
	return !slices.ContainsFunc(*owner.Referrers(), func(user ssa.Instruction) bool { return is[*ssa.Go](user) }) &&
		!slices.ContainsFunc(x.Of(w.On), func(c Close) bool { return c.Unasked })
}

// lift returns the instruction as part of which a close runs. For one in a literal
// that is deferred, called on the spot or handed to Once.Do, that is the literal's use.
func (x *Index) lift(instr ssa.Instruction) ssa.Instruction {
	for {
		literal := instr.Parent()
		if literal.Parent() == nil {
			return instr
		}
		uses, _ := x.Flow.Uses(literal)
		uses = slices.DeleteFunc(uses, func(use flow.Use) bool { return is[*ssa.MakeClosure](use.Instr) })
		if len(uses) != 1 || uses[0].Instr.Parent() != literal.Parent() {
			return instr
		}
		call, ok := uses[0].Instr.(ssa.CallInstruction)
		if !ok || is[*ssa.Go](call) || call.Common().Value != uses[0].Value && knowledge.Of(ssaindex.Callee(call.Common())).Contract != knowledge.RunsOnce {
			return instr
		}
		instr = call
	}
}

// A cause is an instruction that leads to another, in its own function or in one that it calls.
type cause struct {
	ssa.Instruction
	concurrent bool // a go statement lies between
}

// maxCauses bounds the callers that are searched for one that orders two operations.
const maxCauses = 200

func (x *Index) causes(instr ssa.Instruction) []cause {
	found := []cause{{Instruction: x.lift(instr)}}
	for i := 0; i < len(found) && i < maxCauses; i++ {
		calls, _ := x.Flow.Callers(found[i].Parent())
		for _, call := range calls {
			if next := (cause{x.lift(call.Instr), found[i].concurrent || is[*ssa.Go](call.Instr)}); !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

// order reports whether some function causes the close and then the loop, and whether
// those that cause both all close only once the loop is over.
func (x *Index) order(closing, loop ssa.Instruction) (before, after bool) {
	loops, closings, overlaps := x.causes(loop), x.causes(closing), false
	// Two calls of a function that does both say nothing of the order within each.
	if loops[0].Parent() == closings[0].Parent() {
		loops, closings = loops[:1], closings[:1]
	}
	for _, c := range closings {
		for _, l := range loops {
			switch {
			case c.Parent() != l.Parent() || c.Instruction == l.Instruction:
			case !is[*ssa.Defer](c.Instruction) && ssaindex.Precedes(c.Instruction, l.Instruction):
				before = true
			case l.concurrent || !is[*ssa.Defer](c.Instruction) && ssaindex.Reaches(c.Instruction, l.Instruction):
				overlaps = true
			default:
				after = true
			}
		}
	}
	return before, after && !before && !overlaps
}

// pauses reports whether an instruction is seen to wait.
func pauses(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Send:
		return true
	case *ssa.Select:
		return instr.Blocking
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case *ssa.Call:
		return conductOf(instr) == knowledge.Parks
	}
	return false
}

// endsProgram reports whether the process exits after a close, with no wait between.
func (x *Index) endsProgram(closing ssa.Instruction) bool {
	at := x.lift(closing)
	isMain := ssaindex.IsMain(at.Parent())
	if is[*ssa.Defer](at) {
		return isMain
	}
	goesOn := false
	ssaindex.Walk(at, func(instr ssa.Instruction) bool {
		call, isCall := instr.(*ssa.Call)
		if isCall && knowledge.Of(ssaindex.Callee(&call.Call)).Contract == knowledge.Exits {
			return false
		}
		// A function of the package may well wait.
		goesOn = goesOn || pauses(instr) || is[*ssa.Return](instr) && !isMain || isCall && x.Flow.Program.Body(call.Call.Value) != nil
		return !goesOn
	})
	return !goesOn
}

// isConditional reports whether a close is in a branch or a case of its function.
func (x *Index) isConditional(closing ssa.Instruction) bool {
	for _, instr := range []ssa.Instruction{closing, x.lift(closing)} {
		cur, ok := x.syntax.At(instr.Pos())
		if !ok {
			return true
		}
		for outer := range cur.Enclosing((*ast.IfStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil), (*ast.FuncLit)(nil)) {
			if is[*ast.FuncLit](outer.Node()) {
				break
			} else if branch, ok := outer.Node().(*ast.IfStmt); !ok || instr.Pos() > branch.Body.Pos() {
				return true
			}
		}
	}
	return false
}

// sendsFirst reports whether the closer has sent a last value by then.
func (x *Index) sendsFirst(closing ssa.CallInstruction) bool {
	operands := ssaindex.Operands(closing.Common())
	for send := range ssaindex.Instructions[*ssa.Send](x.lift(closing).Parent()) {
		if len(operands) > 0 && x.sourceOf(send.Chan).meets(x.sourceOf(operands[0])) && x.Flow.Program.Innermost(send.Block()) == nil {
			return true
		}
	}
	return false
}

// maxSignalDepth is how many calls from a close a signal that goes with it is looked for.
const maxSignalDepth = 3

// signalsToo reports whether the closer has woken one of the exits by then, or does so with no wait between.
func (x *Index) signalsToo(closing ssa.Instruction, exits []ssa.Value, depth int) bool {
	if len(exits) == 0 {
		return false
	}
	at := x.lift(closing)
	late := map[ssa.Instruction]bool{}
	if !is[*ssa.Defer](at) {
		ssaindex.Walk(at, func(instr ssa.Instruction) bool { late[instr] = true; return true })
		ssaindex.Walk(at, func(instr ssa.Instruction) bool { delete(late, instr); return !pauses(instr) })
	}
	for instr := range ssaindex.Instructions[ssa.Instruction](at.Parent()) {
		if !late[instr] && x.signals(instr, exits, maxSignalDepth) {
			return true
		}
	}
	calls, _ := x.Flow.Callers(at.Parent())
	return depth > 0 && slices.ContainsFunc(calls, func(call flow.Call) bool {
		return !is[*ssa.Go](call.Instr) && x.signalsToo(call.Instr, exits, depth-1)
	})
}

// signals reports whether an instruction wakes one of the exits, or if these are nil, closes anything.
func (x *Index) signals(instr ssa.Instruction, exits []ssa.Value, depth int) bool {
	switch instr := instr.(type) {
	case *ssa.Send:
		return x.isAmong(instr.Chan, exits)
	case *ssa.Select:
		return slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool { return state.Send != nil && x.isAmong(state.Chan, exits) })
	case *ssa.Go:
	case ssa.CallInstruction:
		call := instr.Common()
		if ssaindex.Builtin(call) == "close" {
			return exits == nil || x.isAmong(call.Args[0], exits)
		}
		if x.isCancel(call) {
			return exits == nil || slices.ContainsFunc(exits, x.isDone)
		}
		if slices.ContainsFunc(exits, func(exit ssa.Value) bool { return x.isKeptBy(exit, call) }) {
			return true
		}
		return depth > 0 && slices.ContainsFunc(append([]ssa.Value{call.Value}, call.Args...), func(v ssa.Value) bool {
			body := x.Flow.Program.Body(v)
			return body != nil && x.signalsIn(body, exits, depth-1)
		})
	}
	return false
}

// isKeptBy matches a call that ends an object of another package, from which a channel comes:
//
//	c.Service.Stop() // for <-c.Service.Quit()
func (x *Index) isKeptBy(channel ssa.Value, call *ssa.CallCommon) bool {
	owner := func(call *ssa.CallCommon) string {
		if fn := ssaindex.Callee(call); fn != nil && fn.Pkg() != x.pass.Pkg && fn.Signature().Recv() != nil {
			return knowledge.TypeName(fn.Signature().Recv().Type())
		}
		return ""
	}
	ended := owner(call)
	if ended == "" || !slices.Contains(knowledge.ClosingMethods(), ssaindex.Callee(call).Name()) {
		return false
	}
	return slices.ContainsFunc(x.sourceOf(channel).values, func(origin ssa.Value) bool {
		if from := callOf(origin); from != nil {
			return owner(&from.Call) == ended
		}
		_, isMade := origin.(*ssa.MakeChan)
		if !isMade {
			return false
		}
		uses, _ := x.Flow.Uses(origin)
		return slices.ContainsFunc(uses, func(use flow.Use) bool {
			to, ok := use.Instr.(ssa.CallInstruction)
			return ok && owner(to.Common()) == ended
		})
	})
}

func (x *Index) signalsIn(fn *ssa.Function, exits []ssa.Value, depth int) bool {
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		if x.signals(instr, exits, depth) {
			return true
		}
	}
	return false
}

// isCancel reports whether a call may be of the func that ends a context.
func (x *Index) isCancel(call *ssa.CallCommon) bool {
	if call.IsInvoke() || call.StaticCallee() != nil || ssaindex.Builtin(call) != "" || call.Signature().Results().Len() > 0 || len(call.Args) > 1 {
		return false
	}
	_, open := x.Flow.Callees(call)
	return open
}

func (x *Index) isDone(channel ssa.Value) bool {
	return isContext(channel) || slices.ContainsFunc(x.sourceOf(channel).values, func(origin ssa.Value) bool {
		call := callOf(origin)
		return call != nil && conductOf(call) == knowledge.GetsDone
	})
}

// isAmong takes all contexts to be one, since each may derive from another.
func (x *Index) isAmong(channel ssa.Value, list []ssa.Value) bool {
	return slices.ContainsFunc(list, func(other ssa.Value) bool {
		return x.sourceOf(channel).meets(x.sourceOf(other)) || x.isDone(channel) && x.isDone(other)
	})
}

// requestsTo returns the signals on which the function of a close returns, if it has no other way to:
//
//	defer close(out)
//	for { select { case out <- next(): case <-quit: return } }
func (x *Index) requestsTo(closing ssa.Instruction) []ssa.Value {
	fn := x.lift(closing).Parent()
	ends := 0
	for ret := range ssaindex.Instructions[*ssa.Return](fn) {
		if ret.Block() != fn.Recover {
			ends++
		}
	}
	heard := slices.DeleteFunc(receivesIn(fn), func(channel ssa.Value) bool { return !IsSignal(channel.Type()) })
	// A stage of a pipeline ends with its input.
	for receive := range ssaindex.Instructions[*ssa.UnOp](fn) {
		if receive.CommaOk {
			heard = append(heard, receive.X)
		}
	}
	if len(heard) < ends {
		return nil
	}
	return heard
}

// receivesIn returns the operand of each receive in fn.
func receivesIn(fn *ssa.Function) (channels []ssa.Value) {
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		switch instr := instr.(type) {
		case *ssa.UnOp:
			if instr.Op == token.ARROW {
				channels = append(channels, instr.X)
			}
		case *ssa.Select:
			for _, state := range instr.States {
				if state.Send == nil {
					channels = append(channels, state.Chan)
				}
			}
		}
	}
	return channels
}

// closesPartner reports whether the code that makes a close goes on to close a partner. One
// statement that closes both does so in two calls, which may be far apart.
func (x *Index) closesPartner(c Close, partners []ssa.Value) bool {
	return x.signalsToo(c.At, slices.DeleteFunc(slices.Clone(partners), func(partner ssa.Value) bool {
		return slices.ContainsFunc(x.Of(partner), func(other Close) bool { return other.At == c.At })
	}), 0)
}
