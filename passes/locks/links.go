package locks

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/ssaindex"
)

// LinksBack matches the read of e.owner, given
//
//	type entry struct{ owner *registry }
//	func (r *registry) add(key string) { r.entries[key] = &entry{owner: r} }
//
// A part has one such field, which is set once, by code that has the owner as an operand or has just made it.
func (g *guide) LinksBack(load *ssa.UnOp, owner types.Type) bool {
	part, field := ssaindex.FieldOf(load.X)
	return field != nil && !types.Identical(part.Type(), owner) && g.linksBack(part.Type(), field)
}

func (x *index) linksBack(part types.Type, field *types.Var) bool {
	pointer, ok := part.Underlying().(*types.Pointer)
	if !ok || types.Identical(part, field.Type()) {
		return false // a parent of the same type is another object
	}
	fields, ok := pointer.Elem().Underlying().(*types.Struct)
	if !ok || slices.ContainsFunc(slices.Collect(fields.Fields()), func(other *types.Var) bool {
		return other.Origin() != field && types.Identical(other.Type(), field.Type())
	}) {
		return false
	}
	stores, open := x.values.Stores(flow.Holder{Field: field})
	return !open && len(stores) > 0 && !slices.ContainsFunc(stores, func(store *ssa.Store) bool {
		if _, cleared := store.Val.(*ssa.Const); cleared {
			return false
		}
		made, _ := ssaindex.FieldOf(store.Addr)
		_, isNew := made.(*ssa.Alloc)
		owner := x.places.Of(store.Val)
		switch owner.Root.(type) {
		case *ssa.Parameter, *ssa.Alloc:
			return !isNew || len(owner.Path) > 0
		}
		return true
	})
}

// leadsBack reports whether an operand can lead to an owner: it has a link back, or is a func that the owner keeps.
func (x *index) leadsBack(call *ssa.CallCommon, owner ssa.Value) bool {
	if !call.IsInvoke() && call.StaticCallee() == nil {
		return x.places.Of(call.Value).Root == owner
	}
	return slices.ContainsFunc(ssaindex.Operands(call), func(operand ssa.Value) bool {
		pointer, ok := operand.Type().Underlying().(*types.Pointer)
		if !ok {
			return false
		}
		fields, ok := pointer.Elem().Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
			return types.Identical(field.Type(), owner.Type()) && x.linksBack(pointer, field.Origin())
		})
	})
}
