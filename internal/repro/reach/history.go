package reach

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/knowledge"
)

// This file gives an object a history, by calling its own exported methods. That keeps
// invariants which filling its fields cannot: a subscriber that points back to its hub,
// a flag that is set only while a goroutine runs.

const (
	maxEarlierMethods = 3
	laterCalls        = 4 // enough to overflow a container of plainNumber, or to use up a few retries
)

// An earlier is a method that prepares some of the fields that the target uses.
type earlier struct {
	method *types.Func
	weight int
}

// earlierMethods returns the methods of t that prepare the most of what the way to the site depends on.
func (w *writer) earlierMethods(t types.Type) (methods []*types.Func) {
	named := namedBase(t)
	if named == nil || named.Obj().Pkg() != w.source.Pkg.Types {
		return nil
	}
	var found []earlier
	for method := range named.Methods() {
		body := w.bodies[method.Origin()]
		if body == nil || !method.Exported() || method.Origin() == w.target.object || w.stores.underLock[method.Origin()] ||
			slices.Contains(knowledge.ClosingMethods(), method.Name()) || !w.nameable(method.Signature()) || w.mayNotReturn(body) {
			continue
		}
		e := earlier{method: method}
		for _, field := range w.prepared(body) {
			if w.guards.has(field) || w.polled.has(field) {
				e.weight += maxEarlierMethods
			} else if w.target.used.has(field) {
				e.weight++
			}
		}
		if e.weight > 0 {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, func(a, b earlier) int { return cmp.Compare(b.weight, a.weight) })
	for _, e := range found[:min(len(found), maxEarlierMethods)] {
		methods = append(methods, e.method)
	}
	return methods
}

// prepared returns the fields in which a body, or a function that it calls, puts something other than their zero value.
func (g *generator) prepared(body ast.Node) (fields []*types.Var) {
	own := stores{g.stores.info, map[*types.Var]stored{}, map[types.Object]bool{}}
	bodies := append(g.survey().scan(body), body)
	for _, body := range bodies {
		for n := range ast.Preorder(body) {
			own.scan(n)
			if send, ok := n.(*ast.SendStmt); ok {
				own.add(own.slot(send.Chan), nil)
			}
			// s.index.Store(k, v), s.order.PushFront(k)
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
				if method, ok := call.Fun.(*ast.SelectorExpr); ok && slices.ContainsFunc([]string{"Store", "LoadOrStore", "Push", "Put", "Set", "Insert"}, func(verb string) bool { return strings.HasPrefix(method.Sel.Name, verb) }) {
					own.add(own.slot(method.X), nil)
				}
			}
		}
	}
	isSet := func(literal string) bool { return !slices.Contains([]string{"nil", "false", "0", `""`}, literal) }
	for v, put := range own.of {
		if v.IsField() && (put.computed || slices.ContainsFunc(put.constants, isSet)) {
			fields = append(fields, v)
		}
	}
	return fields
}

// mayNotReturn matches a body that serves or waits on its caller's goroutine.
func (g *generator) mayNotReturn(body ast.Node) (waits bool) {
	if body == nil {
		return false
	}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ForStmt:
			waits = waits || n.Cond == nil
		case *ast.UnaryExpr:
			waits = waits || n.Op == token.ARROW
		}
		return !waits
	})
	return waits
}

// expectHistory has the arguments filled for the earlier methods too.
func (w *writer) expectHistory(signature *types.Signature) map[*types.Var][]*types.Func {
	histories := map[*types.Var][]*types.Func{}
	used := w.target.used
	for parameter := range signature.Params().Variables() {
		for _, method := range w.earlierMethods(parameter.Type()) {
			histories[parameter] = append(histories[parameter], method)
			used = used.with(w.survey(w.bodies[method.Origin()]))
		}
	}
	w.target.used = used
	return histories
}

// writeHistory calls each method twice with different keys, but only once if it starts a goroutine or sends.
func (w *writer) writeHistory(signature *types.Signature, histories map[*types.Var][]*types.Func) {
	owner := w.owner
	defer func() { w.owner, w.round = owner, 0 }()
	for parameter := range signature.Params().Variables() {
		object, declared := w.declared[cmp.Or(w.aliases[parameter], parameter)]
		for _, method := range histories[parameter] {
			starts, sends := false, false
			for n := range ast.Preorder(w.bodies[method.Origin()]) {
				switch n.(type) {
				case *ast.GoStmt:
					starts = true
				case *ast.SendStmt:
					sends = true
				}
			}
			if !declared || starts && w.opts.Ordered {
				continue
			}
			w.owner = method
			for w.round = 0; w.round == 0 || w.round < plainNumber && !starts && !sends; w.round++ {
				w.line("%s.%s(%s)", object, method.Name(), w.arguments(method.Signature(), 1))
			}
			w.notes = append(w.notes, "after "+method.Name())
		}
	}
}

// callWithOtherKeys repeats a call on the same objects, with other numbers and strings.
func (w *writer) callWithOtherKeys(function string, signature *types.Signature, arguments []string) {
	for w.round = 1; w.round < laterCalls; w.round++ {
		for i := range arguments {
			if parameter := signature.Params().At(i); w.aliases[parameter] == nil && isBasic(parameter.Type()) {
				arguments[i] = w.declare(place{expr: parameter.Name(), t: parameter.Type(), slot: parameter, argument: true})
			}
		}
		w.line("%s(%s)", function, strings.Join(arguments, ", "))
	}
	w.notes = append(w.notes, "several times")
}

func isBasic(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok
}
