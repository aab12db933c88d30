package spawn

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/knowledge"
)

// mentionsCommand reports whether an expression names a field that holds a command's body.
func (r *Result) mentionsCommand(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok {
			if field, ok := r.pass.TypesInfo.Uses[id].(*types.Var); ok && knowledge.IsCommandBody(field) {
				return true
			}
		}
	}
	return false
}

// Commands returns the functions that the package stores as the body of a
// cobra or urfave/cli command. The program ends when such a function returns.
func (r *Result) Commands() []*ssa.Function {
	r.mu.Lock()
	defer r.mu.Unlock()
	var commands []*ssa.Function
	for _, fn := range r.program().funcs {
		for store := range instructions[*ssa.Store](fn) {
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
			for _, run := range r.prog.runsOf(fn, body, "") {
				if !slices.Contains(commands, run.Func) {
					commands = append(commands, run.Func)
				}
			}
		}
	}
	return commands
}
