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

type loop = ssaindex.Natural

// loopAt returns the innermost loop around a block, or nil. The body of a range
// over a function is none here: it is repeated where it is called.
func (b *builder) loopAt(block *ssa.BasicBlock) *loop {
	if l := b.forest.Innermost(block); l != nil && l.Header.Index != 0 {
		return l
	}
	return nil
}

// left returns the innermost loop that an edge leaves, or nil.
func (b *builder) left(from, to *ssa.BasicBlock) *loop {
	if l := b.loopAt(from); l != nil && !l.Contains(to) {
		return l
	}
	return nil
}

// region returns the event at the head of a loop, which may be nil.
func (b *builder) region(l *loop) Node {
	if l == nil || l.Header.Index == 0 {
		return 0
	}
	return b.heads[l.Header.Index]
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

// iterations returns how often the loop's body runs, or 0 if that is not a constant.
func iterations(l *loop) int {
	if len(l.Exits) != 1 {
		return 0
	}
	compare, ok := ssaindex.Condition(l.Exits[0]).(*ssa.BinOp)
	if !ok || compare.Op != token.LSS && compare.Op != token.LEQ {
		return 0
	}
	limit, ok := intValue(compare.Y)
	if !ok {
		return 0
	}
	if role := ssaindex.RoleOf(l.Header); role == ssaindex.RangeIndexHead || role == ssaindex.RangeIntBody {
		return max(limit, 0)
	}
	counter, ok := compare.X.(*ssa.Phi)
	if !ok || counter.Block() != l.Header || len(counter.Edges) != 2 {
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
func (b *builder) neverTaken(from *ssa.BasicBlock, i int) bool {
	switch cond := ssaindex.Condition(from).(type) {
	case *ssa.Const:
		return constant.BoolVal(cond.Value) != (i == 0)
	case *ssa.BinOp:
		// A range over an integer is tested on entry too. Going through its
		// head instead gives its joins the same benefit as any other loop's.
		body := from.Succs[0]
		return i == 1 && (ssaindex.RoleOf(body) == ssaindex.RangeIntBody && !body.Dominates(from) || alwaysHolds(cond, b.prog.pass.TypesSizes))
	}
	return false
}

// alwaysHolds reports whether a counter is compared with a limit that it wraps before.
func alwaysHolds(compare *ssa.BinOp, sizes types.Sizes) bool {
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
	one, bits := constant.MakeInt64(1), 8*uint(sizes.Sizeof(basic))
	least := constant.MakeInt64(0)
	if basic.Info()&types.IsUnsigned == 0 {
		least = constant.UnaryOp(token.SUB, constant.Shift(one, token.SHL, bits-1), 0)
	}
	most := constant.BinaryOp(constant.BinaryOp(least, token.SUB, one), token.ADD, constant.Shift(one, token.SHL, bits))
	ordered := compare.Op != token.EQL && compare.Op != token.NEQ && isBasic(compare.Type(), types.IsBoolean)
	return ordered && constant.Compare(least, compare.Op, limit.Value) && constant.Compare(most, compare.Op, limit.Value)
}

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
func waits(l *loop) bool {
	if len(l.Own) <= 2 && len(l.Own[len(l.Own)-1].Instrs) == 1 {
		return true
	}
	for instr := range instructionsIn[ssa.Instruction](l.Own) {
		switch instr := instr.(type) {
		case *ssa.UnOp:
			if instr.Op == token.ARROW && knowledge.TypeName(firstType(instr.Type())) == "time.Time" {
				return true
			}
		case *ssa.Select:
			return true
		}
	}
	return calls(l, knowledge.Pauses) || calls(l, knowledge.Lock)
}

func calls(l *loop, contract knowledge.Contract) bool {
	for call := range instructionsIn[*ssa.Call](l.Own) {
		if contractOf(&call.Call) == contract {
			return true
		}
	}
	return false
}

func writes(l *loop, addr ssa.Value) bool {
	for store := range instructionsIn[*ssa.Store](l.Own) {
		if store.Addr == addr || variableAt(addr).IsValid() && variableAt(store.Addr) == variableAt(addr) {
			return true
		}
	}
	return false
}

func updatesMap(l *loop) bool {
	for range instructionsIn[*ssa.MapUpdate](l.Own) {
		return true
	}
	return false
}

// pollsOutside reports whether an exit condition of a loop asks about the world
// outside the program, where any goroutine's work may show:
//
//	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
//		time.Sleep(delay)
//	}
func (p *program) pollsOutside(l *loop, cond ssa.Value, depth int) bool {
	instr, ok := cond.(ssa.Instruction)
	if !ok || depth == 0 || !l.Contains(instr.Block()) {
		return false
	}
	if call, ok := cond.(*ssa.Call); ok && p.looksOutside(&call.Call, maxPollDepth) {
		return true
	}
	return slices.ContainsFunc(instr.Operands(nil), func(v *ssa.Value) bool { return p.pollsOutside(l, *v, depth-1) })
}

const (
	maxPollOperands = 5 // deep, from a condition to the call that it is about
	maxPollDepth    = 2 // of the helpers around that call
)

func (p *program) looksOutside(call *ssa.CallCommon, depth int) bool {
	if fn := p.code.Body(call.Value); fn != nil && depth > 0 {
		for inner := range ssaindex.Instructions[*ssa.Call](fn) {
			if p.looksOutside(&inner.Call, depth-1) {
				return true
			}
		}
	}
	row := knowledge.Of(ssaindex.Callee(call))
	return row.Block == knowledge.FileSystem && row.Contract != knowledge.Writes
}

// invariant reports whether v is a place or pointer that is the same in every iteration.
func (b *builder) invariant(l *loop, v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return b.invariant(l, v.X)
	case *ssa.IndexAddr:
		return b.invariant(l, v.X) && b.invariant(l, v.Index)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return b.invariant(l, v.X)
		}
	}
	instr, ok := v.(ssa.Instruction)
	return !ok || !l.Contains(instr.Block())
}

// polled returns the objects by which another goroutine can change an exit
// condition of a loop. A zero among them stands for any goroutine's end.
func (b *builder) polled(l *loop, cond ssa.Value) []Object {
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
		if cond.Op == token.MUL && !isSentinel(cond) && b.invariant(l, cond.X) && (isBasic(cond.Type(), types.IsBoolean) || waits(l)) && !writes(l, cond.X) {
			return []Object{b.object(cond.X)}
		}
	case *ssa.TypeAssert:
		return b.polled(l, cond.X)
	case *ssa.Extract:
		return b.polled(l, cond.Tuple)
	case *ssa.Lookup:
		if l.Contains(cond.Block()) && b.invariant(l, cond.X) && waits(l) && !updatesMap(l) {
			return []Object{b.object(cond.X)}
		}
	case *ssa.Call:
		if l.Contains(cond.Block()) {
			return b.polledByCall(l, &cond.Call)
		}
	}
	return nil
}

