package reach

import (
	"cmp"
	"fmt"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"gmplint.example/gmplint/internal/repro/lab"
)

// A writer produces the statements of one entry.
type writer struct {
	*generator
	target callee
	state  state

	body   *strings.Builder
	notes  []string     // the settings that took effect
	madeUp []string     // see invent
	owner  types.Object // the function whose arguments are being written
	needs
	stubDepth int                    // how many stubs the statements are for the results of
	required  map[*types.Var]setting // by the constructor whose arguments are being written

	locals       map[string]bool
	declared     map[*types.Var]string     // the variable that stands for a parameter
	constructing int                       // how many constructors the statements are for the arguments of
	aliases      map[*types.Var]*types.Var // the declared variable that a made-up parameter stands for
	filling      map[*types.TypeName]int   // how many values of each type are under way
	holders      []place                   // the valid pointers whose targets are being filled, outermost first
	round        int                       // of a repeated call, which gets other keys
	closes       bool
	failed       bool
}

// needs are what some statements need beside them.
type needs struct {
	stubs  []string
	needed []lab.Import
}

func (n *needs) include(other needs) {
	n.stubs, n.needed = union(n.stubs, other.stubs), union(n.needed, other.needed)
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (g *generator) newWriter(target callee, st state) *writer {
	return &writer{generator: g, target: target, owner: target.object, state: st, body: new(strings.Builder), locals: map[string]bool{"t": true}, declared: map[*types.Var]string{}, aliases: map[*types.Var]*types.Var{}, filling: map[*types.TypeName]int{}}
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w.body, format+"\n", args...) }

// capture returns what body writes, and leaves it unwritten.
func (w *writer) capture(body func()) string {
	outer := w.body
	w.body = new(strings.Builder)
	defer func() { w.body = outer }()
	body()
	return w.body.String()
}

// block writes what body writes between an opening line and a brace, or nothing if body writes nothing.
func (w *writer) block(body func(), format string, args ...any) {
	if inside := w.capture(body); inside != "" {
		w.line("%s {\n%s}", fmt.Sprintf(format, args...), inside)
	}
}

// declare makes a place a new variable with a usable value, and returns its name, which is like p.expr.
func (w *writer) declare(p place) string {
	p.expr, p.built = w.local(p.expr), false
	text := "\n" + w.capture(func() { w.fill(p) })
	before, after, assigned := strings.Cut(text, "\n"+p.expr+" = ")
	switch _, isPointer := p.t.(*types.Pointer); {
	case !assigned || strings.Contains(before, "\n"+p.expr+", ") || strings.Count(before, "{") != strings.Count(before, "}"):
		text = fmt.Sprintf("var %s %s%s", p.expr, w.typeText(p.t), text)
	case isPointer && !strings.HasPrefix(after, "nil\n"):
		text = fmt.Sprintf("%s\n%s := %s", before, p.expr, after)
	default:
		text = fmt.Sprintf("%s\nvar %s %s = %s", before, p.expr, w.typeText(p.t), after)
	}
	w.line("%s", strings.TrimSpace(text))
	return p.expr
}

// unused returns a variant of a name that is not taken.
func (g *generator) unused(name string, taken func(string) bool) string {
	for n, variant := 2, name; ; n++ {
		if g.source.Pkg.Types.Scope().Lookup(variant) == nil && types.Universe.Lookup(variant) == nil && !taken(variant) {
			return variant
		}
		variant = name + strconv.Itoa(n)
	}
}

// harnessImports are the packages that generated values may need, beyond the user's.
var harnessImports = []string{"bytes", "context", "errors", "http", "httptest", "io", "log", "net", "os", "runtime", "slog", "strings", "sync", "testing", "time", "unsafe"}

// local reserves the name of a variable that hides nothing.
func (w *writer) local(name string) string {
	if name == "" || name == "_" {
		name = "arg"
	}
	name = w.unused(name, func(name string) bool {
		return w.locals[name] || slices.Contains(harnessImports, name) ||
			slices.ContainsFunc(w.source.Pkg.Types.Imports(), func(p *types.Package) bool { return p.Name() == name })
	})
	w.locals[name] = true
	return name
}

// use imports a package and returns its name.
func (w *writer) use(importPath, name string) string {
	if w.imports[importPath] == "" {
		w.imports[importPath] = w.unused(name, func(name string) bool {
			for _, other := range w.imports {
				if other == name {
					return true
				}
			}
			return w.locals[name]
		})
	}
	needed := lab.Import{Name: w.imports[importPath], Path: importPath}
	w.include(needs{needed: []lab.Import{needed}})
	return needed.Name
}

func (w *writer) std(importPath string) string { return w.use(importPath, path.Base(importPath)) }

// typeText imports what the text needs, so the text must be written.
func (w *writer) typeText(t types.Type) string {
	w.failed = w.failed || !w.nameable(t)
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == w.source.Pkg.Types {
			return ""
		}
		return w.use(pkg.Path(), pkg.Name())
	})
}

// arguments declares a variable for each parameter and returns the list of them.
func (w *writer) arguments(signature *types.Signature, depth int) string {
	var list []string
	for parameter := range signature.Params().Variables() {
		if w.source.Tests != lab.NoTests && (isNamed(deref(parameter.Type()), "testing", "T") || isNamed(parameter.Type(), "testing", "TB")) {
			list = append(list, "t")
			continue
		}
		if signature.Variadic() && depth > 0 && len(list) == signature.Params().Len()-1 {
			break // a constructor's options are best left out
		}
		slot := cmp.Or(w.aliases[parameter], parameter)
		list = append(list, w.declare(place{expr: parameter.Name(), t: parameter.Type(), slot: slot, depth: depth, argument: true}))
		w.declared[slot] = list[len(list)-1]
	}
	if signature.Variadic() && depth == 0 {
		list[len(list)-1] += "..."
	}
	return strings.Join(list, ", ")
}
