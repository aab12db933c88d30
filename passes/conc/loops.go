package conc

import (
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A loop is a natural loop. A block that only leaves it is no part of it.
type loop struct {
	head   *ssa.BasicBlock
	parent *loop
	blocks []*ssa.BasicBlock // without those of inner loops
	exits  []*ssa.BasicBlock // the blocks that branch out of it
	node   node
}

// loops maps the index of a block to the innermost loop around it.
type loops []*loop

func findLoops(fn *ssa.Function) loops {
	innermost := make(loops, len(fn.Blocks))
	if len(fn.Blocks) == 1 {
		return innermost
	}
	for _, head := range fn.DomPostorder() {
		var work []*ssa.BasicBlock
		for _, pred := range head.Preds {
			if head.Dominates(pred) {
				work = append(work, pred)
			}
		}
		if len(work) > 0 {
			innermost.collect(head, work)
		}
	}
	for _, block := range fn.Blocks {
		for _, succ := range block.Succs {
			for l := innermost[block.Index]; l != nil && !innermost.holds(l, succ); l = l.parent {
				l.exits = append(l.exits, block)
			}
		}
	}
	return innermost
}

// collect makes a loop of the blocks between its head and its latches.
func (ls loops) collect(head *ssa.BasicBlock, work []*ssa.BasicBlock) {
	l := &loop{head: head, blocks: []*ssa.BasicBlock{head}}
	ls[head.Index] = l
	for ; len(work) > 0; work = work[1:] {
		block := work[0]
		inner := ls[block.Index]
		if inner == nil {
			ls[block.Index], l.blocks = l, append(l.blocks, block)
			work = append(work, block.Preds...)
			continue
		}
		for inner.parent != nil {
			inner = inner.parent
		}
		if inner != l {
			inner.parent = l
			work = append(work, inner.head.Preds...)
		}
	}
}

func (ls loops) holds(l *loop, block *ssa.BasicBlock) bool {
	at := ls[block.Index]
	for at != nil && at != l {
		at = at.parent
	}
	return at == l
}

// left returns the innermost loop that an edge leaves, or nil.
func (ls loops) left(from, to *ssa.BasicBlock) *loop {
	if l := ls[from.Index]; l != nil && !ls.holds(l, to) {
		return l
	}
	return nil
}

// intValue evaluates a constant, or the length of a slice literal.
func intValue(v ssa.Value) (int, bool) {
	switch v := v.(type) {
	case *ssa.Const:
		n, ok := ssaindex.Integer(v)
		return int(n), ok
	case *ssa.Call:
		if slice, ok := ssaindex.LengthOperand(v).(*ssa.Slice); ok && slice.Low == nil && slice.High == nil {
			if array, ok := deref(slice.X.Type()).Underlying().(*types.Array); ok {
				return int(array.Len()), true
			}
		}
	case *ssa.BinOp:
		x, xOK := intValue(v.X)
		if y, yOK := intValue(v.Y); xOK && yOK && v.Op == token.SUB {
			return x - y, true
		}
	}
	return 0, false
}

// rounds returns how often the loop's body runs, or 0 if that is not a constant.
func (l *loop) rounds() int {
	if len(l.exits) != 1 {
		return 0
	}
	compare, ok := ssaindex.Condition(l.exits[0]).(*ssa.BinOp)
	if !ok || compare.Op != token.LSS && compare.Op != token.LEQ {
		return 0
	}
	limit, ok := intValue(compare.Y)
	if !ok {
		return 0
	}
	if l.head.Comment == "rangeindex.loop" || l.head.Comment == "rangeint.body" {
		return max(limit, 0)
	}
	counter, ok := compare.X.(*ssa.Phi)
	if !ok || counter.Block() != l.head || len(counter.Edges) != 2 {
		return 0
	}
	first, ok := intValue(counter.Edges[0])
	step, isStep := counter.Edges[1].(*ssa.BinOp)
	if !ok || !isStep || step.Op != token.ADD || step.X != counter {
		return 0
	}
	if by, _ := intValue(step.Y); by != 1 {
		return 0
	}
	if compare.Op == token.LEQ {
		limit++
	}
	return max(limit-first, 0)
}

// neverTaken reports whether the edge from a block to its i'th successor is left out of the graph.
func neverTaken(from *ssa.BasicBlock, i int) bool {
	switch cond := ssaindex.Condition(from).(type) {
	case *ssa.Const:
		return constant.BoolVal(cond.Value) != (i == 0)
	case *ssa.BinOp:
		// A range over an integer is tested on entry too. Going through its
		// head instead gives its joins the same benefit as any other loop's.
		body := from.Succs[0]
		return i == 1 && (body.Comment == "rangeint.body" && !body.Dominates(from) || alwaysHolds(cond))
	}
	return false
}

// alwaysHolds reports whether a counter is compared with a limit that it wraps before.
func alwaysHolds(compare *ssa.BinOp) bool {
	limit, ok := compare.Y.(*ssa.Const)
	if !ok || limit.Value == nil || limit.Value.Kind() != constant.Int {
		return false
	}
	counter := compare.X
	if widened, ok := counter.(*ssa.Convert); ok {
		counter = widened.X
	}
	basic, ok := counter.Type().Underlying().(*types.Basic)
	if !ok || basic.Info()&types.IsInteger == 0 {
		return false
	}
	one, bits := constant.MakeInt64(1), 8*uint(wordSizes.Sizeof(basic))
	least := constant.MakeInt64(0)
	if basic.Info()&types.IsUnsigned == 0 {
		least = constant.UnaryOp(token.SUB, constant.Shift(one, token.SHL, bits-1), 0)
	}
	most := constant.BinaryOp(constant.BinaryOp(least, token.SUB, one), token.ADD, constant.Shift(one, token.SHL, bits))
	ordered := compare.Op != token.EQL && compare.Op != token.NEQ && isBasic(compare.Type(), types.IsBoolean)
	return ordered && constant.Compare(least, compare.Op, limit.Value) && constant.Compare(most, compare.Op, limit.Value)
}

var wordSizes = types.SizesFor("gc", "amd64")

func instructionsIn[T ssa.Instruction](blocks []*ssa.BasicBlock) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, block := range blocks {
			for _, instr := range block.Instrs {
				if wanted, ok := instr.(T); ok && !yield(wanted) {
					return
				}
			}
		}
	}
}

