package loopcapture

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/ssaindex"
)

// hearsFrom returns a test for the loop reading what the goroutine sends after
// a use, as when the goroutine is the other end of a pipe or a connection.
func (g *goroutine) hearsFrom(use access.Access) func(ssa.Instruction) bool {
	speaks := false
	for _, step := range use.Trail.Instrs() {
		if g.declares(step) && step.Parent() != g.instr.Parent() {
			visit := func(instr ssa.Instruction) bool {
				speaks = speaks || usesStream(instr, "Write")
				return !speaks
			}
			if visit(step) {
				ssaindex.Walk(step, visit)
			}
		}
	}
	return func(instr ssa.Instruction) bool {
		refills := func(change access.Access) bool {
			return change.Is(access.Library) && change.Place.Root == use.Place.Root
		}
		return speaks && usesStream(instr, "Read") && ssaindex.Precedes(g.instr, instr) && !slices.ContainsFunc(g.loop.changes[instr], refills)
	}
}

// usesStream reports whether instr is a call that is given a stream with a
// method, or a value that was built around one, for more than closing it.
func usesStream(instr ssa.Instruction, method string) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	name := call.Call.Value.Name()
	if call.Call.IsInvoke() {
		name = call.Call.Method.Name()
	}
	if strings.HasPrefix(name, "Close") || strings.HasPrefix(name, "Set") || strings.HasSuffix(name, "Addr") || method == "Read" && strings.HasPrefix(name, "Write") {
		return false
	}
	return slices.ContainsFunc(call.Operands(nil), func(operand *ssa.Value) bool { return isStream(*operand, method, maxWrapping) })
}

const maxWrapping = 3

func isStream(v ssa.Value, method string, depth int) bool {
	if load, ok := v.(*ssa.UnOp); ok {
		if _, global := load.X.(*ssa.Global); global {
			return false // such as os.Stdout
		}
	}
	if hasMethod(v.Type(), method) && hasMethod(v.Type(), "Close") {
		return true
	}
	var parts []ssa.Value
	switch v := v.(type) {
	case *ssa.MakeInterface:
		parts = append(parts, v.X)
	case *ssa.ChangeInterface:
		parts = append(parts, v.X)
	case *ssa.Call:
		parts = v.Call.Args
	case *ssa.Alloc:
		for _, user := range *v.Referrers() {
			if field, ok := user.(*ssa.FieldAddr); ok {
				for _, user := range *field.Referrers() {
					if store, ok := user.(*ssa.Store); ok {
						parts = append(parts, store.Val)
					}
				}
			}
		}
	}
	return depth > 0 && slices.ContainsFunc(parts, func(part ssa.Value) bool { return isStream(part, method, depth-1) })
}

func hasMethod(t types.Type, name string) bool {
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	_, ok := method.(*types.Func)
	return ok
}
