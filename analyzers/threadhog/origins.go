package threadhog

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/threads"
)

// origins returns the largest size among the values that v can come from, or
// otherwise if they are not all in sight.
func (c *checker) origins(v ssa.Value, depth int, measure func(ssa.Value, int) size, otherwise size) size {
	sources, ok := c.sources(v)
	result, initialised := c.initialSize(v, otherwise)
	if !ok || len(sources) == 0 && !initialised || len(sources) > maxSources {
		return otherwise
	} else if depth >= maxDepth || c.tracing[v] {
		return size{}
	}
	c.tracing[v] = true
	defer delete(c.tracing, v)
	for _, source := range sources {
		result = larger(result, measure(source, depth+1))
	}
	if phi, ok := v.(*ssa.Phi); ok && result.kind > chosen && c.isClamped(phi, depth) {
		return size{kind: chosen}
	}
	return result
}

const maxSources = 8

// isClamped recognises the merge after if n > limit { n = limit }.
// A default that input may replace is no limit.
func (c *checker) isClamped(phi *ssa.Phi, depth int) bool {
	decider := phi.Block().Idom()
	branch, ok := decider.Instrs[len(decider.Instrs)-1].(*ssa.If)
	if !ok {
		return false
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if _, integer := phi.Type().Underlying().(*types.Basic); !ok || !integer {
		return false
	}
	return slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool {
		limit := c.number(edge, depth+1)
		isLimit := limit.kind == chosen || limit.kind == fixed && limit.n > 1
		return isLimit && (limit == c.number(test.X, depth+1) || limit == c.number(test.Y, depth+1))
	})
}

// sources returns the values that v takes its own from.
func (c *checker) sources(v ssa.Value) ([]ssa.Value, bool) {
	var sources []ssa.Value
	switch v := v.(type) {
	case *ssa.Phi:
		return v.Edges, true
	case *ssa.Parameter:
		return c.arguments(v)
	case *ssa.Call:
		callee := v.Call.StaticCallee()
		if callee == nil || callee.Signature.Results().Len() != 1 {
			return nil, false
		}
		for _, block := range callee.Blocks {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
				sources = append(sources, ret.Results[0])
			}
		}
		return sources, true
	case *ssa.UnOp:
		place := c.storage.Of(v.X)
		if v.Op != token.MUL || len(place.Path) > 0 {
			break
		}
		var stores []*ssa.Store
		complete := false
		switch root := place.Root.(type) {
		case *ssa.Alloc:
			stores, complete = c.storage.Assignments(root)
		case *ssa.Global:
			stores, complete = c.index().stores[root], true
		}
		for _, store := range stores {
			sources = append(sources, store.Val)
		}
		return sources, complete
	}
	return nil, false
}

// arguments returns what the package passes for a parameter that others cannot.
func (c *checker) arguments(param *ssa.Parameter) ([]ssa.Value, bool) {
	fn := param.Parent()
	if fn.Object() != nil && fn.Object().Exported() && c.pass.Pkg.Name() != "main" {
		return nil, false
	}
	var args []ssa.Value
	for _, call := range c.index().calls[fn] {
		for i, other := range fn.Params {
			if other == param && i < len(call.Args) {
				args = append(args, call.Args[i])
			}
		}
	}
	return args, true
}

// An index lists the static calls and the stores to globals of a package.
type index struct {
	calls  map[*ssa.Function][]*ssa.CallCommon
	stores map[*ssa.Global][]*ssa.Store
}

func (c *checker) buildIndex() index {
	x := index{map[*ssa.Function][]*ssa.CallCommon{}, map[*ssa.Global][]*ssa.Store{}}
	for _, fn := range c.spawn.Funcs() {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				switch instr := instr.(type) {
				case ssa.CallInstruction:
					if callee := instr.Common().StaticCallee(); callee != nil {
						x.calls[callee] = append(x.calls[callee], instr.Common())
					}
				case *ssa.Store:
					if global, ok := instr.Addr.(*ssa.Global); ok {
						x.stores[global] = append(x.stores[global], instr)
					}
				}
			}
		}
	}
	return x
}

// nameOf returns the name of the variable, field or function that v comes from.
func nameOf(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.Global, *ssa.FreeVar:
		return v.Name()
	case *ssa.Alloc:
		return v.Comment
	case *ssa.Phi:
		return v.Comment
	case *ssa.UnOp:
		return nameOf(v.X)
	case *ssa.Extract:
		return nameOf(v.Tuple)
	case *ssa.FieldAddr:
		if pointer, ok := v.X.Type().Underlying().(*types.Pointer); ok {
			return fieldName(pointer.Elem(), v.Field)
		}
	case *ssa.Field:
		return fieldName(v.X.Type(), v.Field)
	case *ssa.Call:
		if callee := threads.Callee(v); callee != nil {
			name := callee.Name()
			for _, arg := range v.Call.Args {
				if text, ok := arg.(*ssa.Const); ok {
					name += " " + text.Name() // the name of a flag or a setting
				}
			}
			return name
		}
	}
	return ""
}

func fieldName(t types.Type, i int) string {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return fields.Field(i).Name()
	}
	return ""
}

// initialSize returns the size that a global variable starts with, if v reads one.
// Initial values have no SSA, so this looks at the syntax.
func (c *checker) initialSize(v ssa.Value, otherwise size) (size, bool) {
	load, ok := v.(*ssa.UnOp)
	if !ok {
		return size{}, false
	}
	global, ok := load.X.(*ssa.Global)
	if !ok {
		return size{}, false
	}
	for _, initializer := range c.pass.TypesInfo.InitOrder {
		if initializer.Lhs[0] != global.Object() {
			continue
		}
		if literal, ok := initializer.Rhs.(*ast.CompositeLit); ok && len(literal.Elts) > 0 {
			return size{fixed, int64(len(literal.Elts))}, true
		}
		if value := c.pass.TypesInfo.Types[initializer.Rhs].Value; value != nil && value.Kind() == constant.Int {
			n, _ := constant.Int64Val(value)
			return size{fixed, min(n, maxThreads*maxThreads)}, true
		}
		return otherwise, true
	}
	return size{}, false
}