// waits reports whether the loop passes time as a poll does: it pauses, takes
// a lock, or calls nothing but its own condition.
func (l *loop) waits() bool {
	if len(l.blocks) <= 2 && len(l.blocks[len(l.blocks)-1].Instrs) == 1 {
		return true
	}
	for instr := range instructionsIn[ssa.Instruction](l.blocks) {
		switch instr := instr.(type) {
		case *ssa.UnOp:
			if instr.Op == token.ARROW && knowledge.TypeName(firstType(instr.Type())) == "time.Time" {
				return true
			}
		case *ssa.Select:
			return true
		}
	}
	return l.calls(knowledge.Pauses) || l.calls(knowledge.Lock)
}

func (l *loop) calls(contract knowledge.Contract) bool {
	for call := range instructionsIn[*ssa.Call](l.blocks) {
		if contractOf(&call.Call) == contract {
			return true
		}
	}
	return false
}

func (l *loop) writes(addr ssa.Value) bool {
	for store := range instructionsIn[*ssa.Store](l.blocks) {
		if store.Addr == addr || variableAt(addr).IsValid() && variableAt(store.Addr) == variableAt(addr) {
			return true
		}
	}
	return false
}

// invariant reports whether v is a place or pointer that is the same in every round.
func (b *builder) invariant(l *loop, v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return b.invariant(l, v.X)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return b.invariant(l, v.X)
		}
	}
	instr, ok := v.(ssa.Instruction)
	return !ok || !b.loops.holds(l, instr.Block())
}

