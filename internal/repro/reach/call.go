package reach

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/passes/knowledge"
)

// entry writes the call, and reports whether it could.
func (w *writer) entry() (lab.Entry, bool) {
	function, signature, ok := w.function()
	if !ok {
		return lab.Entry{}, false
	}
	for _, v := range w.target.used.vars {
		if v.Kind() == types.PackageVar && v.Pkg() == w.source.Pkg.Types && v != w.target.object {
			w.fill(place{expr: v.Name(), t: v.Type(), slot: v, built: true})
		}
	}
	var histories map[*types.Var][]*types.Func
	if w.state.used {
		histories = w.expectHistory(signature)
	}
	arguments, outer := w.arguments(signature, 0), signature
	w.writeHistory(signature, histories)
	if !w.opts.Inline && w.opts.Hold != nil && w.target.variable == nil {
		call := w.local("call")
		w.line("%s := %s", call, function)
		w.line("_ = &%s // keeps the compiler from inlining it here", call)
		function = call
	}
	call := fmt.Sprintf("%s(%s)", function, arguments)

	// A closure that the function returns may be the one that holds the site.
	if results := signature.Results(); w.closure && results.Len() > 0 {
		if inner, ok := results.At(0).Type().Underlying().(*types.Signature); ok {
			result := w.local("result")
			w.line("%s%s := %s", result, strings.Repeat(", _", results.Len()-1), call)
			call, signature = fmt.Sprintf("%s(%s)", result, w.arguments(inner, 0)), inner
		}
	}
	if owner, method := w.closer(signature); method != nil {
		w.callAndClose(call, signature, arguments, owner, method)
	} else if w.state.Contended {
		w.callContended(call)
	} else if w.opts.Keep {
		w.callAndKeep(call, signature, arguments)
	} else if w.state.used && w.opts.Again && signature == outer {
		w.line("%s", call)
		w.callWithOtherKeys(function, signature, strings.FieldsFunc(arguments, func(r rune) bool { return r == ',' || r == ' ' }))
	} else if w.opts.Twice {
		w.line("%s\n%[1]s", call)
	} else if w.state.repeat {
		w.line("for %[1]s := 0; %[1]s < %d; %[1]s++ {\n%[3]s\n}", w.local("i"), repeats, call)
		w.notes = append(w.notes, "called again and again")
	} else {
		w.line("%s", call)
	}
	w.vouchCall()
	description := w.target.name
	if arguments != "" {
		description += " with generated arguments"
	}
	return lab.Entry{
		Description: strings.Join(append([]string{description}, w.notes...), ", "),
		Fallback:    w.state.fallback,
		MadeUp:      strings.Join(w.madeUp, ", "),
		Stubs:       w.stubs,
		Closes:      w.closes,
		Body:        strings.TrimSpace(w.body.String()),
		Imports:     w.needed,
	}, !w.failed
}

// callAndKeep writes a call during and after which its operands stay reachable, so that waiting
// on one of them is no leak. Only the receiver of a method that ends its use is let go.
func (w *writer) callAndKeep(call string, signature *types.Signature, arguments string) {
	keep := func(names []string) {
		if len(names) > 0 {
			w.line("%[1]s.AfterFunc(%[1]s.Hour, func() { %s.KeepAlive([]interface{}{&%s}) })", w.std("time"), w.std("runtime"), strings.Join(names, ", &"))
		}
	}
	operands := strings.FieldsFunc(arguments, func(r rune) bool { return r == ',' || r == ' ' || r == '.' })
	if _, method, ok := strings.Cut(w.target.name, "."); ok && len(operands) > 0 && slices.Contains([]string{"close", "stop", "shutdown"}, strings.ToLower(method)) {
		operands = operands[1:]
	}
	var results []string
	for range signature.Results().Len() {
		results = append(results, w.local("result"))
	}
	if results != nil {
		call = strings.Join(results, ", ") + " := " + call
	}
	keep(operands)
	w.line("%s", call)
	keep(results)
}

