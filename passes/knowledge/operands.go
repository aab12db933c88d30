package knowledge

import (
	"go/types"
	"slices"
	"strings"
)

// A Treatment is what a library function does with one of its operands.
// Source: the documentation of the standard library, Go 1.26, and the
// conventions that other libraries and interfaces take from it.
type Treatment int

const (
	Unstated     Treatment = iota // it may look at the operand
	Overwrites                    // it replaces what the operand refers to
	Extends                       // it changes the operand but keeps the bytes that it lent out
	Appends                       // it returns the operand, appended to
	Narrows                       // its result refers to the operand, or to parts of it
	Lends                         // it returns memory that belongs to the operand
	Ignores                       // it does not look behind the operand
	Synchronises                  // it is safe for concurrent use and stores nothing of the user's
	LoadsAtomically
	StoresAtomically
)

// OperandTreatment returns the contract of fn for an operand, where a receiver
// is operand 0. It is for functions whose bodies are out of sight.
func OperandTreatment(fn *types.Func, operand int) Treatment {
	sig := fn.Signature()
	if sig.Recv() != nil {
		if operand == 0 {
			return receiverContract(fn)
		}
		operand--
	}
	if fn.Pkg() == nil || sig.Params().Len() == 0 {
		return Unstated
	}
	param := sig.Params().At(min(operand, sig.Params().Len()-1))
	if operand == 0 && sig.Recv() == nil {
		if contract, ok := firstOperandTreatment(fn); ok {
			return contract
		}
	}
	typ := param.Type()
	if sig.Variadic() && operand >= sig.Params().Len()-1 {
		typ = typ.(*types.Slice).Elem()
	}
	switch typ := typ.Underlying().(type) {
	case *types.Slice:
		return sliceContract(fn, param, operand)
	case *types.Interface:
		if isLastOperand(sig, operand) && decodes(fn) && (typ.Empty() || strings.HasPrefix(fn.Name(), "Unmarshal")) {
			return Overwrites
		}
	}
	return Unstated
}

// isLastOperand reports whether nothing but options follows an operand.
func isLastOperand(sig *types.Signature, operand int) bool {
	last := sig.Params().Len() - 1
	if sig.Variadic() {
		if rest, ok := sig.Params().At(last).Type().(*types.Slice).Elem().Underlying().(*types.Interface); !ok || !rest.Empty() {
			return operand == last-1
		}
	}
	return operand >= last
}

var receiverContracts = map[string]Treatment{
	"(*bufio.Reader).Peek":           Lends,
	"(*bufio.Reader).ReadLine":       Lends,
	"(*bufio.Reader).ReadSlice":      Lends,
	"(*bufio.Scanner).Bytes":         Lends,
	"(*bufio.Scanner).Scan":          Overwrites,
	"(*bytes.Buffer).Bytes":          Lends,
	"(*bytes.Buffer).Reset":          Overwrites,
	"(*bytes.Buffer).Truncate":       Overwrites,
	"(*bytes.Buffer).Write":          Extends,
	"(*bytes.Buffer).WriteByte":      Extends,
	"(*bytes.Buffer).WriteRune":      Extends,
	"(*bytes.Buffer).WriteString":    Extends,
	"(*strings.Builder).Reset":       Overwrites,
	"(*strings.Builder).Write":       Extends,
	"(*strings.Builder).WriteByte":   Extends,
	"(*strings.Builder).WriteRune":   Extends,
	"(*strings.Builder).WriteString": Extends,
	"(*strings.Reader).Reset":        Overwrites,
	"(net/http.Header).Add":          Overwrites,
	"(net/http.Header).Set":          Overwrites,
	"(net/url.Values).Add":           Overwrites,
	"(net/url.Values).Set":           Overwrites,
}

// Recalls reports whether a method that lends memory also overwrites what it
// lent before.
func Recalls(fn *types.Func) bool {
	name := fn.FullName()
	return name == "(*bufio.Reader).ReadLine" || name == "(*bufio.Reader).ReadSlice" || LendsIf(fn) != ""
}

// LendsIf returns the field of its receiver by which a method is told to lend
// its result, or "".
func LendsIf(fn *types.Func) string {
	if fn.Name() == "Read" && fn.FullName() == "(*encoding/csv.Reader).Read" {
		return "ReuseRecord"
	}
	return ""
}

func receiverContract(fn *types.Func) Treatment {
	if contract, ok := receiverContracts[fn.FullName()]; ok || fn.Pkg() == nil {
		return contract
	}
	sig := fn.Signature()
	_, byPointer := sig.Recv().Type().(*types.Pointer)
	switch path := fn.Pkg().Path(); {
	case path == "sync":
		return Synchronises
	case path == "sync/atomic":
		return atomicContract(fn)
	case path == "math/big" && byPointer && sig.Recv().Name() == "z":
		return Overwrites // the package names its result z
	case byPointer && strings.HasPrefix(fn.Name(), "Unmarshal"):
		return Overwrites
	}
	return Unstated
}

func atomicContract(fn *types.Func) Treatment {
	if strings.HasPrefix(fn.Name(), "Load") {
		return LoadsAtomically
	}
	return StoresAtomically
}

func firstOperandTreatment(fn *types.Func) (Treatment, bool) {
	name := fn.Name()
	switch fn.Pkg().Path() {
	case "sync/atomic":
		return atomicContract(fn), true
	case "runtime":
		return Ignores, name == "KeepAlive" || name == "SetFinalizer"
	case "bytes":
		return Narrows, hasAnyPrefix(name, "Trim", "Cut", "Fields", "Split", "NewReader")
	case "slices":
		return Overwrites, name == "Reverse" || strings.HasPrefix(name, "Sort") && !strings.HasPrefix(name, "Sorted")
	case "sort":
		return Overwrites, slices.Contains([]string{"Float64s", "Ints", "Slice", "SliceStable", "Strings"}, name)
	case "maps":
		return Overwrites, name == "Copy"
	}
	return Unstated, false
}

func sliceContract(fn *types.Func, param *types.Var, operand int) Treatment {
	name, results := fn.Name(), fn.Signature().Results()
	if operand == 0 && results.Len() > 0 && types.Identical(results.At(0).Type(), param.Type()) {
		if param.Name() == "dst" || strings.HasPrefix(name, "Append") || name == "Sum" {
			return Appends
		}
		return Unstated
	}
	if !types.Identical(param.Type().Underlying(), types.NewSlice(types.Typ[types.Byte])) {
		return Unstated
	}
	counts := results.Len() > 1 && types.Identical(results.At(0).Type(), types.Typ[types.Int])
	switch {
	case counts && hasAnyPrefix(name, "Read", "Recv", "Pread"): // io.Reader and its kin
		return Overwrites
	case param.Name() == "dst", operand == 0 && hasAnyPrefix(name, "PutUint", "PutUvarint", "PutVarint"):
		return Overwrites
	}
	return Unstated
}

// decodes reports whether fn fills in its last parameter, an interface that
// holds a pointer.
func decodes(fn *types.Func) bool {
	switch fn.FullName() {
	case "encoding/binary.Read", "errors.As":
		return true
	}
	return hasAnyPrefix(fn.Name(), "Decode", "Unmarshal", "Scan", "Sscan", "Fscan", "StructScan", "RecvMsg", "ReadJSON")
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
