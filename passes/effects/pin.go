package effects

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/knowledge"
)

// findPins finds the package's names for procPin and procUnpin, and the
// functions that call one of them but not the other.
func (r *Result) findPins() {
	for _, file := range r.pass.Files {
		// go:linkname is allowed only where unsafe is imported.
		if !slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"unsafe"` }) {
			continue
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if rest, ok := strings.CutPrefix(comment.Text, "//go:linkname "); ok {
					if names := strings.Fields(rest); len(names) > 1 {
						r.notePin(names[0], names[1])
					}
				}
			}
		}
	}
	// The runtime defines these two for the packages that declare them.
	for _, name := range [...]string{"runtime_procPin", "runtime_procUnpin"} {
		r.notePin(name, r.pass.Pkg.Path()+"."+name)
	}
	if len(r.pins) == 0 {
		return
	}
	balances := make(map[*types.Func]int)
	for _, fn := range slices.SortedFunc(maps.Keys(r.decls), func(a, b *types.Func) int { return strings.Compare(a.FullName(), b.FullName()) }) {
		if pin := r.balance(fn, balances); pin != 0 {
			r.pins[fn] = pin
		}
	}
}

// balance returns +1 if fn pins and never unpins, and -1 for the reverse.
func (r *Result) balance(fn *types.Func, known map[*types.Func]int) int {
	decl := r.decls[fn]
	if decl == nil {
		return r.pins[fn]
	}
	if pin, ok := known[fn]; ok {
		return pin
	}
	known[fn] = 0
	least, greatest := 0, 0
	for _, callee := range staticCallees(r.pass.TypesInfo, decl.Body) {
		pin := r.balance(callee, known)
		least, greatest = min(least, pin), max(greatest, pin)
	}
	known[fn] = least + greatest
	return known[fn]
}

func (r *Result) notePin(local, remote string) {
	if pin := knowledge.PinOf(remote); pin != 0 {
		if fn, ok := r.pass.Pkg.Scope().Lookup(local).(*types.Func); ok {
			r.pins[fn] = pin
		}
	}
}
