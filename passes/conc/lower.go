package conc

import (
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A builder turns the SSA of one function into a trace.
type builder struct {
	*trace
	thorough     bool // see [program.presetTypes]
	forest       *ssaindex.Forest
	ids          []instrID // of each block's first instruction
	heads        []Node    // of each block
	entryTests   []test
	onError      []bool
	defers       []*ssa.Defer
	epilogues    map[string]Node
	uniform      map[*ssa.Call]outcome // of the calls whose callee always returns the same
	locks        *lockCount
	capacity     int // in events
	own, largest int // the events that are not a callee's, and those of the largest callee

	branches map[*ssa.BasicBlock]Node

	// Where the next event goes.
	tails   []tail
	subject *ssa.Call // the call that the outcomes of the tails describe
	within  Node
	instr   ssa.Instruction
	id      instrID // of instr
	flags   flag
	inSpan  bool // the tails are nops that are collecting instructions
}

// A tail is an event that lacks its successor.
type tail struct {
	node    Node
	outcome outcome
}

func (p *program) build(fn *ssa.Function, thorough bool) (*trace, *builder) {
	t := p.newTrace(blank)
	if t.fn = fn; len(fn.FreeVars) > 0 {
		t.Self = t.fresh(0)
	}
	return t, p.lower(t, thorough)
}

// lower adds the events of its function to a trace that has none.
func (p *program) lower(t *trace, thorough bool) *builder {
	fn := t.fn
	t.Results = make([]Object, fn.Signature.Results().Len())
	b := &builder{trace: t, thorough: thorough, forest: p.code.Forest(fn), ids: p.firstIDs(fn), capacity: baseEvents}
	order := b.prepare()
	t.connect(0, b.heads[0])
	for _, block := range order {
		b.block(block)
	}
	b.expandCalls()
	t.skipSpentOnces()
	t.prune()
	b.addGuards()
	for _, param := range fn.Params {
		t.Params = append(t.Params, t.values[param])
	}
	return b
}

// prepare makes a head for each block that can run, and returns those blocks, dominators first.
func (b *builder) prepare() []*ssa.BasicBlock {
	n := len(b.fn.Blocks)
	b.heads, b.entryTests, b.onError = make([]Node, n), make([]test, n), make([]bool, n)
	b.branches = map[*ssa.BasicBlock]Node{}
	order := slices.DeleteFunc(b.fn.DomPreorder(), func(block *ssa.BasicBlock) bool { return block == b.fn.Recover })
	for _, block := range order {
		i := block.Index
		b.capacity += eventsPerInstruction * len(block.Instrs)
		b.entryTests[i] = entryTest(block)
		b.onError[i] = b.entryTests[i].showsError() || block.Idom() != nil && b.onError[block.Idom().Index]
		if l := b.loopAt(block); l != nil && l.Header == block {
			b.heads[i] = b.add(event{Op: opLoop, Count: int32(min(iterations(l), math.MaxInt32)), Within: b.region(l.Parent)})
		} else {
			b.heads[i] = b.add(event{Within: b.region(l)})
		}
	}
	b.defers = slices.Collect(ssaindex.Instructions[*ssa.Defer](b.fn))
	slices.SortStableFunc(b.defers, func(x, y *ssa.Defer) int { return int(y.Pos() - x.Pos()) })
	return order
}

// at makes instr the instruction that events are placed for.
func (b *builder) at(instr ssa.Instruction) { b.instr, b.id = instr, b.prog.idOf(instr) }

func (b *builder) moveTo(nodes ...Node) {
	b.tails, b.subject, b.inSpan = nil, nil, false
	for _, n := range nodes {
		b.tails = append(b.tails, tail{node: n})
	}
}

func (b *builder) jump(to Node) {
	for _, t := range b.tails {
		b.connect(t.node, to)
	}
}

// place adds an event for the current instruction, and connects it to nothing.
func (b *builder) place(e event) Node {
	e.Within, e.instr = b.within, b.id
	e.Flags |= b.flags
	if e.Op != OpNop {
		e.leaves = b.instrPool.put(b.id)
		b.own += 2 // a start has a body, and a loop a head
	}
	return b.add(e)
}

// emit appends an event to the current path.
func (b *builder) emit(e event) Node {
	if e.Op == OpWork && b.flags&OnError != 0 {
		e = event{} // reporting an error is not what a goroutine is there for
	}
	b.mergeOutcomes()
	n := b.place(e)
	b.jump(n)
	b.moveTo(n)
	return n
}

// mergeOutcomes forgets which way the last call returned. If its result is
// used in a way that is not followed, a failure is presumed to be acted on.
func (b *builder) mergeOutcomes() {
	if b.subject == nil {
		return
	}
	fails := resultFailure(b.subject.Call.Signature())
	used := slices.ContainsFunc(*b.subject.Referrers(), func(user ssa.Instruction) bool {
		extract, ok := user.(*ssa.Extract)
		return !ok || lastResultOf(extract) != nil && len(*extract.Referrers()) > 0
	})
	for i, t := range b.tails {
		b.tails[i].outcome = Either
		if used && t.outcome == fails && len(b.tails) > 1 {
			b.tails[i].node = b.place(event{Op: OpFailing})
			b.connect(t.node, b.tails[i].node)
		}
	}
	b.subject, b.inSpan = nil, false
}

// optionally emits events on a path that can also be skipped.
func (b *builder) optionally(emit func()) {
	skip := b.emit(event{})
	emit()
	b.connect(skip, b.emit(event{}))
}

// repeatedly emits events in a loop of unknown length.
func (b *builder) repeatedly(emit func()) {
	head := b.emit(event{Op: opLoop})
	outside := b.within
	b.within = head
	emit()
	b.mergeOutcomes()
	b.jump(head)
	b.within = outside
	b.moveTo(head)
}

// start emits a start, and the events of its goroutine.
func (b *builder) start(kind Kind, args []Object, emit func()) Node {
	start := b.emit(event{Op: OpStart, Kind: kind, Name: b.prog.funcLabel(b.fn), Obj: b.fresh(0), Args: b.objectPool.put(args...)})
	outside, flags := b.within, b.flags
	b.within, b.flags = start, 0
	body := b.place(event{})
	b.Events[start].Body = body
	b.moveTo(body)
	emit()
	b.emit(event{Op: OpEnd})
	b.within, b.flags = outside, flags
	b.moveTo(start)
	return start
}

func (b *builder) block(block *ssa.BasicBlock) {
	head := b.heads[block.Index]
	b.moveTo(head)
	if e := &b.Events[head]; e.Op == OpNop {
		e.instr, b.inSpan = b.ids[block.Index], true
	}
	b.within, b.flags = b.region(b.loopAt(block)), 0
	if b.onError[block.Index] {
		b.flags = OnError
	}
	for i, instr := range block.Instrs {
		b.instr, b.id = instr, b.ids[block.Index]+instrID(i)
		b.extendSpan()
		b.move(instr)
		b.instruction(instr)
	}
}

// extendSpan records that the current instruction runs at the current tails.
func (b *builder) extendSpan() {
	for i, t := range b.tails {
		if b.inSpan {
			b.Events[t.node].extra++
		} else {
			b.tails[i].node = b.add(event{Within: b.within, instr: b.id, extra: 1})
			b.connect(t.node, b.tails[i].node)
		}
	}
	b.inSpan = true
}

func (b *builder) instruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Call:
		b.call(&instr.Call, instr)
	case *ssa.Go:
		b.start(Go, b.handed(&instr.Call), func() { b.call(&instr.Call, nil) })
	case *ssa.Send:
		b.send(instr.Chan, instr.X, 0)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			b.emit(event{Op: OpJoin, Via: ViaMessage, Obj: b.object(instr.X), Flags: b.receiveFlags(instr)})
		}
	case *ssa.Select:
		b.lastEmptyArm(instr)
	case *ssa.Store:
		if b.setsFailure(instr) {
			b.emit(event{Op: OpFailing, Flags: permanent})
		}
	case *ssa.If, *ssa.Jump:
		b.branch(instr.Block())
	case *ssa.Return:
		b.leave(instr)
	}
}

