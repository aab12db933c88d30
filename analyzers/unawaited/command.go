package unawaited

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A commandBody is what a cobra or urfave/cli program does in place of main.
type commandBody struct {
	fn *ssa.Function

	// For RunE: wrap(run), the func value and the function that makes it.
	holder *ssa.Function
	value  ssa.Value
}

// commands returns the functions that the package stores as the body of a command.
func (c *checker) commands(goroutines *conc.Result) (commands []commandBody) {
	var wrapped []types.Type // the bodies that a helper of the package stores for its callers
	for _, fn := range goroutines.Funcs() {
		for store := range ssaindex.Instructions[*ssa.Store](fn) {
			if _, field := ssaindex.FieldOf(store.Addr); field == nil || !knowledge.IsCommandBody(field) {
				continue
			}
			value := place.Unboxed(store.Val) // Action is an empty interface in urfave/cli v1
			if converted, ok := value.(*ssa.ChangeType); ok {
				value = converted.X
			}
			if param, ok := c.pass.ResultOf[access.Analyzer].(*access.Result).Of(value).Root.(*ssa.Parameter); ok {
				wrapped = append(wrapped, param.Type())
			}
			for _, run := range goroutines.Runs(fn, value) {
				body := commandBody{fn: run.Func}
				if slices.ContainsFunc(run.Func.FreeVars, holdsFunc) {
					body.holder, body.value = fn, value
				}
				if !slices.Contains(commands, body) {
					commands = append(commands, body)
				}
			}
		}
	}
	if len(wrapped) > 0 {
		commands = append(commands, registered(ssaindex.Of(c.pass).Program(), wrapped)...)
	}
	return commands
}

func holdsFunc(captured *ssa.FreeVar) bool {
	pointer, ok := captured.Type().Underlying().(*types.Pointer)
	return ok && premise.Is[*types.Signature](pointer.Elem())
}

// registered returns the functions with one of the given types that are passed
// to a function of this package, other than to one that wraps them in a new func.
func registered(code *ssaindex.Program, bodies []types.Type) (found []commandBody) {
	for _, fn := range code.Funcs {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if code.Func(ssaindex.Callee(&call.Call)) == nil || premise.Is[*types.Signature](call.Type()) {
				continue
			}
			for _, arg := range call.Call.Args {
				body, ok := arg.(*ssa.Function)
				if ok && body.Blocks != nil && slices.ContainsFunc(bodies, func(t types.Type) bool { return types.Identical(t.Underlying(), body.Signature) }) {
					found = append(found, commandBody{fn: body})
				}
			}
		}
	}
	return found
}
