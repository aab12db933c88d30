package reach

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// stub returns a function literal that returns zero values.
// It yields, in case a loop does call it by another name.
func (w *writer) stub(t *types.Signature) string {
	return fmt.Sprintf("%s { %s.Gosched(); return }", w.typeText(unnamed(t)), w.std("runtime"))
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

// stubType declares a type that implements an interface by doing nothing, and returns its name.
// The name has the site's line in it, since the tests of several findings may be committed in one package.
func (w *writer) stubType(t types.Type) string {
	text := w.typeText(t)
	if w.stubNames[text] == "" {
		w.stubNames[text] = fmt.Sprintf("stub%dAtLine%d", len(w.stubNames), w.siteLine)
	}
	name := w.stubNames[text]
	var methods strings.Builder
	for method := range t.Underlying().(*types.Interface).Methods() {
		signature := method.Signature()
		if !w.visible(method) || !w.nameable(signature) {
			continue
		}
		results := ""
		if signature.Results().Len() == 1 && types.Identical(signature.Results().At(0).Type(), t) {
			results = name + "{}" // as in log.With(...).Info(...)
		}
		fmt.Fprintf(&methods, "func (%s) %s%s { return %s }\n", name, method.Name(), strings.TrimPrefix(w.typeText(unnamed(signature)), "func"), results)
	}
	// The embedded interface has the methods that cannot be written here. Its name may be one of theirs, hence the alias.
	declaration := fmt.Sprintf("type %[1]sBase = %[2]s\n\ntype %[1]s struct{ %[1]sBase }\n\n%[3]s", name, text, &methods)
	if !slices.Contains(w.stubs, declaration) {
		w.stubs = append(w.stubs, declaration)
	}
	return name
}
