// Package access answers which memory a function reads and writes: which
// variable, which field, which part of an array, and under which locks.
//
// The answers are in terms of places, paths from an SSA value into memory. A
// call has the accesses of its callee, restated for the caller's operands.
// They cross the user's packages as facts. For libraries they come from the
// contracts in package knowledge, or else are marked opaque.
package access

import (
	"reflect"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/place"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpaccess",
	Doc:        "find the memory that functions read and write",
	Requires:   []*analysis.Analyzer{place.Analyzer, conc.Analyzer, contain.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(touches)},
	Run:        run,
}

// A Result answers on demand, for the SSA of package conc. It is not safe for
// concurrent use.
type Result struct {
	*place.Result
	pass  *analysis.Pass
	spawn *conc.Result

	summaries map[*ssa.Function][]Access
	held      map[*ssa.Function]map[ssa.Instruction][]Place
	starts    map[*ssa.Function]map[ssa.Instruction][]*conc.Start
}

func run(pass *analysis.Pass) (any, error) {
	r := (&Result{Result: pass.ResultOf[place.Analyzer].(*place.Result), pass: pass, spawn: pass.ResultOf[conc.Analyzer].(*conc.Result)}).Fork()
	if !bodies.Foreign(pass) && pass.Pkg.Name() != "main" {
		for _, fn := range r.spawn.Funcs() {
			contain.Of(pass).Run(fn.Pos(), func() { r.export(fn) })
		}
	}
	return r, nil
}

// Fork returns a result that shares no state with r, for a second check to use.
func (r *Result) Fork() *Result {
	return &Result{
		pass:      r.pass,
		spawn:     r.spawn,
		Result:    r.Result,
		summaries: map[*ssa.Function][]Access{},
		held:      map[*ssa.Function]map[ssa.Instruction][]Place{},
		starts:    map[*ssa.Function]map[ssa.Instruction][]*conc.Start{},
	}
}

// The names of package place that accesses are stated in.
type (
	Place = place.Place
	Step  = place.Step
	Kind  = place.Kind
	Key   = place.Key
)

const (
	Field   = place.Field
	Window  = place.Window
	Index   = place.Index
	Follow  = place.Follow
	Unknown = place.Unknown
	End     = place.End
)
