package knowledge

import "go/types"

// A MethodCall is one that a library function makes on an operand, before it returns.
type MethodCall struct {
	Operand int // the receiver counts; Listed stands for each of the variadic ones
	Method  string
	Unless  string // a method that is called instead, if the operand has it
}

// Listed is the Operand of a call that is made on each variadic operand.
const Listed = -1

// methodCalls follows the documentation of Go 1.26. Levels below Info are left out, since by default they log nothing.
var methodCalls = []struct {
	owners, names string
	calls         []MethodCall
}{
	{"encoding/json", "Marshal MarshalIndent", []MethodCall{{0, "MarshalJSON", ""}}},
	{"encoding/json.Encoder", "Encode", []MethodCall{{1, "MarshalJSON", ""}}},
	{"io", "Copy CopyN CopyBuffer", []MethodCall{{0, "Write", "ReadFrom"}, {1, "Read", "WriteTo"}}},
	{"io", "WriteString", []MethodCall{{0, "Write", "WriteString"}}},
	{"io", "ReadAll ReadFull ReadAtLeast", []MethodCall{{0, "Read", ""}}},
	{"encoding/binary", "Read", []MethodCall{{0, "Read", ""}}},
	{"encoding/binary", "Write", []MethodCall{{0, "Write", ""}}},
	{"sort", "Sort Stable IsSorted", []MethodCall{{0, "Len", ""}}},
	{"container/heap", "Init Fix", []MethodCall{{0, "Len", ""}}},
	{"container/heap", "Push", []MethodCall{{0, "Push", ""}, {0, "Len", ""}}},
	{"container/heap", "Pop Remove", []MethodCall{{0, "Len", ""}, {0, "Pop", ""}}},
	{"log/slog log/slog.Logger", "Info Warn Error InfoContext WarnContext ErrorContext", []MethodCall{{Listed, "LogValue", ""}}},
}

var methodCallRows = func() map[key][]MethodCall {
	rows := map[key][]MethodCall{}
	for _, row := range methodCalls {
		for _, k := range (entry{owners: row.owners, names: row.names}).keys() {
			rows[k] = row.calls
		}
	}
	return rows
}()

// MethodCalls returns those that fn makes, which may be nil.
func MethodCalls(fn *types.Func) []MethodCall {
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	return lookup(methodCallRows, fn)
}
