package conc

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

func contractOf(call *ssa.CallCommon) knowledge.Contract {
	return knowledge.Of(ssaindex.Callee(call)).Contract
}

// A callSite is a call that is being lowered.
type callSite struct {
	*ssa.CallCommon
	value *ssa.Call // nil if the call is deferred or started
	args  []ssa.Value
	fn    *types.Func
}

func (b *builder) call(common *ssa.CallCommon, value *ssa.Call) {
	c := callSite{common, value, ssaindex.Operands(common), ssaindex.Callee(common)}
	if name := ssaindex.Builtin(common); name != "" {
		b.builtin(name, c)
		return
	}
	if body := rangeBody(common); body != nil {
		b.escape(common.Value)
		b.repeatedly(func() { b.emit(event{Op: OpCall, Obj: b.object(body)}) })
		return
	}
	b.readPipes(c)
	if c.fn == nil {
		b.dynamic(c, "")
		return
	}
	if contract := knowledge.Of(c.fn).Contract; contract != knowledge.NoContract {
		b.contract(contract, c)
		return
	}
	if c.IsInvoke() {
		b.invoke(c)
	} else if fn := b.prog.code.Func(c.fn); fn != nil {
		b.enter(Run{Func: fn})
		b.inline(b.prog.summaryOf(fn), c, 0)
	} else if s := b.prog.imported(c.fn); s != nil {
		b.inline(s, c, 0)
	} else if b.prog.standard(c.fn.Pkg()) {
		b.standardCall(c)
	} else {
		b.opaque(c)
	}
}

// readPipes emits a join where a call is given the read end of a pipe, which it is taken to read to the end.
func (b *builder) readPipes(c callSite) {
	results := c.Signature().Results()
	if results.Len() > 0 && b.prog.isStream(results.At(0).Type()) || c.fn != nil && strings.HasPrefix(c.fn.Name(), "Close") {
		return
	}
	for _, arg := range c.args {
		if b.prog.streamOf(arg.Type()).reads {
			if writer := b.lookup(b.object(arg), feeder); writer != 0 {
				b.emit(event{Op: OpJoin, Via: viaEOF, Obj: writer})
			}
		}
	}
}

// rangeBody returns the body of the range statement that a call of an iterator stands for, or nil.
func rangeBody(call *ssa.CallCommon) ssa.Value {
	if len(call.Args) == 1 {
		if closure, ok := call.Args[0].(*ssa.MakeClosure); ok && ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)) {
			return closure
		}
	}
	return nil
}

func (b *builder) builtin(name string, c callSite) {
	switch name {
	case "close":
		b.emit(event{Op: OpSignal, Via: ViaClose, Obj: b.object(c.args[0])})
	case "print", "println":
		b.emit(event{Op: OpWork, Name: b.prog.label(name)})
	case "panic": // deferred or started; otherwise it is an instruction
		b.moveTo()
	case "append", "copy", "ssa:wrapnilchk":
		b.unify(b.resultOf(c, 0), b.trackedObject(c.args[0]))
		if len(c.args) == 2 && b.prog.tracked(c.args[0].Type()) {
			b.unify(b.resultOf(c, 0), b.object(c.args[1]))
			b.unify(b.object(c.args[0]), b.object(c.args[1]))
		}
	}
}

// resultOf returns the cell of a result, or zero if it is dropped or not followed.
func (b *builder) resultOf(c callSite, index int) Object {
	if results := c.Signature().Results(); c.value == nil || index >= results.Len() || !b.prog.tracked(results.At(index).Type()) {
		return 0
	}
	return b.result(c.value, index)
}

func (b *builder) resultsOf(c callSite) []Object {
	results := make([]Object, c.Signature().Results().Len())
	for i := range results {
		results[i] = b.resultOf(c, i)
	}
	return results
}

// enter notes which function a goroutine runs.
func (b *builder) enter(run Run) {
	if b.within != 0 && (b.Events[b.within].Op == OpStart || b.owner(b.within) != 0) {
		b.emit(event{Op: opEnter, extra: b.prog.runs.number(run)})
	}
}

// dynamic emits a call through a func value or an interface. It is expanded
// once all of the function's flows are known, or else by a caller.
func (b *builder) dynamic(c callSite, method string) {
	callee := b.object(c.Value)
	if run := literalRun(c.Value); run.Func != nil && !c.IsInvoke() {
		// The target is certain, so the outcome and constant arguments can be followed.
		b.enter(run.declared())
		b.inline(b.prog.summaryOf(run.Func), c, callee)
		return
	}
	// A func field that the package only ever sets to one function.
	if load, ok := c.Value.(*ssa.UnOp); ok && b.thorough && !b.prog.foreign && !c.IsInvoke() && b.loopAt(load.Block()) != nil {
		if targets := b.prog.funcsOf(load); len(targets) == 1 {
			b.hold(callee, targets[0])
		}
	}
	for _, target := range b.prog.presetTypes(c.CallCommon, b.thorough && c.fn != nil && c.fn.Pkg() == b.prog.pass.Pkg) {
		b.hold(callee, target)
	}
	call := event{Op: OpCall, Obj: callee, Name: b.prog.label(method), Results: b.objectPool.put(b.resultsOf(c)...)}
	for _, arg := range c.Args {
		call.Args = b.objectPool.with(call.Args, b.trackedObject(arg))
		if isContextType(arg.Type()) {
			b.mark(b.object(arg), IsContext)
		}
	}
	if c.fn != nil && knowledge.ContractByName(c.fn) == knowledge.Serves {
		call.Via = ViaServer
	}
	b.emit(call)
}

