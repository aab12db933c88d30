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

// A Command is the body of a command.
type Command struct {
	Func *ssa.Function

	// For RunE: wrap(run), the func value and the function that makes it.
	holder *ssa.Function
	value  ssa.Value
}

// wrapsFunc reports whether a literal captures a func.
func wrapsFunc(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.FreeVars, func(v *ssa.FreeVar) bool { return underlyingIs[*types.Signature](deref(v.Type())) })
}

// GoroutinesOf is [Result.Goroutines] for a command.
func (r *Result) GoroutinesOf(c Command) []Goroutine {
	if c.holder == nil {
		return r.Goroutines(c.Func)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.prog.sceneOfCall(c.holder, c.value, c.Func).goroutines(func(node) bool { return true })
}

// sceneOfCall returns the scene of a call of a func value of holder, which is
// known to be the literal fn. What that captures is as holder leaves it.
func (p *program) sceneOfCall(holder *ssa.Function, v ssa.Value, fn *ssa.Function) *scene {
	t, _ := p.build(holder, true)
	self := t.object(v)
	t.events, t.values, t.fn = append(t.events[:0], event{}), map[ssa.Value]object{}, fn
	t.roots = roots{Self: self}
	p.lower(t, true)
	return newScene(p.keep(t))
}

// Commands returns the functions that the package stores as the body of a
// cobra or urfave/cli command. The program ends when such a function returns.
func (r *Result) Commands() []Command {
	r.mu.Lock()
	defer r.mu.Unlock()
	var commands []Command
	var wrapped []types.Type // the bodies that a helper of the package stores for its callers
	for _, fn := range r.program().code.Funcs {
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
				command := Command{Func: run.Func}
				if wrapsFunc(run.Func) {
					command.holder, command.value = fn, body
				}
				if !slices.Contains(commands, command) {
					commands = append(commands, command)
				}
			}
		}
	}
	if len(wrapped) > 0 {
		for _, fn := range r.prog.registered(wrapped) {
			commands = append(commands, Command{Func: fn})
		}
	}
	return commands
}

// registered returns the functions with one of the given types that are passed
// to a function of this package, other than to one that wraps them in a new func.
func (p *program) registered(bodies []types.Type) []*ssa.Function {
	var found []*ssa.Function
	for _, fn := range p.code.Funcs {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if p.code.Func(ssaindex.Callee(&call.Call)) == nil || underlyingIs[*types.Signature](call.Type()) {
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
