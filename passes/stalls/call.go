package stalls

import (
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// countName matches the integer parameters that say how much there is to do.
var countName = regexp.MustCompile(`^(n|(?i:.*(len|length|size|count|blocks)))$`)

// call judges a call, if it reaches assembly that loops.
func (f *finder) call(c call) *Work {
	for _, target := range c.targets {
		fn, ok := target.Object().(*types.Func)
		if ok && f.sweeps(fn) != 0 && len(c.syntax.Args) == len(c.instr.Common().Args) {
			return f.sweep(c, fn)
		}
	}
	return nil
}

func (f *finder) sweep(c call, fn *types.Func) *Work {
	t := f.index.newTracer()
	work := &Work{Node: c.syntax, Assembly: fn}
	var sizes []Size
	var kinds []types.Type
	for i, arg := range c.instr.Common().Args {
		if f.sweeps(fn)&(1<<i) == 0 {
			continue
		}
		param := fn.Signature().Params().At(i)
		if isInteger(param.Type()) && !countName.MatchString(param.Name()) && !derivesFromLength(arg) {
			continue
		}
		size := t.size(arg, in(c.instr))
		switch pos := c.syntax.Pos(); {
		case size.Kind != Unbounded:
		case advancesAfter(c.instr, arg):
			size = unknown(pos, "the loop around the call goes on with the rest, so "+fn.Name()+" takes only a part")
		case size.chosen && f.index.repeats(c.instr.Block()):
			size = unknown(pos, "each pass of the loop around the call takes one piece, such as a row, of a size that importers choose")
		case size.chosen && takesOnlyArrays(fn):
			size = unknown(pos, "all the data that "+fn.Name()+" gets is in arrays of a fixed size")
		}
		work.Operands = append(work.Operands, c.syntax.Args[i])
		sizes, kinds = append(sizes, size), append(kinds, param.Type())
	}
	if len(sizes) == 0 {
		return nil
	}
	// Of a source and a destination, either may set the length, and a count overrides
	// both. A short slice of another type is a key or a table.
	deciding := slices.IndexFunc(sizes, func(s Size) bool { return s.Kind == Unbounded })
	deciding = max(deciding, 0)
	longest := deciding
	for i, size := range sizes {
		if (isInteger(kinds[i]) || types.Identical(kinds[i], kinds[longest])) && size.Kind < sizes[deciding].Kind {
			deciding = i
		}
	}
	work.Operand, work.Size = work.Operands[deciding], sizes[deciding]
	work.Inputs, work.OtherInputs = t.inputs, t.otherInputs
	return work
}

// takesOnlyArrays reports whether fn gets pointers to arrays, and nothing else but numbers.
func takesOnlyArrays(fn *types.Func) (found bool) {
	for param := range fn.Signature().Params().Variables() {
		if _, isArray := arrayLength(param.Type()); isArray {
			found = true
		} else if !isInteger(param.Type()) {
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
