package loops

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// needsOpen is the fact of a function with a loop that spins once a channel parameter is
// closed. Only its callers can tell whether that happens.
type needsOpen struct{ Channels []neededChannel }

// A neededChannel is a [closes.Waiter] in terms of parameters. A receiver is number 0.
type neededChannel struct {
	Param  int
	Exits  []int
	Counts bool
}

func (*needsOpen) AFact() {}

func (n *needsOpen) String() string { return fmt.Sprint("needs open ", n.Channels) }

func takesChannel(fn *types.Func) bool {
	return slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), func(param *types.Var) bool {
		return is[*types.Chan](param.Type().Underlying())
	})
}

func (f *finder) exportNeeds() {
	if bodies.Foreign(f.pass) || f.pass.Pkg.Name() == "main" {
		return
	}
	for _, file := range f.pass.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Body == nil || !decl.Name.IsExported() || ssaindex.InTestFile(f.pass.Fset, decl.Pos()) {
				continue
			}
			if fn, ok := f.info.Defs[decl.Name].(*types.Func); ok && takesChannel(fn) && holds(decl.Body, func(n ast.Node) bool { return is[*ast.ForStmt](n) }) {
				contain.Of(f.pass).Run(decl.Pos(), func() {
					if needs := f.needsOf(ssaindex.Of(f.pass).Program().Func(fn)); len(needs) > 0 {
						f.pass.ExportObjectFact(fn, &needsOpen{needs})
					}
				})
			}
		}
	}
}

func (f *finder) needsOf(fn *ssa.Function) (needs []neededChannel) {
	for i, param := range fn.Params {
		if !is[*types.Chan](param.Type().Underlying()) {
			continue
		}
		engine := f.engine(walk.Parking).Fork()
		engine.Suppose = param
		for _, cycle := range engine.Function(fn).Loops {
			f.find(cycle, func(spin *steady.Spin) answer.Answer {
				need, ok := f.needOf(cycle, spin, i)
				if ok {
					needs = append(needs, need)
				}
				return answer.Of(ok)
			})
		}
	}
	return needs
}

// needOf reports whether a spin needs only a parameter to be closed, and is no finding in its own package.
func (f *finder) needOf(cycle *walk.Loop, spin *steady.Spin, param int) (neededChannel, bool) {
	fn, need := cycle.Function().SSA, neededChannel{Param: param}
	failing := failures(spin)
	if len(failing) != 1 || is[ssa.CallInstruction](failing[0].At) || spin.SkipsCallee(cycle) {
		return need, false
	}
	r, possible := f.receiveOf(cycle, spin, failing[0])
	if possible != answer.Yes || r.On != fn.Params[param] || r.Drains {
		return need, false
	}
	if seen := r.expected || len(closes.Of(f.pass, fn.Pos()).Of(r.On)) > 0; seen && f.closedChannel(cycle, spin, failing[0], new(Spin)) == answer.Yes {
		return need, false
	}
	for _, exit := range r.Exits {
		if call, ok := exit.(*ssa.Call); ok && knowledge.ConductOf(ssaindex.Callee(&call.Call)) == knowledge.GetsDone {
			exit = call.Call.Value
		}
		other, ok := exit.(*ssa.Parameter)
		if !ok {
			return need, false // the caller cannot tell whether it has signalled that one
		}
		need.Exits = append(need.Exits, slices.Index(fn.Params, other))
	}
	need.Counts = r.Counts
	return need, true
}

// handover adds a call as a loop, if it passes a channel that gets closed to a function that needs it open.
func (f *finder) handover(syntax *ast.CallExpr) {
	call, needs := f.callAt(syntax), new(needsOpen)
	if call == nil || !f.pass.ImportObjectFact(ssaindex.Callee(call.Common()), needs) {
		return
	}
	args := call.Common().Args
	for _, need := range needs.Channels {
		w := closes.Waiter{At: call, On: args[need.Param], Ends: len(need.Exits) > 0, Counts: need.Counts}
		for _, exit := range need.Exits {
			w.Exits = append(w.Exits, args[exit])
		}
		i := need.Param
		if call.Common().Signature().Recv() != nil {
			i--
		}
		if busy, c := closes.Of(f.pass, syntax.Pos()).Strands(w); busy == answer.Yes && i < len(syntax.Args) {
			spin := &Spin{Ending: EndsByOther, Form: ClosedArm, Polled: syntax.Args[i : i+1], Names: []string{types.ExprString(syntax.Args[i])}}
			spin.Closer = closerSyntax(f.engine(walk.Parking).Function(call.Parent()), c)
			f.loops = append(f.loops, &Loop{Node: syntax, Busy: spin})
			return
		}
	}
}
