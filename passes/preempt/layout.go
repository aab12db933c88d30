package preempt

import (
	"go/types"
	"iter"
)

// A layout says how values of a type are held and compared.
type layout struct {
	size      int64
	pointers  bool // storing one needs a write barrier
	registers bool // the compiler keeps it out of the frame (CanSSA in cmd/compile/internal/ssa)
	direct    bool // it is a single pointer, which an interface holds as it is
	generic   bool // it depends on a type parameter that lists no types, and the rest is a guess
	open      bool // it depends on any type parameter, so that types.Sizes cannot measure it
	// strings and interfaces count the parts that == hands to the runtime.
	strings, interfaces int64
}

func (m *model) layoutOf(t types.Type) layout {
	word := m.arch.WordSize
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		return m.parameterLayout(param)
	}
	switch u := core(t).(type) {
	case *types.Basic:
		switch {
		case u.Info()&types.IsString != 0:
			return layout{size: 2 * word, pointers: true, registers: true, strings: 1}
		case u.Kind() == types.UnsafePointer:
			return layout{size: word, pointers: true, registers: true, direct: true}
		case u.Info()&types.IsUntyped != 0 || u.Kind() == types.Invalid:
			return layout{size: 1, registers: true}
		}
		return layout{size: m.pass.TypesSizes.Sizeof(u), registers: true}
	case *types.Pointer:
		return layout{size: word, pointers: !outsideHeap(u.Elem()), registers: true, direct: true}
	case *types.Slice:
		return layout{size: 3 * word, pointers: true, registers: true}
	case *types.Interface:
		return layout{size: 2 * word, pointers: true, registers: true, interfaces: 1}
	case *types.Array:
		l := m.layoutOf(u.Elem())
		n := u.Len()
		l.size, l.strings, l.interfaces = n*l.size, n*l.strings, n*l.interfaces
		l.pointers, l.registers, l.direct = l.pointers && n > 0, l.registers && n <= 1, l.direct && n == 1
		return l
	case *types.Struct:
		l, ok := m.layouts[u]
		if !ok {
			l = m.structLayout(u)
			m.layouts[u] = l
		}
		return l
	}
	return layout{size: word, pointers: true, registers: true, direct: true}
}

// parameterLayout takes a type parameter for the first type that its constraint lists.
func (m *model) parameterLayout(param *types.TypeParam) layout {
	l, ok := m.layouts[param]
	if ok {
		return l
	}
	// A constraint such as ~[1]T leads back to this entry.
	l = layout{size: m.arch.WordSize, registers: true, generic: true, open: true}
	m.layouts[param] = l
	if first := core(param); first != param {
		l = m.layoutOf(first)
		l.open = true
		m.layouts[param] = l
	}
	return l
}

func (m *model) structLayout(t *types.Struct) layout {
	const maxRegisterFields = 4
	l := layout{registers: t.NumFields() <= maxRegisterFields}
	for field := range t.Fields() {
		part := m.layoutOf(field.Type())
		l.size += part.size
		l.strings += part.strings
		l.interfaces += part.interfaces
		l.pointers = l.pointers || part.pointers
		l.generic = l.generic || part.generic
		l.open = l.open || part.open
		l.direct = l.direct || part.direct
		l.registers = l.registers && part.registers
	}
	if !l.open {
		l.size = m.pass.TypesSizes.Sizeof(t)
	}
	l.direct = l.direct && l.size == m.arch.WordSize
	l.registers = l.registers && l.size <= maxRegisterFields*m.arch.WordSize
	return l
}

// core returns the underlying type. For a type parameter it returns that of the
// first type in its constraint, or the parameter itself if there is none.
func core(t types.Type) types.Type {
	if t == nil {
		return types.Typ[types.Invalid]
	}
	param, ok := types.Unalias(t).(*types.TypeParam)
	if !ok {
		return t.Underlying()
	}
	for term := range terms(param.Constraint()) {
		return term
	}
	return param
}

// terms yields the underlying types that a constraint lists.
func terms(t types.Type) iter.Seq[types.Type] {
	return func(yield func(types.Type) bool) { yieldTerms(t, yield) }
}

func yieldTerms(t types.Type, yield func(types.Type) bool) bool {
	switch u := t.Underlying().(type) {
	case *types.Union:
		for term := range u.Terms() {
			if !yieldTerms(term.Type(), yield) {
				return false
			}
		}
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			if !yieldTerms(embedded, yield) {
				return false
			}
		}
	default:
		return yield(u)
	}
	return true
}

// isNumeric reports whether a type parameter stands for numbers only.
func isNumeric(param types.Type) bool {
	for term := range terms(param) {
		if !hasInfo(term, types.IsNumeric) {
			return false
		}
	}
	return hasInfo(param, types.IsNumeric)
}

// outsideHeap reports whether t is one of the runtime's types that the collector ignores.
func outsideHeap(t types.Type) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Name() == "NotInHeap" {
		return true
	}
	fields, ok := t.Underlying().(*types.Struct)
	return ok && fields.NumFields() > 0 && outsideHeap(fields.Field(0).Type())
}

func is[T types.Type](t types.Type) bool {
	_, ok := core(t).(T)
	return ok
}

func hasInfo(t types.Type, info types.BasicInfo) bool {
	basic, ok := core(t).(*types.Basic)
	return ok && basic.Info()&info != 0
}

// pointee returns what a pointer type points to, and any other type unchanged.
func pointee(t types.Type) types.Type {
	if pointer, ok := core(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}
