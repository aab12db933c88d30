// Package place names memory by access paths, and tells when two names must
// alias.
//
// A [Place] is an SSA value and a path of fields, elements and dereferences:
//
//	&s.mu        s.0
//	s.conn.buf   s.1^.2^
//	buf[:4]      buf[0:4]
//
// The answers are must-alias: places that overlap have memory in common, as long
// as no reference on the way is reassigned in between. Places that do not
// overlap may still alias. A value that cannot be followed is its own root.
package place

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Place is a region of memory: what Root refers to, narrowed by Path. Each
// time that Root is computed, it names a new place. The zero Place is no memory
// that can be named.
type Place struct {
	Root ssa.Value
	Path []Step

	// Via is the last read of a reference on the way here, if any.
	// It is not part of the place's identity.
	Via ssa.Instruction
}

// A Kind is a kind of step.
type Kind uint8

const (
	Field  Kind = iota // field Lo
	Window             // the elements from Lo to Hi, as a slice
	Index              // one of the elements from Lo to Hi, or each in turn
	Follow             // what the pointer, slice or map that is stored here refers to
)

// Bounds that are not constant.
const (
	Unknown = -1
	End     = -2 // as Hi: the end of the array
)

// A library type has two made-up fields: the memory that it lends, and the rest.
const (
	lentField  = -1
	stateField = -2
)

// State is the step to the part of a library object that it does not lend.
func State() Step { return Step{Kind: Field, Lo: stateField} }

// maxDepth bounds the references that a path follows, as in n.next.next.
const maxDepth = 6

// A Step narrows a place, or leaves it through a reference.
type Step struct {
	Kind   Kind
	Lo, Hi int64

	// Counter is the loop variable by which an Index step visits each element.
	Counter *ssa.Phi
}

func (s Step) isElements() bool { return s.Kind == Window || s.Kind == Index }
func (s Step) isWhole() bool    { return s.Lo == 0 && s.Hi == End }

// meets reports whether two steps from one place are known to have memory in
// common. An unknown upper bound is taken to be far enough, as in buf[:n].
func (s Step) meets(t Step) bool {
	switch {
	case !s.isElements() || !t.isElements():
		return s.Kind == t.Kind && s.Lo == t.Lo
	case s.Lo == Unknown || t.Lo == Unknown:
		return s.isWhole() || t.isWhole()
	}
	first := max(s.Lo, t.Lo)
	return (s.Hi < 0 || first < s.Hi) && (t.Hi < 0 || first < t.Hi)
}

// within restates s, which counts from the start of a window, for its array.
func (s Step) within(window Step) Step {
	shift := func(bound int64) int64 {
		if bound == Unknown || window.Lo == Unknown {
			return Unknown
		}
		return bound + window.Lo
	}
	s.Lo = shift(s.Lo)
	if s.Hi == End {
		s.Hi = window.Hi
	} else {
		s.Hi = shift(s.Hi)
	}
	return s
}

// IsValid reports whether p names memory.
func (p Place) IsValid() bool { return p.Root != nil }

// Then returns the place that steps lead to from p.
func (p Place) Then(steps ...Step) Place {
	if !p.IsValid() || len(steps) == 0 {
		return p
	}
	if len(p.Path) == 0 && !slices.ContainsFunc(steps[:len(steps)-1], func(s Step) bool { return s.Kind == Window }) {
		p.Path = slices.Clip(steps) // paths never change, so they can be shared
		return p
	}
	path := append(make([]Step, 0, len(p.Path)+len(steps)), p.Path...)
	for _, step := range steps {
		if last := len(path) - 1; last >= 0 && path[last].Kind == Window && step.isElements() {
			path[last] = step.within(path[last])
		} else {
			path = append(path, step)
		}
	}
	p.Path = path
	return p
}

// Prefix returns the place after the first n steps.
func (p Place) Prefix(n int) Place {
	p.Path = p.Path[:n:n]
	return p
}

// Array splits the place of a slice into its array and its window.
func (p Place) Array() (Place, Step) {
	if last := len(p.Path) - 1; last >= 0 && p.Path[last].Kind == Window {
		return p.Prefix(last), p.Path[last]
	}
	return p, Step{Kind: Window, Hi: End}
}

