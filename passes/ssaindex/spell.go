package ssaindex

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"honnef.co/go/tools/go/types/typeutil"
)

// Spell returns the expression that v is the value or the address of, such as
// "s.conn.mu", or "" if it has none. Embedded fields are spelt out.
func Spell(v ssa.Value) string {
	extend := func(base ssa.Value, rest string) string {
		if start := Spell(base); start != "" {
			return start + rest
		}
		return ""
	}
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Global:
		return v.Name()
	case *ssa.FieldAddr, *ssa.Field:
		base, field := FieldOf(v)
		return extend(base, "."+field.Name())
	case *ssa.IndexAddr:
		return extend(v.X, "[…]")
	case *ssa.Lookup:
		return extend(v.X, "[…]")
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return Spell(v.X)
		}
	case *ssa.ChangeType:
		return Spell(v.X)
	case *ssa.ChangeInterface:
		return Spell(v.X)
	case *ssa.MakeInterface:
		return Spell(v.X)
	}
	return VariableName(v)
}

// FieldOf returns the struct, or its address, and the field that v selects. The field is nil if v selects none.
func FieldOf(v ssa.Value) (base ssa.Value, field *types.Var) {
	var index int
	switch v := v.(type) {
	case *ssa.FieldAddr:
		base, index = v.X, v.Field
	case *ssa.Field:
		base, index = v.X, v.Field
	default:
		return nil, nil
	}
	t := typeutil.CoreType(base.Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = typeutil.CoreType(pointer.Elem())
	}
	return base, t.(*types.Struct).Field(index).Origin()
}

// LastName returns the variable or field that v is read from, or "".
func LastName(v ssa.Value) string {
	if load, ok := v.(*ssa.UnOp); ok {
		v = load.X
	}
	if _, field := FieldOf(v); field != nil {
		return field.Name()
	}
	return Spell(v)
}