// function returns an expression for the callee and its type, in which a receiver is the first parameter.
func (w *writer) function() (string, *types.Signature, bool) {
	fn, ok := w.target.object.(*types.Func)
	if !ok {
		return w.target.object.Name() + w.target.path, w.target.variable, true
	}
	signature := fn.Signature()
	if signature.Recv() == nil {
		if signature.TypeParams().Len() == 0 {
			return fn.Name(), signature, true
		}
		instance, arguments := w.instantiate(signature, signature.TypeParams())
		if instance == nil {
			return "", nil, false
		}
		return fn.Name() + w.typeArguments(arguments), instance.(*types.Signature), true
	}

	named := namedBase(signature.Recv().Type()).Origin()
	var receiver types.Type = named
	if named.TypeParams().Len() > 0 {
		if receiver, _ = w.instantiate(named, named.TypeParams()); receiver == nil {
			return "", nil, false
		}
	}
	if _, byPointer := signature.Recv().Type().(*types.Pointer); byPointer {
		receiver = types.NewPointer(receiver)
	}
	method, _, _ := types.LookupFieldOrMethod(receiver, false, fn.Pkg(), fn.Name())
	instance := method.(*types.Func).Signature()
	first := types.NewParam(0, fn.Pkg(), signature.Recv().Name(), receiver)
	w.aliases[first] = signature.Recv()
	parameters := types.NewTuple(append([]*types.Var{first}, slices.Collect(instance.Params().Variables())...)...)
	return fmt.Sprintf("(%s).%s", w.typeText(receiver), fn.Name()), types.NewSignatureType(nil, nil, nil, parameters, instance.Results(), instance.Variadic()), true
}

// closer returns the method that ends the use of a call's first result, or else of its receiver.
func (w *writer) closer(signature *types.Signature) (owner *types.Var, method *types.Func) {
	if !w.opts.Close && !w.state.closed {
		return nil, nil
	}
	var owners []*types.Var
	if signature.Results().Len() > 0 {
		owners = append(owners, signature.Results().At(0))
	}
	if fn, ok := w.target.object.(*types.Func); ok && fn.Signature().Recv() != nil && signature.Params().Len() > 0 && w.aliases[signature.Params().At(0)] != nil {
		owners = append(owners, signature.Params().At(0))
	}
	for _, owner := range owners {
		for _, name := range knowledge.ClosingMethods() {
			found, _, _ := types.LookupFieldOrMethod(owner.Type(), true, nil, name)
			if method, ok := found.(*types.Func); ok && method != w.target.object {
				return owner, method
			}
		}
	}
	return nil, nil
}

// callAndClose gives the goroutines a moment in between, which orders nothing.
func (w *writer) callAndClose(call string, signature *types.Signature, arguments string, owner *types.Var, method *types.Func) {
	name, _, _ := strings.Cut(arguments, ",")
	if results := signature.Results(); results.Len() > 0 && owner == results.At(0) {
		name = w.local("result")
		call = name + strings.Repeat(", _", results.Len()-1) + " := " + call
	} else if w.state.closed && w.mayNotReturn(w.bodies[w.target.object]) {
		call = "go " + call
	}
	w.line("%s\n%[2]s.Sleep(10 * %[2]s.Millisecond)", call, w.std("time"))
	if !types.IsInterface(owner.Type()) && deref(owner.Type()) == owner.Type() {
		w.line("%s.%s(%s)", name, method.Name(), w.arguments(method.Signature(), 1))
	} else {
		w.line("if %s != nil {\n%[1]s.%s(%s)\n}", name, method.Name(), w.arguments(method.Signature(), 1))
	}
	w.notes, w.closes = append(w.notes, "then "+method.Name()), true
}

// callContended makes a call again and again beside a writer, who is left parked if the mutex is stuck.
func (w *writer) callContended(call string) {
	if w.opts.Mutex == nil {
		w.failed = true
		return
	}
	mutex := w.source.Text(w.opts.Mutex)
	for n := range ast.Preorder(w.opts.Mutex) {
		if root, ok := n.(*ast.Ident); ok {
			v, _ := w.source.Pkg.TypesInfo.Uses[root].(*types.Var)
			if name, ok := w.declared[v]; ok {
				mutex = name + strings.TrimPrefix(mutex, root.Name)
			} else if v == nil || v.Kind() != types.PackageVar {
				w.failed = true
			}
			break
		}
	}
	end, clock := w.local("end"), w.std("time")
	w.line("%s := %[2]s.Now().Add(%[2]s.Second / 10)", end, clock)
	w.line("go func() {\nfor %s.Now().Before(%s) {\n%s.Lock()\n%[3]s.Unlock()\n}\n}()", clock, end, mutex)
	w.line("for %s.Now().Before(%s) {\n%s\n}\n%s.Lock()\n%[4]s.Unlock()", clock, end, call, mutex)
}
