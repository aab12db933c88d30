package access

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/place"
	"golang.org/x/tools/go/ssa"
)

// touches is the fact that lists what a function does to the memory that its
// operands refer to. A function without it is opaque.
type touches struct{ List []touch }

type touch struct {
	Operand int
	Path    []factStep
	Mode    Mode
	Locked  bool
}

type factStep struct {
	Kind   Kind
	Lo, Hi int64
}

func (*touches) AFact() {}

func (f *touches) String() string {
	var parts []string
	for _, t := range f.List {
		parts = append(parts, t.String())
	}
	return strings.Join(parts, "; ")
}

var modeNames = []string{"write", "append", "atomic", "opaque", "contents", "lazy", "library", "callback", "async"}

func (t touch) String() string {
	text := fmt.Sprintf("%d%v", t.Operand, t.Path)
	for bit, name := range modeNames {
		if t.Mode&(1<<bit) != 0 {
			text += " " + name
		}
	}
	if t.Locked {
		text += " locked"
	}
	return text
}

func (t touch) steps() []Step {
	steps := make([]Step, len(t.Path))
	for i, step := range t.Path {
		steps[i] = Step{Kind: step.Kind, Lo: step.Lo, Hi: step.Hi}
	}
	return steps
}

// maxFact is the number of entries from which a function is left opaque.
const maxFact = 24

func (r *Result) export(fn *ssa.Function) {
	obj, ok := fn.Object().(*types.Func)
	if !ok || !obj.Exported() || !slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return place.IsShareable(p.Type()) }) {
		return
	}
	if strings.HasSuffix(r.pass.Fset.File(fn.Pos()).Name(), "_test.go") {
		return
	}
	var fact touches
	for _, access := range r.summary(fn) {
		// Deeper memory is seldom the caller's own, and would tie the fact to every edit.
		param, ok := access.Place.Root.(*ssa.Parameter)
		if !ok || !access.Place.IsDirect() && !(access.Is(Contents) && isOneStepAway(access.Place)) {
			continue
		}
		t := touch{Operand: slices.Index(fn.Params, param), Mode: access.Mode, Locked: len(access.Locks) > 0}
		for _, step := range access.Place.Path {
			t.Path = append(t.Path, factStep{step.Kind, step.Lo, step.Hi})
		}
		fact.List = append(fact.List, t)
	}
	slices.SortFunc(fact.List, compareTouches)
	fact.List = slices.CompactFunc(fact.List, func(a, b touch) bool { return compareTouches(a, b) == 0 })
	if len(fact.List) > 0 && len(fact.List) < maxFact {
		r.pass.ExportObjectFact(obj, &fact)
	}
}

func isOneStepAway(p Place) bool { return p.Prefix(len(p.Object().Path) - 1).IsDirect() }

func compareTouches(a, b touch) int {
	locked := func(t touch) int {
		if t.Locked {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.Operand, b.Operand), slices.CompareFunc(a.Path, b.Path, func(s, t factStep) int {
		return cmp.Or(cmp.Compare(s.Kind, t.Kind), cmp.Compare(s.Lo, t.Lo), cmp.Compare(s.Hi, t.Hi))
	}), cmp.Compare(a.Mode, b.Mode), cmp.Compare(locked(a), locked(b)))
}

// imported restates a fact for the operands of a call.
func (r *Result) imported(fact *touches, operands []Operand) []Access {
	var accesses []Access
	for _, t := range fact.List {
		if t.Operand >= len(operands) {
			continue
		}
		access := Access{Mode: t.Mode, Handed: operands[t.Operand]}
		if t.Locked {
			access.Locks = []Place{{}}
		}
		if isVariadic(access.Handed.Value) && access.Is(Opaque|Library) {
			accesses = append(accesses, r.spread(access, access.Handed)...)
		} else if access.Place = r.through(access.Handed, t.steps()); access.Place.IsValid() {
			accesses = append(accesses, access)
		}
	}
	return accesses
}
