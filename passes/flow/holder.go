package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A Holder is a variable in memory, or a field of any value of its struct type.
// One that is an array also stands for its elements.
type Holder struct {
	Variable ssa.Value // an *ssa.Alloc or an *ssa.Global; nil for a field
	Field    *types.Var
}

// Object returns the field or the package-level variable, and nil for a local one.
func (h Holder) Object() types.Object {
	if global, ok := h.Variable.(*ssa.Global); ok {
		return global.Object()
	} else if h.Field != nil {
		return h.Field
	}
	return nil
}

type accesses struct {
	stores      []*ssa.Store
	loads       []ssa.Value
	open        bool // it is also reached in ways that are not listed
	initialized bool // the package's initializer names it
}

// HolderAt returns the holder that an address is seen to be of.
func (x *Index) HolderAt(address ssa.Value) (Holder, bool) {
	switch address := address.(type) {
	case *ssa.Alloc, *ssa.Global:
		return Holder{Variable: address}, true
	case *ssa.FreeVar:
		return x.HolderAt(x.bindings[address])
	case *ssa.FieldAddr:
		return fieldOf(address.X, address.Field)
	case *ssa.IndexAddr:
		return x.HolderAt(address.X) // a slice is no address, and so has none
	}
	return Holder{}, false
}

// HolderOf returns the holder that v is read from.
func (x *Index) HolderOf(v ssa.Value) (Holder, bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return x.HolderAt(v.X)
		}
	case *ssa.Field:
		return fieldOf(v.X, v.Field)
	}
	return Holder{}, false
}

// Stores returns the assignments to h, and whether there may be others.
func (x *Index) Stores(h Holder) (stores []*ssa.Store, open bool) {
	a := x.holders[h]
	if a == nil {
		a = new(accesses)
	}
	return a.stores, a.open || x.Importable(h.Object()) || h.Field != nil && h.Field.Exported() && isDecodable(h.Field.Type())
}

// isDecodable reports whether a decoder can fill an exported field of this type, in package main too.
func isDecodable(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Signature, *types.Chan:
		return false
	case *types.Interface:
		return t.Empty()
	}
	return true
}

// Loads returns the values that are read from h.
func (x *Index) Loads(h Holder) []ssa.Value {
	if a := x.holders[h]; a != nil {
		return a.loads
	}
	return nil
}

func (x *Index) accessesOf(h Holder) *accesses {
	if x.holders[h] == nil {
		x.holders[h] = new(accesses)
	}
	return x.holders[h]
}

func (x *Index) open(h Holder) { x.accessesOf(h).open = true }

// addAccess records what instr does with one of its operands, an address.
func (x *Index) addAccess(instr ssa.Instruction, address ssa.Value) {
	h, ok := x.HolderAt(address)
	if !ok {
		return
	}
	if _, isGlobal := address.(*ssa.Global); isGlobal && instr.Parent() == x.Program.Pkg.Func("init") {
		if _, reads := instr.(*ssa.UnOp); !reads {
			x.accessesOf(h).initialized = true
		}
	}
	switch instr := instr.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr:
	case *ssa.UnOp:
		x.accessesOf(h).loads = append(x.accessesOf(h).loads, instr)
	case *ssa.Store:
		if instr.Val == address {
			x.open(h)
		} else {
			x.accessesOf(h).stores = append(x.accessesOf(h).stores, instr)
		}
	case *ssa.MakeClosure:
		if instr.Fn.(*ssa.Function).Parent() == nil { // v.M, with a pointer receiver
			x.open(h)
		}
	default:
		x.open(h) // its address is taken
	}
}

// findZeroed finds the holders that the package can leave without a value.
func (x *Index) findZeroed() map[Holder]bool {
	zeroed := map[Holder]bool{}
	all := func(t types.Type) {
		if fields, ok := elementOf(t).Underlying().(*types.Struct); ok {
			eachField(fields, func(h Holder) { zeroed[h] = true })
		}
	}
	// visit looks at the instructions that follow the creation of some memory, as those of a literal do.
	var visit func(h Holder, t types.Type, users []ssa.Instruction)
	visit = func(h Holder, t types.Type, users []ssa.Instruction) {
		parts := map[int][]ssa.Instruction{}
		for _, user := range users {
			switch user := user.(type) {
			case *ssa.Store:
				if to, _ := x.HolderAt(user.Addr); to == h {
					return
				}
			case *ssa.FieldAddr:
				parts[user.Field] = append(parts[user.Field], unconditional(user)...)
			case *ssa.IndexAddr:
				visit(h, elementOf(t), unconditional(user))
				t = types.Typ[types.Invalid]
			}
		}
		if fields, ok := elementOf(t).Underlying().(*types.Struct); ok {
			for i := range fields.NumFields() {
				visit(Holder{Field: fields.Field(i).Origin()}, fields.Field(i).Type(), parts[i])
			}
		}
		zeroed[h] = zeroed[h] || t != types.Typ[types.Invalid]
	}
	for _, fn := range x.Functions() {
		for instr := range x.instructions(fn) {
			switch instr := instr.(type) {
			case *ssa.Alloc:
				visit(Holder{Variable: instr}, instr.Type().Underlying().(*types.Pointer).Elem(), unconditional(instr))
			case *ssa.MakeSlice:
				if slice, ok := instr.Type().Underlying().(*types.Slice); ok {
					all(slice.Elem())
				}
			case *ssa.Store:
				if _, isZero := instr.Val.(*ssa.Const); isZero { // v = T{}
					all(instr.Val.Type())
				}
			}
		}
	}
	for _, member := range x.Program.Pkg.Members {
		if global, ok := member.(*ssa.Global); ok && global.Object() != nil && x.sees(global.Pos()) {
			if h := (Holder{Variable: global}); x.holders[h] == nil || len(x.holders[h].stores) == 0 || !x.holders[h].initialized {
				zeroed[h] = true
				all(global.Object().Type())
			}
		}
	}
	return zeroed
}

// unconditional returns the users of an address that no further branch guards.
// A literal's stores may come blocks later, after a condition among its operands.
func unconditional(address interface {
	ssa.Value
	ssa.Instruction
}) []ssa.Instruction {
	depth := func(block *ssa.BasicBlock) (n int) {
		for range ssaindex.Guards(block) {
			n++
		}
		return n
	}
	return slices.DeleteFunc(slices.Clone(*address.Referrers()), func(user ssa.Instruction) bool {
		return user.Block() != address.Block() && depth(user.Block()) > depth(address.Block())
	})
}

func fieldOf(of ssa.Value, i int) (Holder, bool) {
	if fields := structOf(of.Type()); fields != nil {
		return Holder{Field: fields.Field(i).Origin()}, true
	}
	return Holder{}, false // of a type parameter
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, _ := t.Underlying().(*types.Struct)
	return fields
}

// elementOf strips array types.
func elementOf(t types.Type) types.Type {
	if array, ok := t.Underlying().(*types.Array); ok {
		return elementOf(array.Elem())
	}
	return t
}

// eachField visits the fields of a struct, and those of the structs within it.
func eachField(fields *types.Struct, visit func(Holder)) {
	for field := range fields.Fields() {
		visit(Holder{Field: field.Origin()})
		if inner, ok := elementOf(field.Type()).Underlying().(*types.Struct); ok {
			eachField(inner, visit)
		}
	}
}
