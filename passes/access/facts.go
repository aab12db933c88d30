package access

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/place"
)

// A fact lists what a function does to the memory that its operands refer to.
// A function without one is out of sight.
type fact struct {
	Touches []touch
	Refills []refill
}

type touch struct {
	Place place.Portable
	Mode  Mode
	Lock  locking
}

// A locking says what kind of lock may be held.
type locking uint8

const (
	unlocked locking = iota
	otherLock
	ownLock // one that is reached from the same parameter as the place
)

func (*fact) AFact() {}

func (f *fact) String() string {
	var parts []string
	for _, t := range f.Touches {
		parts = append(parts, t.String())
	}
	return strings.Join(parts, "; ")
}

func (t touch) String() string {
	text := fmt.Sprint(t.Place, t.Mode)
	if t.Lock != unlocked {
		text += " locked"
	}
	return text
}

func (m Mode) String() string {
	var words []string
	for bit, name := range strings.Fields("write append atomic opaque unseen contents lazy library callback async sent") {
		if m&(1<<bit) != 0 {
			words = append(words, name)
		}
	}
	return cmp.Or(strings.Join(words, "+"), "read")
}

func (r *Result) export(fn *ssa.Function) {
	f := fact{Refills: r.refills(fn)}
	if len(f.Refills) == 0 && !slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return place.IsShareable(p.Type()) }) {
		return
	}
	for _, access := range r.summaries.Of(fn) {
		// Deeper memory is seldom the caller's own, and would tie the fact to every edit.
		if classOf(access, fn) == given {
			portable, _ := r.Export(access.Place, fn)
			t := touch{Place: portable, Mode: access.Mode}
			if access.HoldsOwnLock() {
				t.Lock = ownLock
			} else if len(access.Locks) > 0 {
				t.Lock = otherLock
			}
			f.Touches = append(f.Touches, t)
		}
	}
	slices.SortFunc(f.Touches, func(a, b touch) int {
		return cmp.Or(cmp.Compare(a.Place.Index, b.Place.Index), cmp.Compare(a.Place.Path, b.Place.Path), cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Lock, b.Lock))
	})
	f.Touches = slices.Compact(f.Touches)
	r.pass.ExportObjectFact(fn.Object(), &f)
}

// An imported is a fact in the form of a summary.
type imported struct {
	accesses []Access
	refills  []refill
}

// A hiddenParameter is the root of the places in an imported summary. It is never used as a value.
type hiddenParameter struct {
	ssa.Value
	index int
}

// imported returns nil if there is no fact for fn, which may be nil.
func (r *Result) imported(fn *types.Func) *imported {
	if fn == nil || fn.Pkg() == nil || fn.Pkg() == r.pass.Pkg {
		return nil
	}
	known, ok := r.imports[fn]
	var f fact
	if !ok && r.pass.ImportObjectFact(fn, &f) {
		known = &imported{refills: f.Refills}
		for _, t := range f.Touches {
			root := &hiddenParameter{index: t.Place.Index}
			access := Access{Place: Place{Root: root, Path: t.Place.Steps()}, Mode: t.Mode}
			if t.Lock == ownLock {
				access.Locks = []Place{{Root: root}}
			} else if t.Lock == otherLock {
				access.Locks = []Place{{}}
			}
			known.accesses = append(known.accesses, access)
		}
	}
	r.imports[fn] = known
	return known
}