func literalRun(v ssa.Value) Run {
	switch v := v.(type) {
	case *ssa.MakeClosure:
		return Run{v.Fn.(*ssa.Function), v}
	case *ssa.Function:
		if v.Parent() != nil {
			return Run{Func: v}
		}
	}
	return Run{}
}

func (b *builder) invoke(c callSite) {
	name, receiver := c.fn.Name(), c.Value.Type()
	switch {
	case isContextType(receiver):
		if ctx := b.mark(b.object(c.Value), IsContext); name == "Done" {
			b.unify(b.resultOf(c, 0), ctx)
		}
	case b.prog.isStream(receiver):
		b.standardCall(c)
		if name == "Close" && b.prog.streamOf(receiver).writes { // the user's writer may wait in it
			b.dynamic(c, name)
		}
	case !b.prog.tracked(receiver), name == "String":
	default:
		if guess := knowledge.ContractByName(c.fn); guess == knowledge.Aborts || guess == knowledge.Logs {
			b.guessed(guess, c)
		} else {
			b.dynamic(c, name)
		}
	}
}

func (b *builder) guessed(guess knowledge.Contract, c callSite) {
	switch guess {
	case knowledge.Aborts:
		if c.Signature().Results().Len() == 0 {
			b.moveTo()
		} else {
			b.emit(event{Op: OpFailing, Flags: permanent}) // as in log.Fatal().Msg(...)
		}
	case knowledge.Serves:
		b.emit(event{Op: opIdle, Flags: Presumed})
	}
}

// opaque emits a call of a function whose body is out of sight.
func (b *builder) opaque(c callSite) {
	guess := knowledge.ContractByName(c.fn)
	if guess != knowledge.Logs {
		b.handOver(c)
		b.emit(event{Op: OpOpaque})
	}
	if !makesError(c.fn) {
		b.guessed(guess, c)
	}
	if !b.prog.foreign {
		return
	}
	// Little of a dependency is in sight, and what it is given to run is run somewhere.
	for _, arg := range c.args {
		if underlyingIs[*types.Signature](arg.Type()) {
			b.optionally(func() { b.callValue(arg) })
		}
	}
}

// handOver gives up on the arguments and results of a call.
func (b *builder) handOver(c callSite) {
	for _, arg := range c.args {
		b.escape(arg)
	}
	for i, result := range b.resultsOf(c) {
		if !b.prog.isStream(c.Signature().Results().At(i).Type()) {
			b.mark(result, unknown)
		}
	}
}

func (b *builder) callValue(fn ssa.Value, args ...Object) {
	if callee := b.object(fn); callee != 0 {
		b.emit(event{Op: OpCall, Obj: callee, Args: b.objectPool.put(args...)})
	}
}

// standardCall emits a call into the standard library that has no contract.
// Its signature tells whether it reads, writes or wraps a stream.
func (b *builder) standardCall(c callSite) {
	b.handOver(c)
	if knowledge.ControlsProcess(c.fn) {
		b.emit(event{Op: OpOpaque})
	}
	sig := c.fn.Signature()
	wraps := sig.Results().Len() > 0 && b.prog.isStream(sig.Results().At(0).Type())
	for i, arg := range c.args {
		d := b.prog.streamOf(arg.Type())
		if d == (direction{}) {
			continue
		}
		if i == 0 && sig.Recv() != nil {
			d = methodDirection(d, c.fn.Name())
		} else if d.reads && d.writes {
			d = direction{}
		}
		stream := b.stream(arg)
		if d.reads {
			b.mark(stream, readFrom)
		}
		switch {
		case wraps:
			b.unify(b.resultOf(c, 0), stream)
		case d.writes && b.Has(stream, InMemory) && b.Has(stream, unknown):
			b.emit(event{Op: OpOpaque})
		case d.reads && b.Has(stream, IsStdin) && b.loopAt(b.instr.Block()) == nil:
			b.emit(event{Op: opIdle})
		case d.writes && !keepsWriter(c.fn) && b.Has(stream, stderr) && c.fn.Pkg().Path() == "fmt":
			b.emit(event{Op: OpWork, Name: b.prog.label(shortName(c.fn)), Flags: Logging | Printed})
		case d.writes && !keepsWriter(c.fn):
			b.emit(event{Op: OpWork, Name: b.prog.label(shortName(c.fn)), Obj: stream})
		case i == 0 && slices.Contains([]string{"Close", "CloseWrite", "CloseWithError"}, c.fn.Name()) && b.prog.streamOf(arg.Type()).writes:
			b.emit(event{Op: OpSignal, Via: viaEOF, Obj: stream})
		}
	}
}

func methodDirection(of direction, method string) direction {
	if knowledge.IsWriteMethod(method) {
		return direction{writes: of.writes}
	}
	return direction{reads: of.reads && (method == "Scan" || method == "Decode" || strings.HasPrefix(method, "Read"))}
}

// keepsWriter reports whether a function only stores the writer that it is given.
func keepsWriter(fn *types.Func) bool {
	name := fn.Name()
	return strings.HasPrefix(name, "New") || strings.HasPrefix(name, "Set") || name == "Reset" || name == "Init"
}

// shortName returns a name such as "fmt.Println" or "File.Write".
func shortName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if named, ok := types.Unalias(deref(recv.Type())).(*types.Named); ok {
			return named.Obj().Name() + "." + fn.Name()
		}
	}
	return fn.Pkg().Name() + "." + fn.Name()
}
