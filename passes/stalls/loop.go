package stalls

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/loops"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// loop judges a loop in a nosplit function, if nothing in it can be preempted.
func (f *finder) loop(loop *loops.Loop) *Work {
	t := f.index.newTracer()
	work := &Work{Node: loop.Node, Host: loop.Hosts[0], Size: unknown(token.NoPos, "the number of its passes cannot be followed")}
	var body *ast.BlockStmt
	switch s := loop.Node.(type) {
	case *ast.RangeStmt:
		body = s.Body
		if ref := t.values[ast.Unparen(s.X)]; ref != nil {
			work.Operand, work.Size = s.X, t.size(ref.X, in(ref))
		} else if n, ok := arrayLength(f.pass.TypesInfo.TypeOf(s.X)); ok {
			work.Operand, work.Size = s.X, exactly(n)
		}
	case *ast.ForStmt:
		body = s.Body
		t.condition(s.Cond, work)
	default:
		return nil
	}
	work.Inputs, work.OtherInputs = t.inputs, t.otherInputs
	if work.Size.Kind != Unbounded {
		return work
	}
	if step, ok := f.interruption(loop.Node, work.Operand); ok {
		work.Size = Size{Kind: Bounded, Trail: []Step{step}}
	} else if exit := f.countedExit(body); exit != nil {
		work.Size = unknown(exit.Pos(), "this may end it after a fixed number of passes")
	}
	return work
}

// condition finds the comparison that ends a for statement soonest.
func (t *tracer) condition(cond ast.Expr, work *Work) {
	test, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return
	}
	if test.Op == token.LAND {
		t.condition(test.X, work)
		t.condition(test.Y, work)
		return
	}
	if operand, size, ok := t.passes(test); ok && (work.Operand == nil || size.Kind < work.Size.Kind) {
		work.Operand, work.Size = operand, size
	}
}

// passes returns how often a comparison holds, if its sides approach each other
// in even steps. One that halves a distance ends soon on any input.
func (t *tracer) passes(test *ast.BinaryExpr) (ast.Expr, Size, bool) {
	lowSide, highSide := test.X, test.Y
	switch test.Op {
	case token.LSS, token.LEQ, token.NEQ:
	case token.GTR, token.GEQ:
		lowSide, highSide = highSide, lowSide
	default:
		return nil, Size{}, false
	}
	low, high := t.values[ast.Unparen(lowSide)], t.values[ast.Unparen(highSide)]
	if test.Op == token.NEQ && high == nil {
		low, high, highSide = high, low, lowSide
	}
	if high == nil || !isInteger(high.X.Type()) {
		return highSide, Size{Kind: Bounded, Trail: []Step{{highSide.Pos(), "its limit is a constant"}}}, high == nil && low != nil && t.moves(low.X) != nil
	}
	var first ssa.Value
	if low != nil {
		first = t.moves(low.X)
	}
	if first == nil && t.moves(high.X) == nil {
		return nil, Size{}, false
	}
	if first == nil && low != nil {
		first = low.X
	}
	return highSide, t.span(first, high.X, in(high)), true
}

// moves returns the first value of v, if each pass changes it by a small step.
func (t *tracer) moves(v ssa.Value) (first ssa.Value) {
	if operand := ssaindex.LengthOperand(v); operand != nil {
		return t.moves(operand)
	}
	switch v := v.(type) {
	case *ssa.Convert:
		return t.moves(v.X)
	case *ssa.BinOp:
		if _, ok := ssaindex.Integer(v.Y); ok && (v.Op == token.ADD || v.Op == token.SUB) {
			return t.moves(v.X)
		}
	case *ssa.Phi:
		stepped := false
		for i, edge := range v.Edges {
			if !v.Block().Dominates(v.Block().Preds[i]) {
				first = edge
			} else if stepped = t.isStep(edge, v); !stepped {
				return nil
			}
		}
		if stepped {
			return first
		}
	}
	return nil
}

func (t *tracer) isStep(next ssa.Value, phi *ssa.Phi) bool {
	switch next := next.(type) {
	case *ssa.BinOp:
		return next.X == phi && (next.Op == token.ADD || next.Op == token.SUB) && t.size(next.Y, in(next)).Kind == Bounded
	case *ssa.Slice:
		return next.X == phi && next.Low != nil && t.size(next.Low, in(next)).Kind == Bounded
	}
	return false
}

// interruption finds something in a loop that lets the goroutine be stopped,
// even now and then. member is an expression of the loop's own function.
func (f *finder) interruption(loop ast.Node, member ast.Expr) (Step, bool) {
	ref := f.index.values[ast.Unparen(member)]
	if ref == nil {
		return Step{}, false
	}
	steps := f.interruptions(ref.Parent())
	i, _ := slices.BinarySearchFunc(steps, loop.Pos(), func(s Step, pos token.Pos) int { return int(s.Pos - pos) })
	for ; i < len(steps) && steps[i].Pos < loop.End(); i++ {
		if _, isRange := loop.(*ast.RangeStmt); !isRange || steps[i].Pos < member.Pos() || steps[i].Pos >= member.End() {
			return steps[i], true
		}
	}
	return Step{}, false
}

// interruptions lists the preemption points of a function in source order, but for those on its way out.
func (f *finder) interruptions(fn *ssa.Function) []Step {
	steps, ok := f.points[fn]
	if ok {
		return steps
	}
	for _, block := range fn.Blocks {
		if len(block.Succs) == 0 || !f.index.live[spot{block: block}] {
			continue
		}
		pos := token.NoPos
		for _, instr := range block.Instrs {
			if instr.Pos().IsValid() {
				pos = instr.Pos()
			}
			if why := f.preempts(instr); why != "" {
				steps = append(steps, Step{pos, why})
			}
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return int(a.Pos - b.Pos) })
	f.points[fn] = steps
	return steps
}

func (f *finder) preempts(instr ssa.Instruction) (why string) {
	call, ok := instr.(*ssa.Call)
	if !ok || builtin(call) != "" {
		return f.compiler.Hidden(instr)
	}
	callee := call.Call.StaticCallee()
	if callee == nil {
		return "this call may be a preemption point"
	}
	var compiled preempt.Func
	if fn, ok := callee.Object().(*types.Func); ok {
		compiled = f.compiler.Func(fn)
	} else if literal, ok := callee.Syntax().(*ast.FuncLit); ok {
		compiled = f.compiler.Literal(literal)
	}
	refusesSignal := compiled.Nosplit || compiled.Assembly && compiled.StackCheck == preempt.No
	if compiled.Intrinsic || compiled.Points == preempt.Never && (compiled.Inlinable == preempt.Yes || refusesSignal) {
		return ""
	}
	return "the goroutine can be stopped in " + callee.Name()
}

// countedExit returns a statement such as "if i == 16 { break }" that each pass goes through.
func (f *finder) countedExit(body *ast.BlockStmt) ast.Stmt {
	for _, s := range body.List {
		branch, ok := s.(*ast.IfStmt)
		if !ok || len(branch.Body.List) == 0 {
			continue
		}
		test, ok := ast.Unparen(branch.Cond).(*ast.BinaryExpr)
		if !ok || !leaves(branch.Body.List[len(branch.Body.List)-1]) {
			continue
		}
		if ref := f.index.values[ast.Unparen(test.X)]; ref != nil && f.index.newTracer().moves(ref.X) != nil {
			return s
		}
	}
	return nil
}

func leaves(s ast.Stmt) bool {
	jump, isJump := s.(*ast.BranchStmt)
	_, returns := s.(*ast.ReturnStmt)
	return returns || isJump && jump.Tok != token.CONTINUE
}
