package preempt

import (
	"go/constant"
	"go/token"
	"go/types"
)

// An operation is something other than a call that the compiler turns into a
// call of the runtime (cmd/compile/internal/walk and ssagen). The functions
// below return nil where it emits plain instructions.
type operation struct {
	levels levels
	why    string
}

var (
	mapLookup    = &operation{certain, "a map lookup calls the runtime"}
	mapUpdate    = &operation{certain, "a map update calls the runtime"}
	mapRange     = &operation{certain, "ranging over a map calls the runtime"}
	mapMake      = &operation{presumed, "making a map calls the runtime"}
	chanSend     = &operation{certain, "a channel send calls the runtime"}
	chanReceive  = &operation{certain, "a channel receive calls the runtime"}
	chanSelect   = &operation{certain, "a select calls the runtime"}
	chanLen      = &operation{certain, "len of a channel calls the runtime"}
	chanClose    = &operation{certain, "closing a channel calls the runtime"}
	chanMake     = &operation{certain, "making a channel calls the runtime"}
	goStatement  = &operation{certain, "a go statement calls the runtime"}
	deferral     = &operation{presumed, "a defer statement calls the runtime"}
	printing     = &operation{certain, "printing calls the runtime"}
	recovery     = &operation{presumed, "recover calls the runtime"}
	panicking    = &operation{certain, "a panic calls the runtime"}
	allocation   = &operation{presumed, "a heap allocation calls the runtime"}
	boxing       = &operation{presumed, "putting a value in an interface allocates"}
	growth       = &operation{presumed, "a growing append calls the runtime"}
	joining      = &operation{certain, "joining strings calls the runtime"}
	recoding     = &operation{presumed, "a string conversion calls the runtime"}
	stringMinMax = &operation{certain, "min or max of strings calls the runtime"}
	deepEquality = &operation{presumed, "comparing interfaces or composite values calls the runtime"}
	assertion    = &operation{presumed, "a conversion between interface types calls the runtime"}
	arithmetic   = &operation{presumed, "this arithmetic calls the runtime on the target"}
	smallHelper  = &operation{presumed, "it calls a helper of the runtime that has a stack check on the target"}

	// uncheckedCall ends up in assembly or nosplit code, or is made only to panic.
	uncheckedCall = &operation{levels: free}
)

// leafHelper is a call of a leaf in the runtime.
func (m *model) leafHelper() *operation {
	if m.arch.LeafLocals == 0 {
		return smallHelper
	}
	return uncheckedCall
}

// runtimeCheck is a bounds, divide or shift check.
func (m *model) runtimeCheck() *operation {
	if m.arch.FreePanics {
		return nil
	}
	return uncheckedCall
}

// decoding is a step of a range over a string, which calls the runtime only
// for runes beyond ASCII.
func (m *model) decoding() *operation {
	if m.arch.FreePanics {
		return uncheckedCall
	}
	return smallHelper
}

// binary classifies x op y for operands of type t. Each value is nil unless
// that operand is constant.
func (m *model) binary(op token.Token, t types.Type, x, y constant.Value) *operation {
	switch op {
	case token.EQL, token.NEQ:
		if x == nil {
			x = y
		}
		return m.equality(t, x)
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		if hasInfo(t, types.IsString) {
			return uncheckedCall
		}
	case token.ADD:
		if hasInfo(t, types.IsString) {
			return joining
		}
	case token.QUO, token.REM:
		switch {
		case hasInfo(t, types.IsComplex), hasInfo(t, types.IsInteger) && m.layoutOf(t).size > m.arch.WordSize:
			return arithmetic
		case hasInfo(t, types.IsInteger) && y == nil:
			return m.runtimeCheck()
		}
	}
	return nil
}

// equality follows walkCompare and walkCompareString.
func (m *model) equality(t types.Type, operand constant.Value) *operation {
	inlineBytes := int64(6)
	if m.arch.MergesLoads {
		inlineBytes = 2 * m.arch.WordSize
	}
	l := m.layoutOf(t)
	byField := is[*types.Struct](t) && l.size <= 4*m.arch.WordSize
	switch {
	case operand != nil && operand.Kind() == constant.String && int64(len(constant.StringVal(operand))) <= inlineBytes:
		return nil
	case hasInfo(t, types.IsString):
		return uncheckedCall
	case l.interfaces > 0, l.generic, l.strings > 0 && !byField:
		return deepEquality
	case l.strings > 0, is[*types.Array](t) && l.size > inlineBytes, is[*types.Struct](t) && !byField:
		return uncheckedCall
	}
	return nil
}

// conversion classifies a conversion, explicit or not, of a value that is not constant.
func (m *model) conversion(from, to types.Type) *operation {
	switch {
	case is[*types.Interface](to) && is[*types.Interface](from):
		if core(to).(*types.Interface).Empty() || types.Identical(core(from), core(to)) {
			return nil
		}
		return m.interfaceAssertion()
	case is[*types.Interface](to):
		if l := m.layoutOf(from); l.generic || l.size > 1 && !l.direct {
			return boxing
		}
	case hasInfo(from, types.IsString) != hasInfo(to, types.IsString):
		return recoding
	case is[*types.Slice](from) && !is[*types.Slice](to):
		return m.runtimeCheck()
	case hasInfo(from, types.IsFloat) != hasInfo(to, types.IsFloat) && m.arch.WordSize == 4:
		return arithmetic
	}
	return nil
}

// interfaceAssertion asks for an interface type, which the call site soon caches.
func (m *model) interfaceAssertion() *operation {
	if m.arch.CachesAssertions {
		return uncheckedCall
	}
	return assertion
}

func (m *model) typeAssertion(to types.Type, commaOK bool) *operation {
	if iface, ok := core(to).(*types.Interface); ok && !iface.Empty() {
		return m.interfaceAssertion()
	}
	if commaOK {
		return nil
	}
	return uncheckedCall
}

// builtinCall classifies the built-in functions that the type of their first
// argument decides, which is all but append, make and new.
func (m *model) builtinCall(name string, first types.Type) *operation {
	switch name {
	case "len":
		if is[*types.Chan](first) {
			return chanLen
		}
	case "cap":
		if is[*types.Chan](first) {
			return m.leafHelper()
		}
	case "clear", "delete":
		if is[*types.Map](first) {
			return mapUpdate
		}
		return uncheckedCall
	case "min", "max":
		if hasInfo(first, types.IsString) {
			return stringMinMax
		}
		if hasInfo(first, types.IsFloat) && m.arch.LeafLocals <= 1 {
			return arithmetic
		}
	case "copy", "Slice", "String":
		return uncheckedCall
	case "close":
		return chanClose
	case "print", "println":
		return printing
	case "recover":
		return recovery
	case "panic":
		return panicking
	}
	return nil
}