// handed returns all that a call gives to its callee.
func (b *builder) handed(call *ssa.CallCommon) []Object {
	var objects []Object
	values := append([]ssa.Value{call.Value}, call.Args...)
	// The heap does not follow a buffer into the variable by which a literal captures it.
	if closure, ok := call.Value.(*ssa.MakeClosure); ok {
		for _, binding := range closure.Bindings {
			if variable, ok := binding.(*ssa.Alloc); ok && !b.prog.tracked(variable.Type()) {
				for _, user := range *variable.Referrers() {
					if store, ok := user.(*ssa.Store); ok && store.Addr == variable {
						values = append(values, store.Val)
					}
				}
			}
		}
	}
	for _, v := range values {
		if _, plain := v.(*ssa.Function); !plain && !underlyingIs[*types.Basic](v.Type()) && b.object(v) != 0 {
			objects = append(objects, b.object(v))
		}
	}
	return objects
}

func (b *builder) branch(block *ssa.BasicBlock) {
	if cond := ssaindex.Condition(block); cond == nil || !testOf(cond, true).exact || b.subject == nil || lastResultOf(testOf(cond, true).value) != b.subject {
		b.mergeOutcomes()
		if cond != nil {
			b.branches[block] = b.emit(event{})
		}
	}
	tails, within := b.tails, b.within
	for i, succ := range block.Succs {
		if b.neverTaken(block, i) {
			continue
		}
		t := edgeTest(block, i)
		b.moveTo()
		for _, tail := range tails {
			if tail.outcome == Either || tail.outcome == t.outcome {
				b.tails = append(b.tails, tail)
			}
		}
		if len(block.Succs) == 2 {
			b.channelEdge(block, i, t)
			b.exitEdge(block, succ, t)
		}
		if b.setsFailingStatus(block, i) {
			b.emit(event{Op: OpFailing})
		}
		if cond := ssaindex.Condition(block); cond != nil && showsServerFailed(cond, i == 0) {
			b.emit(event{Op: OpFailing, Flags: permanent})
		}
		b.jump(b.heads[succ.Index])
		b.within = within
	}
}

