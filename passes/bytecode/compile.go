package bytecode

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// maxSelectCases is the width of the mask in a Select.
const maxSelectCases = 31

type compiler struct {
	*Library
	code     *Code
	operands map[ssa.Value]Operand
	edges    []blockEdge // parallel to code.Edges
}

type blockEdge struct{ from, to *ssa.BasicBlock }

func (l *Library) compile(fn *ssa.Function) *Code {
	c := &compiler{Library: l, operands: map[ssa.Value]Operand{}}
	c.code = &Code{Name: fn.String(), Params: int32(len(fn.Params)), Traits: l.traits.Of(fn), Constants: []Constant{{}}}
	for _, param := range fn.Params {
		c.operand(param)
	}
	for _, variable := range fn.FreeVars {
		c.operand(variable)
	}
	starts := make([]int32, len(fn.Blocks))
	size := 0
	for _, block := range fn.Blocks {
		size += len(block.Instrs)
	}
	source := make([]ssa.Instruction, 0, size)
	c.code.Instrs = make([]Instr, 0, size)
	for _, block := range fn.Blocks {
		starts[block.Index] = int32(len(c.code.Instrs))
		for _, instr := range block.Instrs {
			if _, isPhi := instr.(*ssa.Phi); isPhi {
				continue // it is set by the edges
			}
			in := c.instruction(instr)
			if in.Op == Call || in.Op == Send || in.Op == Receive || in.Op == Select {
				in = in.with(Repeats, c.repeats(block))
			}
			if in.Dst = -1; isValue(instr) {
				in.Dst = c.operand(instr.(ssa.Value))
			}
			c.code.Instrs, source = append(c.code.Instrs, in), append(source, instr)
		}
	}
	c.link(fn, starts)
	if fn.Syntax() != nil {
		c.code.fn, c.code.source = fn, source
		for ; fn != nil; fn = fn.Parent() {
			c.code.Declaration = fn.String()
		}
	}
	return c.code
}

func isValue(instr ssa.Instruction) bool {
	_, ok := instr.(ssa.Value)
	return ok
}

const zero = ^Operand(0)

func (c *compiler) operand(v ssa.Value) Operand {
	if v == nil {
		return zero
	}
	operand, known := c.operands[v]
	if known {
		return operand
	}
	switch v := v.(type) {
	case *ssa.Const:
		return c.constant(constantOf(v))
	case *ssa.Global:
		operand = c.constant(Constant{Kind: Global, Text: v.String()})
	case *ssa.Function:
		operand = c.constant(Constant{Kind: Func, Int: int64(c.add(c.static(v)))})
	default:
		operand = c.code.Registers
		c.code.Registers++
	}
	c.operands[v] = operand
	return operand
}

func (c *compiler) constant(k Constant) Operand {
	if k.Kind == Zero {
		return zero
	}
	c.code.Constants = append(c.code.Constants, k)
	return ^Operand(len(c.code.Constants) - 1)
}

func constantOf(v *ssa.Const) Constant {
	switch {
	case v.Value == nil:
		return Constant{}
	case v.Value.Kind() == constant.Bool:
		if constant.BoolVal(v.Value) {
			return Constant{Kind: Integer, Int: 1}
		}
		return Constant{}
	case v.Value.Kind() == constant.String:
		if constant.StringVal(v.Value) == "" {
			return Constant{}
		}
	case constant.Sign(v.Value) == 0:
		return Constant{}
	case v.Value.Kind() == constant.Int:
		if n, exact := constant.Int64Val(v.Value); exact {
			return Constant{Kind: Integer, Int: n}
		}
	}
	return Constant{Kind: Text, Text: v.Value.String()} // long strings are shortened
}

func (c *compiler) op(op Op, x int, operands ...ssa.Value) Instr {
	in := Instr{Op: op, X: int32(x), Args: make([]Operand, len(operands))}
	for i, operand := range operands {
		in.Args[i] = c.operand(operand)
	}
	return in
}

func (in Instr) with(flags Flags, set bool) Instr {
	if set {
		in.Flags |= flags
	}
	return in
}

