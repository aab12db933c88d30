package conc

import (
	"go/constant"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// onReceiver gives the event of each contract that is one step on its first argument.
var onReceiver = map[knowledge.Contract]event{
	knowledge.GroupDone:    {Op: OpSignal, Via: ViaGroup},
	knowledge.GroupWait:    {Op: OpJoin, Via: ViaGroup},
	knowledge.GoesParallel: {Op: OpSignal, Via: viaSubtest},
	knowledge.CondWake:     {Op: OpSignal, Via: viaCond},
	knowledge.CondWait:     {Op: OpJoin, Via: viaCond},
	knowledge.AcquiresAll:  {Op: OpJoin, Via: viaSlot},
	knowledge.Releases:     {Op: OpSignal, Via: viaSlot},
	knowledge.WritesAtomic: {Op: OpSignal, Via: ViaStore},
}

// contract emits the events of a library function from what its documentation promises.
func (b *builder) contract(contract knowledge.Contract, c callSite) {
	switch contract {
	case knowledge.Lock, knowledge.Unlock:
		b.lock(knowledge.Of(c.fn).Lock, c.args[0])
		return
	case knowledge.ReadsAtomic, knowledge.WritesAtomic:
		for _, arg := range c.args[1:] {
			b.escape(arg)
		}
		b.mark(b.resultOf(c, 0), unknown)
	}
	if e, ok := onReceiver[contract]; ok {
		e.Obj = b.object(c.args[0])
		b.emit(e)
		return
	}
	b.runner(contract, c)
	b.source(contract, c)
	b.effect(contract, c)
}

// runner emits the contracts that count goroutines or run a func argument.
func (b *builder) runner(contract knowledge.Contract, c callSite) {
	var fn ssa.Value
	if i := slices.IndexFunc(c.args, func(v ssa.Value) bool { return underlyingIs[*types.Signature](v.Type()) }); i >= 0 {
		fn = c.args[i]
	}
	switch contract {
	case knowledge.GroupAdd:
		if n, _ := intValue(c.args[1]); n < 0 {
			b.emit(event{Op: OpSignal, Via: ViaGroup, Obj: b.object(c.args[0])})
		} else {
			b.emit(event{Op: opAdd, Obj: b.object(c.args[0]), Count: int32(min(n, math.MaxInt32))})
		}
	case knowledge.GroupGo:
		group := b.object(c.args[0])
		b.emit(event{Op: opAdd, Obj: group, Count: 1})
		b.start(Go, []Object{b.object(fn)}, func() {
			b.callValue(fn)
			b.emit(event{Op: OpSignal, Via: ViaGroup, Obj: group})
		})
	case knowledge.RunsLater:
		start := b.start(Timer, []Object{b.object(fn)}, func() {
			if isContextType(c.args[0].Type()) {
				b.emit(event{Op: OpJoin, Via: ViaMessage, Obj: b.mark(b.object(c.args[0]), IsContext)})
			}
			b.callValue(fn)
		})
		if c.value != nil && isKept(c.value) {
			b.Events[start].Flags |= stoppable
		}
	case knowledge.RunsSubtest:
		// Run returns when the subtest ends or calls Parallel, whichever is first.
		t := b.fresh(0)
		b.start(Subtest, []Object{b.object(fn)}, func() {
			b.callValue(fn, t)
			b.emit(event{Op: OpSignal, Via: ViaClose, Obj: t})
		})
		b.emit(event{Op: OpJoin, Via: viaSubtest, Obj: t})
	case knowledge.RunsOnce:
		b.callValue(fn)
	case knowledge.OnceDo:
		b.once(c.args[0], fn)
	case knowledge.RunsBubble:
		b.callValue(fn)
		fallthrough
	case knowledge.AwaitsBubble:
		b.emit(joinsAll)
	case knowledge.Pauses:
		if inBubble(b.fn) && c.fn.Name() == "Sleep" { // its clock moves only when all are blocked
			b.emit(joinsAll)
		}
	case knowledge.RunsMany:
		b.repeatedly(func() { b.callValue(fn) })
	case knowledge.WrapsFunc:
		b.unify(b.resultOf(c, 0), b.object(fn))
	}
}

// joinsAll is a wait for every goroutine.
var joinsAll = event{Op: OpJoin, Via: ViaStore}

// inBubble reports whether fn is written inside a call of synctest.Test.
func inBubble(fn *ssa.Function) bool {
	for ; fn.Parent() != nil; fn = fn.Parent() {
		for call := range ssaindex.Instructions[*ssa.Call](fn.Parent()) {
			if contractOf(&call.Call) == knowledge.RunsBubble && literalRun(call.Call.Args[1]).Func == fn {
				return true
			}
		}
	}
	return false
}

// isKept reports whether a function does more with a value than return it.
func isKept(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		_, returns := user.(*ssa.Return)
		return !returns
	})
}

