package stalls

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/ssaindex"
)

// sweeperOf returns an assembly function that loops, if a call can reach one.
func (f *finder) sweeperOf(call *ssa.Call) *types.Func {
	if call.Call.IsInvoke() {
		return nil // assembly has no methods
	}
	targets, _ := f.flow.Callees(&call.Call)
	for _, target := range targets {
		if target.Func != nil && f.sweeps(target.Func) != 0 {
			return target.Func
		}
	}
	return nil
}

func (f *finder) call(t *size.Tracer, call *ssa.Call, fn *types.Func) *Work {
	syntax, ok := f.exprAt(call.Pos()).(*ast.CallExpr)
	if !ok || len(syntax.Args) != len(call.Call.Args) {
		return nil
	}
	work := &Work{Node: syntax, Assembly: fn, Scans: f.compiler.Func(fn).Scans}
	operands := f.lengthsOf(call, fn)
	if len(operands) == 0 {
		return nil
	}
	var sizes []size.Size
	for _, i := range operands {
		arg := call.Call.Args[i]
		s := t.Of(arg, call)
		switch pos := syntax.Pos(); {
		case s.Kind != size.Large:
		case advancesAfter(call, arg):
			s = size.Because(size.Unknown, pos, "the loop around the call goes on with the rest, so "+fn.Name()+" takes only a part")
		case s.Chosen && f.flow.Program.Innermost(call.Block()) != nil:
			s = size.Because(size.Unknown, pos, "each pass of the loop around the call takes one piece, such as a row, of a size that importers choose")
		case s.Chosen && takesOnlyArrays(fn):
			s = size.Because(size.Unknown, pos, "all the data that "+fn.Name()+" gets is in arrays of a fixed size")
		}
		work.Operands, sizes = append(work.Operands, syntax.Args[i]), append(sizes, s)
	}
	// Of a source and a destination, either may set the length, and a count overrides
	// both. A short slice of another type is a key or a table.
	kind := func(i int) types.Type { return call.Call.Args[operands[i]].Type() }
	longest := max(slices.IndexFunc(sizes, func(s size.Size) bool { return s.Kind == size.Large }), 0)
	deciding := longest
	for i, s := range sizes {
		if (size.IsInteger(kind(i)) || types.Identical(kind(i), kind(longest))) && s.Kind < sizes[deciding].Kind {
			deciding = i
		}
	}
	work.Operand, work.Size = work.Operands[deciding], sizes[deciding]
	if count := call.Call.Args[operands[deciding]]; deciding != longest && sizes[longest].Kind == size.Large && size.IsInteger(count.Type()) && !derivesFromLength(count) {
		work.Size = size.Because(size.Unknown, work.Operand.Pos(), "this number may limit the work, or mean something else")
	}
	if loop := f.flow.Program.Innermost(call.Block()); loop != nil && work.Size.Kind == size.Small {
		if _, found := f.pointIn(loop); !found && size.New(f.pass, call.Pos(), small).Iterations(loop).Kind != size.Small {
			work.Size = size.Because(size.Unknown, syntax.Pos(), "no stack check lies between the chunks, and a signal seldom hits there")
		}
	}
	return work
}

// lengthsOf returns the indices of the arguments that say how much there is to do: the data whose
// length fn loads, and the numbers that derive from a length. Failing such a number, the count
// is the first that is as wide as a length, or that comes after a pointer.
func (f *finder) lengthsOf(call *ssa.Call, fn *types.Func) (operands []int) {
	count, counted := -1, false
	for i, arg := range call.Call.Args {
		switch basic, _ := arg.Type().Underlying().(*types.Basic); {
		case f.sweeps(fn)&(1<<i) == 0:
		case !size.IsInteger(arg.Type()):
			operands = append(operands, i)
		case derivesFromLength(arg):
			operands, counted = append(operands, i), true
		case count >= 0:
		case basic.Kind() == types.Int, basic.Kind() == types.Uint, i > 0 && isPointer(call.Call.Args[i-1].Type()):
			count = i
		}
	}
	if count >= 0 && !counted {
		operands = append(operands, count)
		slices.Sort(operands)
	}
	return operands
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok || types.Identical(t.Underlying(), types.Typ[types.UnsafePointer])
}

// takesOnlyArrays reports whether fn gets pointers to arrays, and nothing else but numbers.
func takesOnlyArrays(fn *types.Func) (found bool) {
	for param := range fn.Signature().Params().Variables() {
		if _, isArray := size.ArrayLength(param.Type()); isArray {
			found = true
		} else if !size.IsInteger(param.Type()) {
			return false
		}
	}
	return found
}

func derivesFromLength(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Convert:
		return derivesFromLength(v.X)
	case *ssa.BinOp:
		return derivesFromLength(v.X)
	}
	return ssaindex.LengthOperand(v) != nil
}

// advancesAfter reports whether the call is in a loop that drops the front of data afterwards.
func advancesAfter(call ssa.CallInstruction, data ssa.Value) bool {
	phi, ok := data.(*ssa.Phi)
	return ok && slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool {
		rest, ok := edge.(*ssa.Slice)
		return ok && rest.X == phi && rest.Low != nil && call.Block().Dominates(rest.Block())
	})
}
