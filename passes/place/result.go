package place

import (
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpplace",
	Doc:        "name memory by must-alias access paths",
	ResultType: reflect.TypeFor[*Result](),
	Run:        func(*analysis.Pass) (any, error) { return New(), nil },
}

// A Result resolves values on demand. It is safe for concurrent use, and no
// answer depends on the questions before it.
type Result struct {
	mu        sync.Mutex
	places    map[ssa.Value]Place
	variables map[*ssa.Alloc]*variable
	globals   map[string]*hiddenGlobal

	// A value can depend on itself through a variable, as in n = n.next. What
	// is derived from such a cycle depends on where it was entered, so it is
	// kept only until the question is answered.
	provisional map[ssa.Value]Place
	cyclic      bool
}

// New returns a result that knows nothing yet.
func New() *Result {
	return &Result{
		places:      map[ssa.Value]Place{},
		variables:   map[*ssa.Alloc]*variable{},
		globals:     map[string]*hiddenGlobal{},
		provisional: map[ssa.Value]Place{},
	}
}

// enter begins a question, and returns the function that ends it.
func (r *Result) enter() (leave func()) {
	r.mu.Lock()
	return func() {
		if len(r.provisional) > 0 {
			clear(r.provisional)
		}
		r.cyclic = false
		r.mu.Unlock()
	}
}

// Of returns the place that a pointer, slice, map, channel or func value refers
// to. For a struct or an array value it is the place that the value was copied
// from, which leads on to the references inside it.
func (r *Result) Of(v ssa.Value) Place {
	defer r.enter()()
	return r.of(v)
}

func (r *Result) of(v ssa.Value) Place {
	switch v.(type) {
	case *ssa.Alloc, *ssa.Parameter, *ssa.Global, *ssa.Function, *ssa.MakeClosure:
		return Place{Root: v}
	}
	if place, ok := r.places[v]; ok {
		return place
	}
	if place, ok := r.provisional[v]; ok {
		r.cyclic = true
		return place
	}
	outer := r.cyclic
	r.provisional[v], r.cyclic = Place{Root: v}, false
	place := r.resolve(v)
	if r.cyclic {
		r.provisional[v] = place
	} else {
		delete(r.provisional, v)
		r.places[v] = place
	}
	r.cyclic = r.cyclic || outer
	return place
}
