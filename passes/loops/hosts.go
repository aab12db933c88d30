package loops

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A use is a place where code is compiled: a node of a function.
type use struct {
	in   *function
	node ast.Node
}

// hosting works out which functions a loop is compiled into. The directive of
// the function that it is written in counts only where that is not inlined.
type hosting struct {
	*finder
	inlinedAt map[ast.Node][]use  // by declaration or literal
	absorbed  map[*ast.Ident]bool // names of functions that are inlined, at that name, into something
	entered   map[*types.Func]bool
	used      map[*types.Func]bool
	opaque    map[*function][]*ast.BlockStmt // bodies of range-over-func loops that stay closures
	imported  []*Loop
}

func (f *finder) findHosts(pins pins) {
	h := &hosting{
		finder: f, inlinedAt: make(map[ast.Node][]use), absorbed: make(map[*ast.Ident]bool),
		entered: make(map[*types.Func]bool), used: make(map[*types.Func]bool), opaque: make(map[*function][]*ast.BlockStmt),
	}
	for _, file := range f.pass.Files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			if _, isDecl := node.(ast.Decl); isDecl && ssaindex.Of(f.pass).IsIdle(node.Pos()) {
				return false
			}
			h.visit(node, stack, pins)
			return true
		})
	}
	for _, loop := range slices.Concat(f.loops, h.imported) {
		h.place(loop, use{loop.owner, loop.Node}, make(map[*function]bool))
	}
	f.loops = append(f.loops, slices.DeleteFunc(h.imported, func(loop *Loop) bool { return !loop.RefusesSignal() })...)
}

func (h *hosting) visit(node ast.Node, stack []ast.Node, pins pins) {
	switch node := node.(type) {
	case *ast.CallExpr:
		if in := h.functionAt(stack); in != nil {
			h.visitCall(node, in, stack[len(stack)-1], pins)
		}
	case *ast.RangeStmt:
		if _, isFunc := h.info.TypeOf(node.X).Underlying().(*types.Signature); isFunc && h.inlinedIterator(node.X) == nil {
			in := h.functionAt(stack)
			h.opaque[in] = append(h.opaque[in], node.Body)
		}
	case *ast.SelectorExpr:
		// A method value is a wrapper, into which the method is inlined.
		selection := h.info.Selections[node]
		if call, ok := stack[len(stack)-1].(*ast.CallExpr); selection != nil && selection.Kind() == types.MethodVal && (!ok || call.Fun != node) {
			h.absorbed[node.Sel] = true
		}
	case *ast.Ident:
		if fn, ok := h.info.Uses[node].(*types.Func); ok {
			h.used[fn.Origin()] = true
			h.entered[fn.Origin()] = h.entered[fn.Origin()] || !h.absorbed[node]
		}
	}
}

func (h *hosting) functionAt(stack []ast.Node) *function {
	for _, node := range slices.Backward(stack) {
		if fn := h.functions[node]; fn != nil {
			return fn
		}
	}
	return nil
}

func (h *hosting) visitCall(call *ast.CallExpr, in *function, parent ast.Node, pins pins) {
	fn := typeutil.StaticCallee(h.info, call)
	inlined := h.compiler.Inlined(in.syntax, call)
	if fn != nil && (inlined != preempt.No || isWrapped(call, fn, parent)) {
		h.absorbed[funcName(call.Fun)] = true
	}
	if inlined == preempt.Yes {
		for _, t := range h.reached(call) {
			callee := h.syntaxOfTarget(t)
			h.inlinedAt[callee] = append(h.inlinedAt[callee], use{in, call})
		}
	}
	if fn == nil || inlined != preempt.Yes && pins[call] == nil {
		return
	}
	if ending := h.Spins(fn); ending != EndsItself {
		name := types.ExprString(call.Fun)
		loop := &Loop{Node: call, owner: in, Unchecked: true, Tight: &Spin{
			Ending: ending, Notes: []Note{{call, name + " holds a loop with no preemption point, and is inlined here"}},
		}}
		loop.Pin = pins.of(loop)
		h.imported = append(h.imported, loop)
	}
}

// isWrapped reports whether call is that of a go or defer statement for which
// the compiler makes a closure.
func isWrapped(call *ast.CallExpr, fn *types.Func, parent ast.Node) bool {
	signature := fn.Origin().Signature()
	needsClosure := len(call.Args) > 0 || signature.Recv() != nil || signature.Results().Len() > 0 || signature.TypeParams().Len() > 0
	switch parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return needsClosure
	}
	return false
}

// place adds the nosplit functions into which the code at a use is compiled.
func (h *hosting) place(loop *Loop, at use, seen map[*function]bool) {
	if seen[at.in] || slices.ContainsFunc(h.opaque[at.in], func(body *ast.BlockStmt) bool {
		return body.Pos() <= at.node.Pos() && at.node.End() <= body.End()
	}) {
		return
	}
	seen[at.in] = true
	if decl, ok := at.in.syntax.(*ast.FuncDecl); ok {
		fn := h.info.Defs[decl.Name].(*types.Func)
		if compiled := h.compiler.Func(fn); compiled.Nosplit {
			certain := compiled.Inlinable == preempt.No || h.entered[fn] || h.enteredByInterface(fn)
			if certain || flow.Of(h.pass, fn.Pos()).Importable(fn) || !h.used[fn] && len(h.invocations(fn)) == 0 {
				loop.UnlessInlined = !certain && (len(loop.Hosts) == 0 || loop.UnlessInlined)
				loop.Hosts = append(loop.Hosts, decl)
			}
		}
	}
	for _, caller := range h.inlinedAt[at.in.syntax] {
		h.place(loop, caller, seen)
	}
}

// enteredByInterface reports whether an interface call can reach a method
// itself. For a value receiver it reaches a wrapper.
func (h *hosting) enteredByInterface(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	if recv == nil {
		return false
	}
	_, byPointer := types.Unalias(recv.Type()).(*types.Pointer)
	return byPointer && slices.ContainsFunc(h.invocations(fn), func(call flow.Call) bool {
		targets, open := flow.Of(h.pass, fn.Pos()).Callees(call.Instr.Common())
		return open || slices.ContainsFunc(targets, func(t flow.Target) bool { return t.Func == fn && !t.Wrapped })
	})
}

// invocations returns the calls through interfaces that can reach fn.
func (h *hosting) invocations(fn *types.Func) []flow.Call {
	index := flow.Of(h.pass, fn.Pos())
	calls, _ := index.Callers(index.Program.Func(fn))
	return slices.DeleteFunc(slices.Clone(calls), func(call flow.Call) bool { return !call.Instr.Common().IsInvoke() })
}
