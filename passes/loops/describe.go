package loops

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
)

// describe restates a spin in terms of the user's syntax.
func (f *finder) describe(cycle *walk.Loop, spin *steady.Spin) *Spin {
	fn := cycle.Function()
	d := &Spin{Ending: spin.Ending, Works: spin.Work == steady.Computes, Count: spin.Count, Wraps: spin.Wraps}
	for _, instr := range spin.Polled {
		if expr := syntaxOf(fn, instr); expr != nil && !slices.Contains(d.Polled, expr) {
			d.Polled = append(d.Polled, expr)
			if name := f.nameOf(expr); !slices.Contains(d.Names, name) && !onlyLocks(spin, instr) {
				// An operand is named with the call that it is part of.
				d.Names = slices.DeleteFunc(d.Names, func(part string) bool { return strings.HasPrefix(name, part+".") })
				d.Names = append(d.Names, name)
			}
		}
	}
	for _, step := range spin.Witness.Steps {
		if choice, ok := step.Instr.(*ssa.Select); ok && len(choice.States) > 0 {
			d.Select, _ = fn.Syntax(choice.Pos()).(*ast.SelectStmt)
			if !choice.Blocking {
				d.Form = EmptyDefault
			}
		} else if call, ok := syntaxOf(fn, step.Instr).(*ast.CallExpr); ok && step.Manner != walk.NotACall {
			d.Notes = append(d.Notes, Note{call, f.passNote(call, step)})
		}
	}
	if d.Form == Polls && awaitsTime(spin) {
		d.Form = PollsClock
	}
	return d
}

// onlyLocks reports whether an instruction has no say in the loop's tests.
func onlyLocks(spin *steady.Spin, instr ssa.Instruction) bool {
	value, ok := instr.(*ssa.Call)
	return ok && value.Call.Signature().Results().Len() == 0 &&
		!slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool { return c.At == instr })
}

func (f *finder) nameOf(expr ast.Expr) string {
	if call, ok := expr.(*ast.CallExpr); ok {
		if operand := atomicOperand(f.info, call); operand != nil {
			expr = operand
		}
	}
	return types.ExprString(expr)
}

func (f *finder) passNote(call *ast.CallExpr, step walk.Step) string {
	name := types.ExprString(call.Fun)
	isAtomic := step.Callee != nil && knowledge.AtomicOpOf(step.Callee) != ""
	switch {
	case step.Manner == walk.NeverParks:
		return name + " returns at once, and neither yields nor parks"
	case step.Manner == walk.Intrinsic:
		return name + " compiles to instructions, not to a call"
	case step.Manner == walk.Nosplit:
		return name + " is nosplit, so it has no stack check"
	case step.Manner == walk.Leaf:
		return name + " is a small leaf function, so it has no stack check"
	case isAtomic:
		return name + " is inlined, and an atomic operation is no preemption point"
	case step.Callee != nil && f.compiler.Func(step.Callee).Points == preempt.Sometimes:
		return name + " is inlined, and its real calls are on a path that this pass does not take"
	}
	return name + " is inlined, and makes no call that has a stack check"
}

// explain notes why a loop that was followed is not tight.
func (f *finder) explain(loop *Loop, cycle *walk.Loop) {
	passes := cycle.Passes()
	loop.Notes = nil
	noted := make(map[ssa.Instruction]bool)
	for _, path := range passes.Paths {
		loop.Unchecked = loop.Unchecked || path.End == walk.Repeats
		for _, step := range path.Steps {
			if step.Manner == walk.NotACall || noted[step.Instr] {
				continue
			}
			if call, ok := syntaxOf(cycle.Function(), step.Instr).(*ast.CallExpr); ok {
				noted[step.Instr] = true
				loop.Notes = append(loop.Notes, Note{call, f.passNote(call, step)})
			}
		}
		if path.End == walk.Yields && !noted[path.Stop] {
			noted[path.Stop] = true
			note := Note{Text: path.Why}
			if expr := syntaxOf(cycle.Function(), path.Stop); expr != nil {
				note.Node = expr
			}
			if call, ok := note.Node.(*ast.CallExpr); ok && path.Why == "" {
				note.Text = f.pointNote(call)
			}
			if note.Text != "" {
				loop.Notes = append(loop.Notes, note)
			}
		}
	}
}

func (f *finder) pointNote(call *ast.CallExpr) string {
	name := types.ExprString(call.Fun)
	fn := typeutil.StaticCallee(f.info, call)
	if fn == nil && f.reached(call) == nil {
		return name + " is an indirect call whose targets are not all known, so it may be a preemption point"
	} else if fn == nil {
		return name + " is an indirect call, and a target of it has a preemption point"
	}
	switch compiled := f.compiler.Func(fn); {
	case knowledge.ConductOf(fn) == knowledge.Parks:
		return name + " gives way to other goroutines"
	case compiled.Inlinable == preempt.TooClose || compiled.StackCheck == preempt.TooClose:
		return name + " is too near a limit of the compiler to call, so it may be a preemption point"
	case compiled.Inlinable == preempt.Yes || compiled.StackCheck == preempt.No:
		return name + " reaches a preemption point inside"
	}
	return name + " is not inlined, and its stack check is a preemption point"
}

// syntaxOf returns the expression that an instruction evaluates, or nil.
func syntaxOf(fn *walk.Function, instr ssa.Instruction) ast.Expr {
	pos := instr.Pos()
	if call, ok := instr.(ssa.CallInstruction); ok {
		pos = call.Common().Pos()
	}
	expr, _ := fn.Syntax(pos).(ast.Expr)
	return expr
}

// atomicOperand returns the variable on which a call of sync/atomic works, or nil.
func atomicOperand(info *types.Info, call *ast.CallExpr) ast.Expr {
	fn := typeutil.StaticCallee(info, call)
	if knowledge.AtomicOpOf(fn) == "" {
		return nil
	}
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
		return selector.X
	}
	operand := ast.Unparen(call.Args[0])
	for {
		switch inner := operand.(type) {
		case *ast.UnaryExpr:
			return inner.X
		case *ast.CallExpr:
			if info.Types[inner.Fun].IsType() {
				operand = ast.Unparen(inner.Args[0])
				continue
			}
		}
		return operand
	}
}
