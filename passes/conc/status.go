package conc

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// failure returns the outcome by which a result of type t reports a failure.
func failure(t types.Type) outcome {
	switch {
	case isError(t) || isBasic(t, types.IsInteger):
		return nonZero
	case isBasic(t, types.IsBoolean):
		return zero
	}
	return Either
}

// resultFailure is [failure] for a function's last result.
func resultFailure(sig *types.Signature) outcome {
	if n := sig.Results().Len(); n > 0 {
		return failure(sig.Results().At(n - 1).Type())
	}
	return Either
}

// forward looks through conversions, and through a variable that was assigned
// just before, as captured variables and the results of functions that defer are.
func forward(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.ChangeType:
		return forward(v.X)
	case *ssa.Convert:
		return forward(v.X)
	case *ssa.UnOp:
		if v.Op != token.MUL {
			break
		}
		instrs := v.Block().Instrs[:slices.Index(v.Block().Instrs, ssa.Instruction(v))]
		for block, hops := v.Block(), 0; hops < 4; hops++ {
			for _, instr := range slices.Backward(instrs) {
				if store, ok := instr.(*ssa.Store); ok && store.Addr == v.X {
					return forward(store.Val)
				}
			}
			if len(block.Preds) != 1 {
				break
			}
			block = block.Preds[0]
			instrs = block.Instrs
		}
	}
	return v
}

// lastResultOf returns the call whose last result v is, or nil.
func lastResultOf(v ssa.Value) *ssa.Call {
	if extract, ok := v.(*ssa.Extract); ok && extract.Index == extract.Tuple.Type().(*types.Tuple).Len()-1 {
		v = extract.Tuple
	}
	call, _ := v.(*ssa.Call)
	return call
}

// A test is what one side of a branch shows about a value.
type test struct {
	value   ssa.Value
	outcome outcome
	exact   bool // the other side shows the opposite
}

// testOf describes the side of a branch on cond that is taken when cond is holds.
func testOf(cond ssa.Value, holds bool) test {
	switch cond := cond.(type) {
	case *ssa.UnOp:
		if cond.Op == token.NOT {
			return testOf(cond.X, !holds)
		}
	case *ssa.BinOp:
		x, y := cond.X, cond.Y
		if _, ok := x.(*ssa.Const); ok {
			x, y = y, x
		}
		if c, ok := y.(*ssa.Const); ok && constOutcome(c) == zero && (cond.Op == token.EQL || cond.Op == token.NEQ || cond.Op == token.GTR) {
			if holds == (cond.Op == token.EQL) {
				return test{forward(x), zero, true}
			}
			return test{forward(x), nonZero, true}
		}
		if isError(x.Type()) {
			// An error compared with a sentinel is taken for a real one on both sides.
			if isSentinel(x) {
				x = y
			}
			return test{value: forward(x), outcome: nonZero}
		}
	case *ssa.Call:
		if fn := ssaindex.Callee(&cond.Call); fn != nil && len(cond.Call.Args) > 0 && isError(cond.Call.Args[0].Type()) && (holds || fn.FullName() == "errors.Is") {
			return test{value: forward(cond.Call.Args[0]), outcome: nonZero}
		}
	}
	if holds {
		return test{forward(cond), nonZero, true}
	}
	return test{forward(cond), zero, true}
}

// edgeTest describes the edge from a block to its i'th successor.
func edgeTest(from *ssa.BasicBlock, i int) test {
	if branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If); ok {
		return testOf(branch.Cond, i == 0)
	}
	return test{}
}

// entryTest describes the only edge into a block, if there is just one.
func entryTest(block *ssa.BasicBlock) test {
	if len(block.Preds) != 1 {
		return test{}
	}
	return edgeTest(block.Preds[0], slices.Index(block.Preds[0].Succs, block))
}