// Object returns the allocation that p is a part of.
func (p Place) Object() Place {
	n := len(p.Path)
	for n > 0 && p.Path[n-1].Kind != Follow {
		n--
	}
	return p.Prefix(n)
}

// IsDirect reports whether p lies in what its root refers to.
func (p Place) IsDirect() bool { return !follows(p.Path) }

// Depth returns the number of references that p follows from its root.
func (p Place) Depth() (depth int) {
	for _, step := range p.Path {
		if step.Kind == Follow {
			depth++
		}
	}
	return depth
}

// Type returns the type of the memory at p, or nil if it is not known. The
// memory behind an interface, a slice or a map has the type of that reference.
func (p Place) Type() types.Type {
	if !p.IsValid() {
		return nil
	}
	t := pointee(p.Root.Type())
	for _, step := range p.Path {
		switch under := t.Underlying().(type) {
		case *types.Struct:
			if step.Kind != Field || step.Lo < 0 || int(step.Lo) >= under.NumFields() {
				return nil
			}
			t = under.Field(int(step.Lo)).Type()
		case interface{ Elem() types.Type }:
			if step.Kind == Index {
				t = under.Elem()
			} else if step.Kind == Follow {
				t = pointee(t)
			}
		default:
			if step.Kind != Follow {
				return nil
			}
		}
	}
	return t
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// IsLent reports whether p is memory that a library value lent out.
func (p Place) IsLent() bool { return slices.Contains(p.Path, Step{Kind: Field, Lo: lentField}) }

// Equal reports whether p and q are the same place.
func (p Place) Equal(q Place) bool { return p.Root == q.Root && slices.Equal(p.Path, q.Path) }

// Overlaps reports whether p and q are known to have memory in common.
func (p Place) Overlaps(q Place) bool {
	n := min(len(p.Path), len(q.Path))
	return p.agrees(q, n) && !follows(p.Path[n:]) && !follows(q.Path[n:])
}

// Redirects reports whether a write to p changes a reference on the way to q.
func (p Place) Redirects(q Place) bool {
	n := len(p.Path)
	return n < len(q.Path) && p.agrees(q, n) && follows(q.Path[n:])
}

func (p Place) agrees(q Place, n int) bool {
	return p.IsValid() && p.Root == q.Root && slices.EqualFunc(p.Path[:n], q.Path[:n], Step.meets)
}

func follows(path []Step) bool { return slices.Contains(path, Step{Kind: Follow}) }

// A Key is a comparable form of a place.
type Key struct {
	root ssa.Value
	path uint64 // a hash
}

// Key returns a value that is equal for equal places.
func (p Place) Key() Key {
	const prime = 0x9e3779b97f4a7c15
	var hash uint64
	for _, step := range p.Path {
		for _, word := range [...]uint64{uint64(step.Kind) + 1, uint64(step.Lo), uint64(step.Hi)} {
			hash = (hash ^ word) * prime
			hash ^= hash >> 29
		}
	}
	return Key{p.Root, hash}
}

// IsUnique reports whether no other place can stand for the same memory, so
// that two unique places which do not overlap are known not to alias.
func (p Place) IsUnique() bool {
	switch p.Root.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.MakeChan, *hiddenGlobal:
		return p.IsDirect() && !slices.ContainsFunc(p.Path, Step.isElements)
	}
	return false
}

// MayAlias reports whether p and q are not known to be apart.
func (p Place) MayAlias(q Place) bool { return p.Overlaps(q) || !p.IsUnique() || !q.IsUnique() }

// String is for tests and dumps.
func (p Place) String() string {
	if !p.IsValid() {
		return "?"
	}
	return p.Root.Name() + pathString(p.Path)
}

func pathString(path []Step) string {
	var b strings.Builder
	for _, step := range path {
		switch step.Kind {
		case Field:
			fmt.Fprintf(&b, ".%d", step.Lo)
		case Window:
			fmt.Fprintf(&b, "[%s:%s]", boundString(step.Lo), boundString(step.Hi))
		case Index:
			fmt.Fprintf(&b, "[%s..%s]", boundString(step.Lo), boundString(step.Hi))
		case Follow:
			b.WriteByte('^')
		}
	}
	return b.String()
}

func boundString(bound int64) string {
	switch bound {
	case Unknown:
		return "?"
	case End:
		return ""
	}
	return fmt.Sprint(bound)
}