func (b *builder) polledByCall(l *loop, call *ssa.CallCommon) []Object {
	fn, args := ssaindex.Callee(call), ssaindex.Operands(call)
	switch contract := contractOf(call); {
	case contract == knowledge.CountsGoroutines:
		return []Object{0}
	case contract == knowledge.ReadsAtomic, contract == knowledge.WritesAtomic:
		return []Object{b.mark(b.object(args[0]), atomicOnly)}
	case call.IsInvoke() && isContextType(call.Value.Type()):
		return []Object{b.object(args[0])}
	case ssaindex.Builtin(call) == "len" && !underlyingIs[*types.Chan](args[0].Type()):
		if waits(l) {
			return b.polled(l, args[0])
		}
		return nil
	case fn != nil && knowledge.Of(fn).Conduct == knowledge.Inspects && fn.Pkg().Path() == "sync" && waits(l):
		return []Object{b.object(args[0])}
	case fn != nil && b.prog.standard(fn.Pkg()) || isError(call.Signature().Results().At(call.Signature().Results().Len()-1).Type()):
		return nil
	}
	// A getter, such as s.stopped() or len(queue).
	if fn == nil && ssaindex.Builtin(call) == "" {
		args = append(slices.Clip(args), call.Value)
	}
	var objects []Object
	if len(args) == 1 && b.invariant(l, args[0]) && (waits(l) || readsFlag(call.StaticCallee())) || len(args) > 1 && b.invariant(l, args[0]) && calls(l, knowledge.Pauses) {
		if o := b.trackedObject(args[0]); o != 0 {
			objects = append(objects, o)
		}
	}
	if len(args) == 0 && waits(l) {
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
func bounded(l *loop) bool {
	role := ssaindex.RoleOf(l.Header)
	// The header of "for x := f(); ; {" has swallowed the body.
	if role == ssaindex.OtherRole && len(l.Own) > 1 {
		return slices.ContainsFunc(l.Blocks(), func(block *ssa.BasicBlock) bool { return ssaindex.RoleOf(block) == ssaindex.ForBody })
	}
	return role != ssaindex.ForBody && role != ssaindex.RangeChanHead
}

// advances reports whether v is a counter of the loop.
func (b *builder) advances(l *loop, v ssa.Value) bool {
	if step, ok := v.(*ssa.BinOp); ok {
		v = step.X
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		if phi, ok := load.X.(*ssa.Phi); ok { // a captured variable that each iteration has a copy of
			v = phi
		} else if writes(l, load.X) {
			return true
		}
	}
	phi, ok := v.(*ssa.Phi)
	return ok && phi.Block() == l.Header
}
