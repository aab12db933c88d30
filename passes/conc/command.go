package conc

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// IsMain reports whether fn is a program's main.
func IsMain(fn *ssa.Function) bool {
	return fn.Name() == "main" && fn.Pkg != nil && fn.Pkg.Pkg.Name() == "main" && fn.Signature.Recv() == nil
}

// Commands returns the functions that the package stores as the body of a
// cobra or urfave/cli command. The program ends when such a function returns.
func (r *Result) Commands() []*ssa.Function {
	r.mu.Lock()
	defer r.mu.Unlock()
	var commands []*ssa.Function
	var wrapped []types.Type // the bodies that a helper of the package stores for its callers
	for _, fn := range r.program().funcs {
		for store := range ssaindex.Instructions[*ssa.Store](fn) {
			addr, ok := store.Addr.(*ssa.FieldAddr)
			if !ok {
				continue
			}
			if field := fieldOf(addr.X.Type(), addr.Field); field == nil || !knowledge.IsCommandBody(field) {
				continue
			}
			body := store.Val
			if boxed, ok := body.(*ssa.MakeInterface); ok { // Action is an empty interface in urfave/cli v1
				body = boxed.X
			}
			if param, ok := forward(body).(*ssa.Parameter); ok {
				wrapped = append(wrapped, param.Type())
			}
			for _, run := range r.prog.runsOf(fn, body, "") {
				if !slices.Contains(commands, run.Func) {
					commands = append(commands, run.Func)
				}
			}
		}
	}
	if len(wrapped) > 0 {
		commands = append(commands, r.prog.registered(wrapped)...)
	}
	return commands
}

// registered returns the functions with one of the given types that are passed
// to a function of this package, other than to one that wraps them in a new func.
func (p *program) registered(bodies []types.Type) []*ssa.Function {
	var found []*ssa.Function
	for _, fn := range p.funcs {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if p.local(ssaindex.Callee(&call.Call)) == nil || underlyingIs[*types.Signature](call.Type()) {
				continue
			}
			for _, arg := range call.Call.Args {
				body, ok := arg.(*ssa.Function)
				if ok && slices.ContainsFunc(bodies, func(t types.Type) bool { return types.Identical(t.Underlying(), body.Signature) }) {
					found = append(found, body)
				}
			}
		}
	}
	return found
}
