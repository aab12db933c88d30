package reach

import (
	"fmt"
	"go/types"
	"strings"

	"gmplint.example/gmplint/passes/knowledge"
)

// maxStubDepth stops stubs from returning each other without end.
const maxStubDepth = 3

// everyCall, as the name of the call that fails, stands for those of all stubs.
const everyCall = "*"

// stub returns a function literal that does nothing but return.
// It yields, in case a loop does call it by another name.
func (w *writer) stub(name string, t *types.Signature) string {
	w.noteStubs()
	return fmt.Sprintf("%s {\n%s.Gosched()\n%s\n}", w.typeText(unnamed(t)), w.std("runtime"), w.stubBody(name, t))
}

// rareStub is a stub for a wait to call now and then. In every pass, the real func would decide whether the loop blocks.
func (w *writer) rareStub(name string, t *types.Signature) string {
	calls := w.local("calls")
	w.line("%s := 0", calls)
	return fmt.Sprintf("%s {\nif %s++; %[2]s > %d {\npanic(%q)\n}\n%s\n}", w.typeText(unnamed(t)), calls, plainLength, "the loop depends on "+name, w.stubBody(name, t))
}

func (w *writer) noteStubs() {
	if w.state.Failing == everyCall {
		w.notes = union(w.notes, []string{"callbacks failing"})
	} else if w.state.Slow {
		w.notes = union(w.notes, []string{"callbacks slow"})
	}
}

// unnamed returns a signature whose parameters and results are all called _.
func unnamed(t *types.Signature) *types.Signature {
	blank := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(0, nil, "_", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, blank(t.Params()), blank(t.Results()), t.Variadic())
}

// stubBody returns statements that return usable results, and no error unless the state asks for one.
func (w *writer) stubBody(name string, t *types.Signature) string {
	if w.stubDepth == maxStubDepth {
		return "return"
	}
	inner := w.newWriter(callee{object: w.target.object, used: w.around}, state{Variation: w.state.Variation, stubbed: true})
	if inner.stubDepth = w.stubDepth + 1; w.state.Slow {
		inner.line("%[1]s.Sleep(30 * %[1]s.Millisecond)", inner.std("time"))
	}
	var results []string
	for result := range t.Results().Variables() {
		if (name == w.state.Failing || w.state.Failing == everyCall) && len(results) == t.Results().Len()-1 && knowledge.ReturnsError(t) {
			results = append(results, inner.std("errors")+`.New("it failed")`)
			break
		}
		if w.state.full && result.Type() == types.Typ[types.Bool] {
			results = append(results, "true")
			continue
		}
		results = append(results, inner.declare(place{expr: "result", t: result.Type(), slot: result, depth: w.depth / 2, argument: !isBasic(result.Type())}))
	}
	if inner.failed {
		return "return"
	}
	w.include(inner.needs)
	return inner.body.String() + "return " + strings.Join(results, ", ")
}

// A stubType implements an interface.
type stubType struct {
	name string
	needs
}

// stubType declares a type that implements an interface by doing nothing, and returns its name.
// The name has the site's line in it, since the tests of several findings may be committed in one package.
func (w *writer) stubType(t types.Type) string {
	w.noteStubs()
	text := fmt.Sprint(w.typeText(t), w.state.Variation)
	stub := w.stubTypes[text]
	if stub == nil {
		w.stubCount++
		stub = &stubType{name: fmt.Sprintf("stub%dAtLine%d", w.stubCount, w.siteLine)}
		w.stubTypes[text] = stub
		inner := w.newWriter(w.target, state{Variation: w.state.Variation})
		inner.stubDepth = w.stubDepth
		inner.declareStub(stub.name, t)
		stub.needs = inner.needs
	}
	w.include(stub.needs)
	return stub.name
}

func (w *writer) declareStub(name string, t types.Type) {
	// The embedded interface has the methods that cannot be written here. Its name may be one of theirs, hence the alias.
	w.line("type %[1]sBase = %[2]s\n\ntype %[1]s struct{ %[1]sBase }\n", name, w.typeText(t))
	for method := range t.Underlying().(*types.Interface).Methods() {
		signature := method.Signature()
		if !w.visible(method) || !w.nameable(signature) {
			continue
		}
		body := "return"
		if signature.Results().Len() == 1 && types.Identical(signature.Results().At(0).Type(), t) {
			body = "return " + name + "{}" // as in log.With(...).Info(...)
		} else if w.around.methods[method.Name()] {
			body = w.stubBody(method.Name(), signature)
		}
		if strings.Contains(body, "\n") {
			body = "\n" + body + "\n"
		}
		w.line("func (%s) %s%s { %s }", name, method.Name(), strings.TrimPrefix(w.typeText(unnamed(signature)), "func"), body)
	}
	w.stubs = append(w.stubs, w.body.String())
}