// showsError reports whether the test found a non-nil error or a recovered panic.
func (t test) showsError() bool {
	if t.outcome != nonZero || !t.exact {
		return false
	}
	if call, ok := t.value.(*ssa.Call); ok && ssaindex.Builtin(&call.Call) == "recover" {
		return true
	}
	return isError(t.value.Type())
}

// showsServerFailed reports whether a side of a branch shows that Serve's error is not
// the one that Shutdown causes. Nothing is being drained then, whatever the exit status.
func showsServerFailed(cond ssa.Value, holds bool) bool {
	switch cond := cond.(type) {
	case *ssa.UnOp:
		return cond.Op == token.NOT && showsServerFailed(cond.X, !holds)
	case *ssa.BinOp:
		return holds == (cond.Op == token.NEQ) && (isServerClosed(cond.X) || isServerClosed(cond.Y))
	case *ssa.Call:
		fn := ssaindex.Callee(&cond.Call)
		return !holds && fn != nil && fn.FullName() == "errors.Is" && isServerClosed(cond.Call.Args[1])
	}
	return false
}

func isServerClosed(v ssa.Value) bool {
	return isSentinel(v) && v.(*ssa.UnOp).X.String() == "net/http.ErrServerClosed"
}

func isSentinel(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if ok {
		_, ok = load.X.(*ssa.Global)
	}
	return ok && isError(v.Type())
}

func constOutcome(c *ssa.Const) outcome {
	switch {
	case c.Value == nil,
		c.Value.Kind() == constant.Bool && !constant.BoolVal(c.Value),
		c.Value.Kind() == constant.Int && constant.Sign(c.Value) == 0:
		return zero
	}
	return nonZero
}

// sameVariable reports whether a and b are one value, or two reads of one variable.
func sameVariable(a, b ssa.Value) bool {
	x, xIsLoad := a.(*ssa.UnOp)
	y, yIsLoad := b.(*ssa.UnOp)
	return a == b || xIsLoad && yIsLoad && x.Op == token.MUL && y.Op == token.MUL && x.X == y.X
}

// outcomeOf works out what is known of v in a block.
func (b *builder) outcomeOf(v ssa.Value, block *ssa.BasicBlock) outcome {
	v = forward(v)
	switch v := v.(type) {
	case *ssa.Const:
		return constOutcome(v)
	case *ssa.MakeInterface:
		return nonZero
	}
	for at := block; at != nil; at = at.Idom() {
		if t := b.entryTests[at.Index]; t.value != nil && sameVariable(t.value, v) {
			return t.outcome
		}
	}
	fails := failure(v.Type())
	if isSentinel(v) || b.onError[block.Index] || ssaindex.RoleOf(block) == ssaindex.RangeFuncResume {
		// The last is a return from inside a range over a func, whose value is out of sight.
		return fails
	}
	if call := lastResultOf(v); call != nil {
		if known, ok := b.uniform[call]; ok {
			return known
		}
		if isError(v.Type()) && makesError(ssaindex.Callee(&call.Call)) {
			return nonZero
		}
	}
	return Either
}

// makesError reports whether fn is an error's constructor, or Err of a context that has ended.
func makesError(fn *types.Func) bool {
	if fn == nil {
		return false
	}
	switch fn.Name() {
	case "New", "Errorf", "Newf", "Error", "Exit", "NewExitError":
		return fn.Signature().Results().Len() == 1
	case "Err", "Cause":
		return fn.Pkg() != nil && fn.Pkg().Path() == "context"
	}
	return false
}

// isStatus reports whether a phi is what its function returns or exits with.
func isStatus(phi *ssa.Phi, seen map[*ssa.Phi]bool) bool {
	seen[phi] = true
	return slices.ContainsFunc(*phi.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.Return:
			return user.Results[len(user.Results)-1] == phi
		case *ssa.Store: // to a result, ahead of the deferred calls
			_, returns := user.Block().Instrs[len(user.Block().Instrs)-1].(*ssa.Return)
			return returns
		case *ssa.Phi:
			return !seen[user] && isStatus(user, seen)
		case *ssa.BinOp: // tested on the way to a Fatal
			return isError(phi.Type())
		case *ssa.Call:
			return contractOf(&user.Call) == knowledge.Exits
		}
		return false
	})
}