func (c *compiler) instruction(instr ssa.Instruction) Instr {
	switch v := instr.(type) {
	case *ssa.Alloc:
		in := c.op(Alloc, 0)
		if array, ok := v.Type().(*types.Pointer).Elem().Underlying().(*types.Array); ok {
			in.X = int32(min(array.Len(), 1<<30))
		}
		return in
	case *ssa.Store:
		// The compiler stores nothing for "return x" where x is the named result.
		if load, ok := v.Val.(*ssa.UnOp); ok && load.Op == token.MUL && load.X == v.Addr && load.Block() == v.Block() && !storesBetween(load, v) {
			return c.op(Move, 0, nil)
		}
		return c.op(Store, 0, v.Addr, v.Val).with(OnError, isError(v.Val.Type()))
	case *ssa.UnOp:
		switch v.Op {
		case token.MUL:
			return c.op(Load, 0, v.X).with(OnError, isError(v.Type()))
		case token.ARROW:
			return c.op(Receive, 0, v.X).with(CommaOk, v.CommaOk)
		case token.NOT:
			return c.op(Binary, int(token.EQL), v.X, nil)
		case token.SUB:
			return c.op(Binary, int(token.SUB), nil, v.X)
		}
	case *ssa.BinOp:
		return c.op(Binary, int(v.Op), v.X, v.Y).with(OnReference, place.IsReference(v.X.Type())).with(OnError, isError(v.X.Type()))
	case *ssa.FieldAddr:
		return c.op(FieldAddr, v.Field, v.X)
	case *ssa.Field:
		return c.op(Field, v.Field, v.X)
	case *ssa.Extract:
		return c.op(Field, v.Index, v.Tuple)
	case *ssa.IndexAddr:
		return c.op(IndexAddr, 0, v.X, v.Index)
	case *ssa.Slice:
		return c.op(Slice, 0, v.X, v.Low, v.High).with(ToEnd, v.High == nil).with(Capped, v.Max != nil)
	case *ssa.MakeSlice:
		return c.op(MakeSlice, 0, v.Len, v.Cap)
	case *ssa.MakeMap:
		return c.op(MakeMap, 0)
	case *ssa.MakeChan:
		return c.op(MakeChan, 0, v.Size)
	case *ssa.MakeClosure:
		return c.op(MakeClosure, c.add(c.static(v.Fn.(*ssa.Function))), v.Bindings...)
	case *ssa.ChangeType:
		return c.op(Move, 0, v.X)
	case *ssa.ChangeInterface:
		return c.op(Move, 0, v.X)
	case *ssa.Convert:
		if isInteger(v.Type()) && isInteger(v.X.Type()) {
			return c.op(Move, 0, v.X)
		}
	case *ssa.MakeInterface:
		return c.op(Box, c.addType(v.X.Type(), v.Type()), v.X)
	case *ssa.TypeAssert:
		target := -1
		if !types.IsInterface(v.AssertedType) {
			target = c.addType(v.AssertedType, nil)
		}
		return c.op(Assert, target, v.X).with(CommaOk, v.CommaOk)
	case *ssa.Lookup:
		if _, isString := v.X.Type().Underlying().(*types.Basic); !isString {
			return c.op(Lookup, 0, v.X, v.Index).with(CommaOk, v.CommaOk)
		}
	case *ssa.MapUpdate:
		return c.op(MapUpdate, 0, v.Map, v.Key, v.Value)
	case *ssa.Range:
		return c.op(Range, 0, v.X)
	case *ssa.Next:
		return c.op(Next, 0, v.Iter)
	case *ssa.Send:
		return c.op(Send, 0, v.Chan, v.X)
	case *ssa.Select:
		return c.selection(v)
	case *ssa.Call:
		return c.call(Call, &v.Call)
	case *ssa.Go:
		return c.call(Go, &v.Call)
	case *ssa.Defer:
		if v.DeferStack != nil && ssaindex.IsLoopBody(v.Parent()) {
			return c.op(Panic, 0) // it belongs to another frame, so the run cannot go on
		}
		return c.call(Defer, &v.Call)
	case *ssa.RunDefers:
		return c.op(RunDefers, 0)
	case *ssa.Jump:
		return c.op(Jump, c.edge(v.Block(), 0))
	case *ssa.If:
		in := c.op(If, c.edge(v.Block(), 0), v.Cond).with(Counts, c.counts(v)).with(Heads, c.heads(v.Block()))
		in.Y = int32(c.edge(v.Block(), 1))
		return in
	case *ssa.Return:
		return c.op(Return, 0, v.Results...)
	case *ssa.Panic:
		return c.op(Panic, 0)
	}
	var operands []ssa.Value
	for _, operand := range instr.Operands(nil) {
		operands = append(operands, *operand)
	}
	return c.op(Unknown, 0, operands...)
}