// polled returns the objects by which another goroutine can change an exit
// condition of a loop. A zero among them stands for any goroutine's end.
func (b *builder) polled(l *loop, cond ssa.Value) []object {
	switch cond := cond.(type) {
	case *ssa.BinOp:
		if b.advances(l, cond.X) || b.advances(l, cond.Y) {
			return nil
		}
		return append(b.polled(l, cond.X), b.polled(l, cond.Y)...)
	case *ssa.Convert:
		return b.polled(l, cond.X)
	case *ssa.UnOp:
		if cond.Op == token.NOT {
			return b.polled(l, cond.X)
		}
		if cond.Op == token.MUL && !isSentinel(cond) && b.invariant(l, cond.X) && (isBasic(cond.Type(), types.IsBoolean) || l.waits()) && !l.writes(cond.X) {
			return []object{b.object(cond.X)}
		}
	case *ssa.TypeAssert:
		return b.polled(l, cond.X)
	case *ssa.Call:
		if b.loops.holds(l, cond.Block()) {
			return b.polledByCall(l, &cond.Call)
		}
	}
	return nil
}

func (b *builder) polledByCall(l *loop, call *ssa.CallCommon) []object {
	fn, args := ssaindex.Callee(call), ssaindex.Operands(call)
	switch contract := contractOf(call); {
	case contract == knowledge.CountsGoroutines:
		return []object{0}
	case contract == knowledge.ReadsAtomic, contract == knowledge.WritesAtomic:
		return []object{b.mark(b.object(args[0]), atomicOnly)}
	case call.IsInvoke() && isContextType(call.Value.Type()):
		return []object{b.object(args[0])}
	case ssaindex.Builtin(call) == "len" && !underlyingIs[*types.Chan](args[0].Type()):
		if l.waits() {
			return b.polled(l, args[0])
		}
		return nil
	case fn != nil && b.prog.standard(fn.Pkg()) || isError(call.Signature().Results().At(0).Type()):
		return nil
	}
	// A getter, such as s.stopped() or len(queue).
	if fn == nil && ssaindex.Builtin(call) == "" {
		args = append(slices.Clip(args), call.Value)
	}
	var objects []object
	if len(args) == 1 && b.invariant(l, args[0]) && (l.waits() || readsFlag(call.StaticCallee())) {
		if o := b.trackedObject(args[0]); o != 0 {
			objects = append(objects, o)
		}
	}
	if len(args) == 0 && l.waits() {
		objects = append(objects, 0)
	}
	return objects
}

// readsFlag reports whether fn returns a bool and changes nothing, unlike an iterator's Next.
func readsFlag(fn *ssa.Function) bool {
	if fn == nil || len(fn.Blocks) == 0 || len(fn.Blocks) > 4 || !isBasic(fn.Signature.Results().At(0).Type(), types.IsBoolean) {
		return false
	}
	for store := range ssaindex.Instructions[*ssa.Store](fn) {
		if _, local := store.Addr.(*ssa.Alloc); !local {
			return false
		}
	}
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		if contractOf(&call.Call) == knowledge.NoContract && !isContextType(call.Call.Value.Type()) {
			return false
		}
	}
	return true
}

// bounded reports whether the loop has a condition or a range, other than over a channel.
func (l *loop) bounded() bool {
	return l.head.Comment != "for.body" && l.head.Comment != "rangechan.loop"
}

// advances reports whether v is a counter of the loop.
func (b *builder) advances(l *loop, v ssa.Value) bool {
	if step, ok := v.(*ssa.BinOp); ok {
		v = step.X
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		if phi, ok := load.X.(*ssa.Phi); ok { // a captured variable that each round has a copy of
			v = phi
		} else if l.writes(load.X) {
			return true
		}
	}
	phi, ok := v.(*ssa.Phi)
	return ok && phi.Block() == l.head
}