// exitEdge emits the reason why an edge leaves a loop, if it does.
func (b *builder) exitEdge(from, to *ssa.BasicBlock, t test) {
	l := b.left(from, to)
	if l == nil {
		return
	}
	var polled []Object
	if !calls(l, knowledge.CondWait) {
		polled = b.polled(l, ssaindex.Condition(from))
	}
	for _, o := range polled {
		b.emit(event{Op: OpJoin, Via: ViaStore, Obj: o})
	}
	if len(polled) == 0 && waits(l) && !calls(l, knowledge.Lock) && b.prog.pollsOutside(l, ssaindex.Condition(from), maxPollOperands) {
		b.emit(event{Op: OpJoin, Via: ViaStore, Flags: Presumed})
	}
	if len(polled) == 0 && !bounded(l) && t.showsError() && (!b.isReadError(t.value) || isSentAsFault(t.value)) {
		b.emit(event{Op: OpFault})
	}
}

// isReadError reports whether err comes from a standard reader, so that it may be the end of the data.
func (b *builder) isReadError(err ssa.Value) bool {
	call := lastResultOf(err)
	if call == nil {
		return false
	}
	fn, args := ssaindex.Callee(&call.Call), ssaindex.Operands(&call.Call)
	return fn != nil && b.prog.standard(fn.Pkg()) && len(args) > 0 && b.prog.streamOf(args[0].Type()).reads && !knowledge.IsWriteMethod(fn.Name())
}

// isSentAsFault reports whether an error is sent on, with no test for the end of the data:
//
//	if _, err := conn.Read(frame); err != nil {
//		faults <- err
//		return
//	}
func isSentAsFault(err ssa.Value) (sent bool) {
	for _, user := range *err.Referrers() {
		switch user := user.(type) {
		case *ssa.Send, *ssa.Select:
			sent = true
		case *ssa.BinOp:
			if isSentinel(user.X) || isSentinel(user.Y) {
				return false
			}
		case *ssa.Call:
			if slices.ContainsFunc(user.Call.Args, isSentinel) {
				return false
			}
		}
	}
	return sent
}

// leave runs the deferred calls and returns, once for each outcome.
func (b *builder) leave(ret *ssa.Return) {
	known := Either
	if n := len(ret.Results); n > 0 && resultFailure(b.fn.Signature) != Either {
		if b.subject == nil || lastResultOf(forward(ret.Results[n-1])) != b.subject {
			b.mergeOutcomes()
		}
		known = b.outcomeOf(ret.Results[n-1], ret.Block())
	} else {
		b.mergeOutcomes()
	}
	pending := b.pendingDefers(ret.Block())
	for _, t := range b.tails {
		if t.outcome == Either {
			t.outcome = known
		}
		b.connect(t.node, b.epilogue(pending, t.outcome))
	}
}

// pendingDefers returns the indexes of the defer statements that may have run before a block.
func (b *builder) pendingDefers(block *ssa.BasicBlock) []int {
	var pending []int
	var before map[*ssa.BasicBlock]bool
	for i, d := range b.defers {
		if !d.Block().Dominates(block) {
			if before == nil {
				before = blocksBefore(block)
			}
			if !before[d.Block()] {
				continue
			}
		}
		pending = append(pending, i)
	}
	return pending
}

func blocksBefore(block *ssa.BasicBlock) map[*ssa.BasicBlock]bool {
	before := map[*ssa.BasicBlock]bool{}
	for work := slices.Clone(block.Preds); len(work) > 0; work = work[1:] {
		if !before[work[0]] {
			before[work[0]] = true
			work = append(work, work[0].Preds...)
		}
	}
	return before
}

// epilogue returns the entry of a path that runs some deferred calls and
// returns. Paths share their common end. A call that may have been deferred
// counts as run, since its condition usually is that there is something to wait for.
func (b *builder) epilogue(pending []int, result outcome) Node {
	key := []byte{byte(result)}
	for _, i := range pending {
		key = strconv.AppendInt(append(key, ' '), int64(i), 10)
	}
	if n, ok := b.epilogues[string(key)]; ok {
		return n
	}
	var entry Node
	if len(pending) == 0 {
		entry = b.add(event{Op: OpReturn, Outcome: result})
	} else {
		rest, d := b.epilogue(pending[1:], result), b.defers[pending[0]]
		b.at(d)
		b.within, b.flags = 0, 0
		entry = b.place(event{Flags: deferredCall})
		b.moveTo(entry)
		if b.loopAt(d.Block()) != nil {
			b.repeatedly(func() { b.call(&d.Call, nil) })
		} else {
			b.call(&d.Call, nil)
		}
		b.jump(rest)
	}
	if b.epilogues == nil {
		b.epilogues = map[string]Node{}
	}
	b.epilogues[string(key)] = entry
	return entry
}
