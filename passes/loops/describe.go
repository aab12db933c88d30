package loops

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/sources"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
)

// describe restates a spin in terms of the user's syntax.
func (j *judge) describe(cycle *walk.Loop, spin *steady.Spin) *Spin {
	f := cycle.Function()
	d := &Spin{Ending: spin.Ending, Works: spin.Work == steady.Computes, Count: spin.Count, Wraps: spin.Wraps}
	for _, instr := range spin.Polled {
		if expr := syntaxOf(f, instr); expr != nil && !slices.Contains(d.Polled, expr) {
			d.Polled = append(d.Polled, expr)
			if name := j.nameOf(expr); !slices.Contains(d.Names, name) && !onlyLocks(spin, instr) {
				// An operand is named with the call that it is part of.
				d.Names = slices.DeleteFunc(d.Names, func(part string) bool { return strings.HasPrefix(name, part+".") })
				d.Names = append(d.Names, name)
			}
		}
	}
	for _, step := range spin.Witness.Steps {
		if choice, ok := step.Instr.(*ssa.Select); ok && len(choice.States) > 0 {
			d.Select, d.Form = f.SelectSyntax(choice), EmptyDefault
		} else if call, ok := syntaxOf(f, step.Instr).(*ast.CallExpr); ok && step.Manner != walk.NotACall {
			d.Notes = append(d.Notes, Note{call, j.passNote(call, step)})
		}
	}
	if arm := closedArm(spin); arm != nil {
		d.Form, d.Names = ClosedArm, nil
		if channel := closedChannel(f, spin, arm); channel != nil {
			d.Polled, d.Names = []ast.Expr{channel}, []string{types.ExprString(channel)}
		}
	} else if d.Form == Polls && awaitsTime(spin) {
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

func (j *judge) nameOf(expr ast.Expr) string {
	if call, ok := expr.(*ast.CallExpr); ok {
		if operand := sources.AtomicOperand(j.info, call); operand != nil {
			expr = operand
		}
	}
	return types.ExprString(expr)
}

func (j *judge) passNote(call *ast.CallExpr, step walk.Step) string {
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
	case step.Callee != nil && j.compiler.Func(step.Callee).Points == preempt.Sometimes:
		return name + " is inlined, and its real calls are on a path that this pass does not take"
	}
	return name + " is inlined, and makes no call that has a stack check"
}

// explain notes why a loop that was followed is not tight.
func (j *judge) explain(loop *Loop, cycle *walk.Loop) {
	passes := cycle.Passes()
	loop.Lost, loop.Notes = passes.Lost, nil
	noted := make(map[ssa.Instruction]bool)
	for _, path := range passes.Paths {
		loop.Unchecked = loop.Unchecked || path.End == walk.Repeats
		for _, step := range path.Steps {
			if step.Manner == walk.NotACall || noted[step.Instr] {
				continue
			}
			if call, ok := syntaxOf(cycle.Function(), step.Instr).(*ast.CallExpr); ok {
				noted[step.Instr] = true
				loop.Notes = append(loop.Notes, Note{call, j.passNote(call, step)})
			}
		}
		if path.End == walk.Yields && !noted[path.Stop] {
			noted[path.Stop] = true
			note := Note{Text: path.Why}
			if expr := syntaxOf(cycle.Function(), path.Stop); expr != nil {
				note.Node = expr
			}
			if call, ok := note.Node.(*ast.CallExpr); ok && path.Why == "" {
				note.Text = j.pointNote(call)
			}
			if note.Text != "" {
				loop.Notes = append(loop.Notes, note)
			}
		}
	}
}

func (j *judge) pointNote(call *ast.CallExpr) string {
	name := types.ExprString(call.Fun)
	fn := typeutil.StaticCallee(j.info, call)
	if fn == nil {
		return name + " is an indirect call with no target known to lack a stack check, so it counts as a preemption point"
	}
	switch compiled := j.compiler.Func(fn); {
	case knowledge.ConductOf(fn) == knowledge.Parks:
		return name + " gives way to other goroutines"
	case compiled.Inlinable == preempt.TooClose || compiled.StackCheck == preempt.TooClose:
		return name + " is too near a limit of the compiler to call, so it counts as a preemption point"
	case compiled.Inlinable == preempt.Yes || compiled.StackCheck == preempt.No:
		return name + " reaches a preemption point inside"
	}
	return name + " is not inlined, and its stack check is a preemption point"
}

// syntaxOf returns the expression that an instruction evaluates, or nil.
func syntaxOf(f *walk.Function, instr ssa.Instruction) ast.Expr {
	if call, ok := instr.(ssa.CallInstruction); ok {
		if syntax := f.CallSyntax(call.Common()); syntax != nil {
			return syntax
		}
	}
	if value, ok := instr.(ssa.Value); ok && value.Referrers() != nil {
		for _, use := range *value.Referrers() {
			if ref, ok := use.(*ssa.DebugRef); ok {
				return ref.Expr
			}
		}
	}
	return nil
}

// closedChannel returns the operand of the receive that finds its channel closed.
func closedChannel(f *walk.Function, spin *steady.Spin, arm *walk.Condition) ast.Expr {
	pos := arm.At.Pos()
	if choice, ok := arm.At.(*ssa.Select); ok {
		for _, step := range spin.Witness.Steps {
			if i := slices.Index(step.Terms, arm.Term); step.Instr == choice && i >= 0 {
				pos = choice.States[i].Pos
			}
		}
	}
	return f.ChannelSyntax(pos)
}
