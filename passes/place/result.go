package place

import (
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpplace",
	Doc:        "name memory by must-alias access paths",
	Requires:   []*analysis.Analyzer{ssaindex.Analyzer, contain.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(returns)},
	Run:        run,
}

// A Result resolves values on demand. It is safe for concurrent use, and no
// answer depends on the questions before it.
type Result struct {
	pass *analysis.Pass

	mu        sync.Mutex
	places    map[question]Place
	variables map[*ssa.Alloc]*variable
	globals   map[string]*hiddenGlobal

	// A value can depend on itself, as in n = n.next or by recursion. What is
	// derived from such a cycle depends on where it was entered, so it is kept
	// only until the caller has its answer.
	provisional map[question]Place
	cyclic      bool
}

// A question asks for the place of a value, or of a result of a function.
type question struct {
	of     ssa.Value
	result int // 1 + its index, 0 for the value, or stored
}

// stored marks the question for a value as the one that a variable holds.
const stored = -1

func run(pass *analysis.Pass) (any, error) {
	r := &Result{
		pass:        pass,
		places:      map[question]Place{},
		variables:   map[*ssa.Alloc]*variable{},
		globals:     map[string]*hiddenGlobal{},
		provisional: map[question]Place{},
	}
	for fn := range ssaindex.Exported(pass) {
		contain.Of(pass).Run(fn.Pos(), func() { r.exportReturns(fn) })
	}
	return r, nil
}

// lock begins a call from outside, and unlock ends it.
func (r *Result) lock() { r.mu.Lock() }

func (r *Result) unlock() {
	if len(r.provisional) > 0 {
		clear(r.provisional)
	}
	r.cyclic = false
	r.mu.Unlock()
}

// Of returns the place that a pointer, slice, map, channel or func value refers
// to. For a struct or an array value it is the place that the value was copied
// from, which leads on to the references inside it.
func (r *Result) Of(v ssa.Value) Place {
	r.lock()
	defer r.unlock()
	return r.of(v)
}

// remember answers a question once. Only those that can branch or form a cycle
// come here: a chain of fields and loads is cheaper to follow again than to keep.
func (r *Result) remember(q question, answer func() Place) Place {
	if place, ok := r.places[q]; ok {
		return place
	}
	if place, ok := r.provisional[q]; ok {
		r.cyclic = true
		return place
	}
	outer := r.cyclic
	r.provisional[q], r.cyclic = Place{Root: q.of}, false
	place := answer()
	if r.cyclic {
		r.provisional[q] = place
	} else {
		delete(r.provisional, q)
		r.places[q] = place
	}
	r.cyclic = r.cyclic || outer
	return place
}
