// Package scc finds the strongly connected components of a graph, and
// summarises its nodes bottom-up, so that neither the depth of a call chain nor
// the order of questions changes a result.
package scc

import "math"

// A Finder runs Tarjan's algorithm on as much of a graph as is asked for.
type Finder[N comparable] struct {
	next  func(N) []N
	found func(component []N)
	index map[N]int // in the stack, or finished
	stack []N
}

const finished = math.MaxInt

// NewFinder returns a finder that calls found once for each component, after
// all those that it leads to. The members come in no fixed order, in a slice
// that found may reorder but not keep. Found may call Visit again.
func NewFinder[N comparable](next func(N) []N, found func(component []N)) *Finder[N] {
	return &Finder[N]{next: next, found: found, index: map[N]int{}}
}

// Visit finds the components that n leads to, and that were not found before.
func (f *Finder[N]) Visit(n N) { f.visit(n) }

// visit returns the lowest index in the stack that n leads to.
func (f *Finder[N]) visit(n N) int {
	if i, seen := f.index[n]; seen {
		return i
	}
	base := len(f.stack)
	f.index[n], f.stack = base, append(f.stack, n)
	low := base
	for _, next := range f.next(n) {
		low = min(low, f.visit(next))
	}
	if low < base {
		return low
	}
	component := f.stack[base:]
	for _, member := range component {
		f.index[member] = finished
	}
	f.found(component)
	f.stack = f.stack[:base]
	return finished
}
