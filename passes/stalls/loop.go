package stalls

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/loops"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/ssaindex"
)

// loop judges a loop in a nosplit function.
func (f *finder) loop(t *size.Tracer, loop *loops.Loop) *Work {
	work := &Work{Node: loop.Node, Host: loop.Hosts[0], Size: size.Because(size.Unknown, token.NoPos, "the number of its passes cannot be followed")}
	switch stmt := loop.Node.(type) {
	case *ast.RangeStmt:
		work.Operand = stmt.X
	case *ast.ForStmt:
	default:
		return nil
	}
	cycle := loops.Of(f.pass).Cycle(loop)
	if cycle == nil {
		return work
	}
	iterations := t.Iterations(cycle)
	if work.Size = iterations.Size; work.Operand == nil && iterations.Test != nil {
		if test, ok := f.exprAt(iterations.Test.Pos()).(*ast.BinaryExpr); ok {
			if work.Operand = test.X; iterations.Limit == iterations.Test.Y {
				work.Operand = test.Y
			}
		}
	}
	if point, ok := f.pointIn(cycle); ok && work.Size.Kind != size.Small {
		work.Size = point
	}
	return work
}

// pointIn looks for a preemption point in a loop, and returns the size of the work between
// two. Any point bounds that, even one that is reached only now and then.
func (f *finder) pointIn(cycle *ssaindex.Natural) (between size.Size, found bool) {
	for _, block := range cycle.Blocks() {
		for _, instr := range block.Instrs {
			why, sure := f.preempts(instr)
			switch {
			case why == "" || !f.flow.Live(block):
			case sure:
				return size.Because(size.Small, instr.Pos(), why), true
			default:
				between, found = size.Because(size.Unknown, instr.Pos(), why), true
			}
		}
	}
	return between, found
}

// preempts says how an instruction lets the goroutine be stopped, if it may, and whether that is sure.
func (f *finder) preempts(instr ssa.Instruction) (why string, sure bool) {
	call, ok := instr.(*ssa.Call)
	if !ok || ssaindex.Builtin(&call.Call) != "" {
		return f.compiler.Hidden(instr), true
	}
	callee := call.Call.StaticCallee()
	if callee == nil {
		return "this call may be a preemption point", false
	}
	var compiled preempt.Func
	if fn := ssaindex.Object(callee); fn != nil {
		compiled = f.compiler.Func(fn)
	} else if literal, ok := callee.Syntax().(*ast.FuncLit); ok {
		compiled = f.compiler.Literal(literal)
	}
	refusesSignal := compiled.Nosplit || compiled.Assembly && compiled.StackCheck == preempt.No
	if compiled.Intrinsic || compiled.Points == preempt.Never && (compiled.Inlinable == preempt.Yes || refusesSignal) {
		return "", false
	}
	return "the goroutine can be stopped in " + callee.Name(), compiled.Inlinable != preempt.TooClose
}