func storesBetween(load *ssa.UnOp, store *ssa.Store) bool {
	instrs := load.Block().Instrs
	return slices.ContainsFunc(instrs[slices.Index(instrs, ssa.Instruction(load)):slices.Index(instrs, ssa.Instruction(store))], func(instr ssa.Instruction) bool {
		other, stores := instr.(*ssa.Store)
		_, calls := instr.(*ssa.Call)
		return calls || stores && other.Addr == store.Addr
	})
}

func (c *compiler) selection(v *ssa.Select) Instr {
	if len(v.States) > maxSelectCases {
		return c.op(Panic, 0)
	}
	var operands []ssa.Value
	sends := 0
	for i, state := range v.States {
		if operands = append(operands, state.Chan, state.Send); state.Dir == types.SendOnly {
			sends |= 1 << i
		}
	}
	return c.op(Select, sends, operands...).with(HasDefault, !v.Blocking)
}

func (c *compiler) call(op Op, call *ssa.CallCommon) Instr {
	operands := ssaindex.Operands(call)
	callee := Callee{Results: int32(call.Signature().Results().Len())}
	switch target := call.Value.(type) {
	case *ssa.Builtin:
		callee.Kind, callee.Name = Builtin, target.Name()
	case *ssa.Function:
		callee = c.static(target)
	default:
		if call.IsInvoke() {
			callee.Kind, callee.Name, callee.Model = Interface, call.Method.Name(), knowledge.ModelOf(call.Method, false)
		} else {
			callee.Kind, operands = Dynamic, slices.Concat([]ssa.Value{target}, operands)
		}
	}
	if callee.Model == knowledge.Opaque && callee.Kind != Static {
		callee.Model = guessDynamic(call)
	}
	in := c.op(op, c.add(callee), operands...)
	for i, operand := range operands[:min(len(operands), 31)] {
		if knowledge.CarriesNoSignal(operand.Type()) {
			in.Y |= 1 << i
		}
		if callee.Kind != Builtin && callee.Kind != Dynamic && callee.Model <= knowledge.Plain && place.Treatment(call, i) == knowledge.Overwrites {
			in.Writes |= 1 << i
		}
		if closure, ok := operand.(*ssa.MakeClosure); ok {
			in = in.with(Iterates, ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)))
		}
	}
	if results := call.Signature().Results(); results.Len() == 1 {
		_, basic := results.At(0).Type().Underlying().(*types.Basic)
		in = in.with(Scalar, basic).with(Constructs, !basic && !isError(results.At(0).Type()))
	}
	return in
}

// guessDynamic goes by the name of a func variable or field, as in log.Fatalf or s.exit.
func guessDynamic(call *ssa.CallCommon) knowledge.Model {
	if !call.IsInvoke() && knowledge.GuessAborts(ssaindex.LastName(call.Value)) {
		return knowledge.Halts
	}
	return knowledge.Opaque
}

func (c *compiler) add(callee Callee) int {
	c.code.Callees = append(c.code.Callees, callee)
	return len(c.code.Callees) - 1
}

// addType describes t, with the methods of the interface that it is put into.
func (c *compiler) addType(t, into types.Type) int {
	described := Type{Name: typeName(t)}
	if into != nil {
		if methods, ok := into.Underlying().(*types.Interface); ok {
			for wanted := range methods.Methods() {
				if method, ok := c.method(t, wanted.Pkg(), wanted.Name()); ok {
					described.Methods = append(described.Methods, method)
				}
			}
		}
	}
	c.code.Types = append(c.code.Types, described)
	return len(c.code.Types) - 1
}

// typeName is empty for any type whose identity cannot be told from its spelling.
func typeName(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Pointer:
		if elem := typeName(t.Elem()); elem != "" {
			return "*" + elem
		}
	case *types.Named:
		if t.TypeArgs().Len() == 0 && t.Obj().Pkg() != nil {
			return t.Obj().Pkg().Path() + "." + t.Obj().Name()
		}
	}
	return ""
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

func isError(t types.Type) bool { return t == types.Universe.Lookup("error").Type() }