// setsFailingStatus reports whether the edge from a block to its i'th successor gives a
// failing value to the variable that becomes the function's status.
func (b *builder) setsFailingStatus(from *ssa.BasicBlock, i int) bool {
	to := from.Succs[i]
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if failure(phi.Type()) != nonZero {
			continue
		}
		v := phi.Edges[slices.Index(to.Preds, from)]
		if _, isConst := v.(*ssa.Const); !isConst && !isError(v.Type()) {
			continue
		}
		t := edgeTest(from, i)
		failing := b.outcomeOf(v, from) == nonZero || t.value == v && t.outcome == nonZero
		if failing && isStatus(phi, map[*ssa.Phi]bool{}) {
			return true
		}
	}
	return false
}

// variableAt identifies the variable or field at an address by its declaration.
func variableAt(addr ssa.Value) token.Pos {
	switch addr := addr.(type) {
	case *ssa.Global, *ssa.Alloc, *ssa.FreeVar:
		return addr.Pos()
	case *ssa.FieldAddr:
		if field := fieldOf(addr.X.Type(), addr.Field); field != nil && field.Pkg() == addr.Parent().Package().Pkg {
			return field.Pos()
		}
	}
	return token.NoPos
}

// statusVariables finds the variables in memory that are passed to os.Exit.
func statusVariables(funcs []*ssa.Function) map[token.Pos]bool {
	found := map[token.Pos]bool{}
	for _, fn := range funcs {
		for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
			if args := call.Common().Args; len(args) == 1 && isBasic(args[0].Type(), types.IsInteger) && contractOf(call.Common()) == knowledge.Exits {
				if load, ok := args[0].(*ssa.UnOp); ok && variableAt(load.X).IsValid() {
					found[variableAt(load.X)] = true
				}
			}
		}
	}
	return found
}

// setsFailure reports whether a store records a failure for a later os.Exit.
func (b *builder) setsFailure(store *ssa.Store) bool {
	if len(b.prog.statuses) == 0 || !b.prog.statuses[variableAt(store.Addr)] {
		return false
	}
	_, isParam := store.Val.(*ssa.Parameter)
	return isParam || b.outcomeOf(store.Val, store.Block()) == nonZero
}

// maxStatusDepth bounds the operations and calls through which an exit status is followed.
const maxStatusDepth = 4

// showsZero reports whether the code that computes a status shows a way for it
// to be 0. Where an error is handled, any other status is taken for a failure.
//
//	os.Exit(min(len(failures), 1))
//	os.Exit(statusFor(err)) // if errors.Is(err, errSkipped) { return 0 }
func (p *program) showsZero(status ssa.Value, depth int) bool {
	inner := func(v ssa.Value) bool { return depth > 0 && p.showsZero(v, depth-1) }
	switch v := forward(status).(type) {
	case *ssa.Const:
		return constOutcome(v) == zero
	case *ssa.Phi:
		return slices.ContainsFunc(v.Edges, inner)
	case *ssa.BinOp:
		return v.Op != token.ADD && v.Op != token.OR && inner(v.X)
	case *ssa.Call:
		if name := ssaindex.Builtin(&v.Call); name != "" {
			return name == "len" || name == "min" && slices.ContainsFunc(v.Call.Args, inner)
		}
		if fn := p.code.Body(v.Call.Value); fn != nil {
			for ret := range ssaindex.Instructions[*ssa.Return](fn) {
				t := entryTest(ret.Block())
				if noError := t.outcome == zero && isError(t.value.Type()); !noError && inner(ret.Results[0]) {
					return true
				}
			}
		}
	}
	return false
}
