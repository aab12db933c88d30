package loopcapture

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// An object whose methods both change its state and start its goroutines keeps
// its own order, by locks that callers hold or by buffers that it swaps. A loop
// that merely calls such methods hands nothing over. This file tells that case.

// isInternal reports whether a use is of memory behind a reference that only a
// callee reads out of what it is handed.
func (c *checker) isInternal(use access.Access) bool {
	if use.Handed.Value == nil {
		return false
	}
	handed := c.storage.Of(use.Handed.Value)
	return handed.Root == use.Place.Root && len(use.Place.Object().Path) > len(handed.Path)
}

// isLent reports whether a use is of a slice or map inside an argument, such as
// a batch, that the method of another object is given and does not lock:
//
//	index.Apply(batch)
//	batch.Clear()
func isLent(use access.Access) bool {
	call, ok := use.Handed.Instr.(*ssa.Call)
	return ok && use.Handed.Index > 0 && call.Call.Signature().Recv() != nil && use.Is(access.Contents) && !use.HoldsOwnLock()
}

// stepOf returns the go statement of a helper that may be no more than the body
// of the loop, or nil. It is that if it also reads into the buffer first:
//
//	n, err := c.r.Read(c.buf)
//	...
//	go handle(c.buf[:n])
func stepOf(use access.Access) *ssa.Go {
	if use.Trail == nil || !use.Is(access.Contents) || len(use.Locks) > 0 {
		return nil
	}
	start, _ := use.Trail.Instr.(*ssa.Go)
	return start
}

// declares reports whether instr lies in the same declaration as the loop.
func (g *goroutine) declares(instr ssa.Instruction) bool {
	return ssaindex.Outermost(instr.Parent()) == ssaindex.Outermost(g.instr.Parent())
}

// isRemote reports whether a function elsewhere both starts the goroutine and makes the use.
func (g *goroutine) isRemote(use access.Access) bool {
	call, ok := g.instr.(*ssa.Call)
	if !ok {
		return false
	}
	return (use.Handed.Instr == nil || use.Handed.Instr == call) && !slices.ContainsFunc(use.Trail.Instrs(), g.declares)
}

// isByCallee reports whether a function elsewhere makes a write in its own way,
// not as a Read or a Decode does.
func (g *goroutine) isByCallee(write access.Access) bool {
	trail := write.Trail.Instrs()
	last := trail[len(trail)-1]
	call, calls := last.(*ssa.Call)
	if calls {
		_, builtin := call.Call.Value.(*ssa.Builtin)
		calls = !builtin
	}
	return !write.Is(access.Library) && (calls || !g.declares(last))
}

// isOwnBusiness reports whether a use can be left to an object, whatever the loop writes.
func (c *checker) isOwnBusiness(g *goroutine, use access.Access) bool {
	// A setting or a field, changed between calls of something that has goroutines
	// of its own. Those are usually ended by means that cannot be followed.
	_, global := use.Place.Root.(*ssa.Global)
	_, given := use.Place.Root.(*ssa.Parameter)
	if (global && use.Handed.Value == nil || given && !use.Is(access.Contents)) && g.isRemote(use) {
		return true
	}
	return c.isInternal(use) && !isLent(use) && stepOf(use) == nil && (g.isRemote(use) || len(use.Locks) > 0)
}

// isOwnWrite reports whether a write and a use are both an object's own.
func (c *checker) isOwnWrite(g *goroutine, write, use access.Access) bool {
	if start := stepOf(use); start != nil && c.isInternal(use) && g.isRemote(use) {
		trail := write.Trail.Instrs()
		read, ok := trail[len(trail)-1].(*ssa.Call)
		return !ok || !write.Is(access.Library) || ssaindex.Builtin(&read.Call) != "" || !ssaindex.Precedes(read, start) || c.waitsOnTheWay(write.Trail.Next)
	}
	return g.isByCallee(write) && (c.isInternal(use) && !isLent(use) || g.isRemote(use) && !write.Is(access.Contents))
}

// isGivenFunc reports whether the loop says what the goroutine is to run.
func isGivenFunc(start *conc.Start) bool {
	call, ok := start.Instr.(*ssa.Call)
	return !ok || len(start.Runs) > 0 && (isLocalCall(start) || slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool {
		_, isFunc := arg.Type().Underlying().(*types.Signature)
		return isFunc
	}))
}

// isGivenBuffer reports whether a helper's goroutine uses a slice that the loop
// passes, and no constant among the operands can tell the helper not to start it.
func (c *checker) isGivenBuffer(start *conc.Start, uses []access.Access) bool {
	return slices.ContainsFunc(uses, func(use access.Access) bool {
		return use.Is(access.Contents) && use.Handed.Instr == start.Instr && place.IsSlice(use.Handed.Value.Type()) && !c.isInternal(use)
	}) && !slices.ContainsFunc(start.Instr.Operands(nil), func(operand *ssa.Value) bool {
		_, constant := (*operand).(*ssa.Const)
		return constant
	})
}

// isLocalCall reports whether the start is written in the loop's own declaration.
func isLocalCall(start *conc.Start) bool {
	return start.Origin != start.Instr && ssaindex.Outermost(start.Origin.Parent()) == ssaindex.Outermost(start.Instr.Parent())
}

// asksObject reports whether instr waits, after the start, on a channel of the
// object that the goroutine uses, as a loop that reconnects does.
func (c *checker) asksObject(instr ssa.Instruction, g *goroutine, use access.Access) bool {
	if _, given := use.Place.Root.(*ssa.Parameter); !given || use.Is(access.Contents) {
		return false
	}
	var channels []ssa.Value
	switch instr := instr.(type) {
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			channels = append(channels, instr.X)
		}
	case *ssa.Select:
		for _, state := range instr.States {
			if instr.Blocking {
				channels = append(channels, state.Chan)
			}
		}
	}
	return slices.ContainsFunc(channels, func(ch ssa.Value) bool {
		return c.storage.Of(ch).Root == use.Place.Root && ssaindex.Precedes(g.instr, instr)
	})
}