// cancelFunc returns the summary of the func that ends a context, to which its closure leads.
func cancelFunc() *summary {
	s := sequence(event{Op: OpSignal, Via: ViaClose}, event{Op: OpReturn})
	s.Self = s.fresh(0)
	s.Events[1].Obj = s.part(s.Self, canceled)
	return s
}

// source describes the contexts, channels and pipes that a contract returns.
func (b *builder) source(contract knowledge.Contract, c callSite) {
	switch contract {
	case knowledge.RootContext:
		b.mark(b.resultOf(c, 0), IsContext)
	case knowledge.ChildContext:
		b.unify(b.mark(b.resultOf(c, 0), IsContext), b.object(c.args[0]))
	case knowledge.CancelContext:
		b.cancelable(c, 0)
	case knowledge.TimedContext:
		b.cancelable(c, Expiring)
	case knowledge.SignalContext:
		b.cancelable(c, OsSignal)
	case knowledge.NotifiesSignals:
		b.mark(b.object(c.args[0]), OsSignal)
	case knowledge.TimerChannel:
		b.mark(b.resultOf(c, 0), Expiring)
	case knowledge.StopsTimer:
		if c.value != nil { // a deferred Stop only tidies up
			b.mark(b.part(b.object(c.args[0]), b.prog.label("C"), pointee), Stopped)
		}
	case knowledge.MakesPipe:
		b.link(b.resultOf(c, 0), feeder, b.mark(b.resultOf(c, 1), PipeEnd))
		if c.fn.Pkg().Path() == "net" {
			b.mark(b.resultOf(c, 0), PipeEnd)
		}
	case knowledge.FeedsCommand:
		b.mark(b.resultOf(c, 0), PipeEnd)
	}
}

func (b *builder) cancelable(c callSite, traits trait) {
	ctx, cancel := b.mark(b.resultOf(c, 0), IsContext|traits), b.resultOf(c, 1)
	if cancel != 0 {
		b.link(ctx, outer, b.object(c.args[0]))
		b.link(cancel, canceled, ctx)
		b.hold(cancel, b.prog.cancelFunc)
	}
}

// effect emits the contracts that work, block or end the program.
func (b *builder) effect(contract knowledge.Contract, c callSite) {
	switch contract {
	case knowledge.Writes:
		b.emit(event{Op: OpWork, Name: b.prog.label(shortName(c.fn))})
	case knowledge.Logs:
		b.emit(event{Op: OpWork, Name: b.prog.label(shortName(c.fn)), Flags: Logging})
	case knowledge.MakesRequest:
		if method, ok := c.args[len(c.args)-3].(*ssa.Const); ok {
			if name := constant.StringVal(method.Value); slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, name) {
				b.emit(event{Op: OpWork, Name: b.prog.label("an HTTP " + name)})
			}
		}
	case knowledge.ReadsInput:
		b.emit(event{Op: opIdle})
	case knowledge.Serves:
		b.serve(c)
	case knowledge.ShutsDown:
		server := b.object(c.args[0])
		b.emit(event{Op: OpWork, Via: ViaServer, Name: b.prog.label(shortName(c.fn)), Obj: server})
	case knowledge.Exits:
		b.exit(c.args[0])
	case knowledge.Aborts:
		b.moveTo()
	}
}

func (b *builder) serve(c callSite) {
	idle := event{Op: opIdle}
	for _, arg := range c.args {
		if knowledge.TypeName(arg.Type()) == "net/http.Server" {
			idle.Via, idle.Obj = ViaServer, b.object(arg)
			b.mark(b.lookup(idle.Obj, b.prog.label("Handler")), escaped)
		} else {
			b.escape(arg)
		}
	}
	b.emit(idle)
	if idle.Via == ViaServer && c.value != nil && isTestedAgainstNil(c.value) {
		b.subject, b.tails[0].outcome = c.value, nonZero // Serve never returns nil
	}
}

func isTestedAgainstNil(call *ssa.Call) bool {
	cond := ssaindex.Condition(call.Block())
	return cond != nil && testOf(cond, true).exact && testOf(cond, true).value == call
}

// exit ends the path, with an event unless the status is known to be a failure.
func (b *builder) exit(status ssa.Value) {
	if param, ok := forward(status).(*ssa.Parameter); ok {
		b.emit(event{Op: OpExit, Count: 1 + int32(slices.Index(b.fn.Params, param))})
	} else if b.outcomeOf(status, b.instr.Block()) != nonZero || b.flags&OnError != 0 && b.prog.showsZero(status, maxStatusDepth) {
		b.emit(event{Op: OpExit})
	}
	b.moveTo()
}
