package walk

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"honnef.co/go/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// before returns the term of a value that was computed before the walk began.
func (f *Function) before(v ssa.Value) *term.Term {
	t, ok := f.outside[v]
	if !ok {
		if t = f.compute(v, f.before); t == nil || t.Holds(term.Fresh) {
			t = f.Terms.Symbol(f.kind(v.Type()))
			f.origins[t] = v
		}
		f.outside[v] = t
	}
	return t
}

// compute returns the term of a value that depends on its operands alone, or nil.
func (f *Function) compute(v ssa.Value, operand func(ssa.Value) *term.Term) *term.Term {
	terms, kind := f.Terms, f.kind(v.Type())
	switch v := v.(type) {
	case *ssa.Const:
		return f.Constant(v)
	case *ssa.Parameter:
		return terms.Param(kind, slices.Index(f.SSA.Params, v))
	case *ssa.Global:
		return terms.Variable(f.engine.name(v), term.Global)
	case *ssa.Alloc, *ssa.FreeVar:
		return f.variable(v)
	case *ssa.Function:
		return terms.Object(kind, f.engine.name(v))
	case *ssa.MakeClosure:
		return terms.Object(kind, f.engine.name(v.Fn))
	case *ssa.MakeInterface:
		return terms.Object(kind, "box "+f.engine.name(v.X.Type()), operand(v.X))
	case *ssa.ChangeType:
		return operand(v.X)
	case *ssa.ChangeInterface:
		return operand(v.X)
	case *ssa.Convert:
		return terms.Convert(kind, operand(v.X))
	case *ssa.MultiConvert:
		return terms.Convert(kind, operand(v.X))
	case *ssa.BinOp:
		return terms.Binary(v.Op, operand(v.X), operand(v.Y))
	case *ssa.UnOp:
		return f.unary(v, kind, operand)
	case *ssa.FieldAddr:
		return terms.Field(operand(v.X), fieldName(pointee(v.X.Type()), v.Field))
	case *ssa.Field:
		return terms.Part(kind, operand(v.X), fieldName(v.X.Type(), v.Field), nil)
	case *ssa.IndexAddr:
		return terms.Element(operand(v.X), operand(v.Index))
	case *ssa.Index:
		if array := operand(v.X); array.Kind == term.Aggregate {
			return terms.Part(kind, array, "", operand(v.Index))
		}
		return terms.Apply(kind, "index", operand(v.X), operand(v.Index))
	case *ssa.Slice:
		return f.slice(v, kind, operand)
	case *ssa.Call:
		if knowledge.Of(ssaindex.Callee(&v.Call)).Contract == knowledge.RootContext {
			return terms.Object(term.Pointer, term.Background)
		}
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" {
			if x := operand(v.Call.Args[0]); x.Kind == term.Slice || x.Kind == term.String {
				return terms.Length(kind, x)
			}
		}
	}
	return nil
}

// Constant returns the term of c.
func (f *Function) Constant(c *ssa.Const) *term.Term {
	kind := f.kind(c.Type())
	if c.Value == nil {
		return f.Terms.Zero(kind)
	}
	switch {
	case kind == term.Bool:
		return f.Terms.Bool(constant.BoolVal(c.Value))
	case kind.IsUnsigned():
		return f.Terms.Int(kind, int64(c.Uint64()))
	case kind.IsInteger():
		return f.Terms.Int(kind, c.Int64())
	}
	if text := c.Value.ExactString(); text != `""` && text != "0" {
		return f.Terms.Literal(kind, text)
	}
	return f.Terms.Zero(kind)
}

// variable names a local by its declaring function, so that a closure and its
// parent agree on it.
func (f *Function) variable(v ssa.Value) *term.Term {
	for {
		free, ok := v.(*ssa.FreeVar)
		if !ok {
			break
		}
		closure := free.Parent()
		if closure.Referrers() == nil {
			return nil
		}
		i := slices.IndexFunc(*closure.Referrers(), func(use ssa.Instruction) bool {
			_, ok := use.(*ssa.MakeClosure)
			return ok
		})
		if i < 0 {
			return nil
		}
		v = (*closure.Referrers())[i].(*ssa.MakeClosure).Bindings[slices.Index(closure.FreeVars, free)]
	}
	scope := term.Escaped
	if alloc, ok := v.(*ssa.Alloc); ok && !alloc.Heap {
		scope = term.Private
	}
	return f.Terms.Variable(f.engine.name(v.Parent())+" "+v.Name(), scope)
}

func (f *Function) unary(v *ssa.UnOp, kind term.Kind, operand func(ssa.Value) *term.Term) *term.Term {
	switch v.Op {
	case token.NOT:
		return f.Terms.Not(operand(v.X))
	case token.SUB:
		return f.Terms.Binary(token.SUB, f.Terms.Zero(kind), operand(v.X))
	case token.XOR:
		return f.Terms.Binary(token.XOR, operand(v.X), f.Terms.Int(kind, -1))
	case token.MUL:
		if fields, ok := v.Type().Underlying().(*types.Struct); ok && fields.NumFields() == 0 {
			return f.Terms.Zero(kind)
		}
		if global, ok := v.X.(*ssa.Global); ok && kind == term.Interface && f.engine.Package.IsSentinel(global.Object()) {
			return f.Terms.Sentinel(f.engine.name(global))
		}
	}
	return nil
}

func (f *Function) slice(v *ssa.Slice, kind term.Kind, operand func(ssa.Value) *term.Term) *term.Term {
	// The operands of a variadic call are a value, which spares memory a write for each.
	if listed := variadic(v); listed != nil {
		operands := make([]*term.Term, len(listed))
		for i, each := range listed {
			operands[i] = operand(each)
		}
		return f.Terms.Object(kind, "operands", operands...)
	}
	operands := []*term.Term{operand(v.X), f.Terms.Zero(term.Int64)}
	if v.Low != nil {
		operands[1] = operand(v.Low)
	}
	if v.High != nil {
		operands = append(operands, operand(v.High))
	}
	if v.High != nil && operands[2].IsZero() && v.Max == nil || operands[0].IsZero() {
		return f.Terms.Zero(kind) // no test that matters here tells empty from nil
	}
	return f.Terms.Apply(kind, "slice", operands...)
}

// IsUsed reports whether any code reads v.
func IsUsed(v ssa.Value) bool { return len(*v.Referrers()) > 0 }

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func pointee(t types.Type) types.Type {
	if pointer, ok := typeutil.CoreType(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func fieldName(t types.Type, index int) string {
	return typeutil.CoreType(t).(*types.Struct).Field(index).Name()
}
