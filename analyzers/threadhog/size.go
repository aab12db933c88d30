package threadhog

import (
	"go/token"
	"go/types"
	"regexp"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/threads"
)

// A size is what is known about a number, or about the length of a collection.
type size struct {
	kind sizeKind
	n    int64 // if fixed: an upper bound
}

// A sizeKind is the larger, the more a loop of that size can start.
type sizeKind int

const (
	fixed   sizeKind = iota // a constant
	chosen                  // a degree of parallelism that someone picked
	counted                 // a number that comes from outside
	endless                 // as many as arrive
	sized                   // the length of a collection that comes from outside
)

func larger(a, b size) size { return size{max(a.kind, b.kind), max(a.n, b.n)} }

func smaller(a, b size) size {
	if a.kind < b.kind || a.kind == b.kind && a.n < b.n {
		return a
	}
	return b
}

// rounds returns how often a loop goes round.
func (c *checker) rounds(loop ssaindex.Loop) size {
	result := size{kind: endless}
	if loop.Header.Index == 0 {
		return size{kind: sized} // a range over a function
	}
	bounded := false
	for block := range loop.Blocks {
		branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
		if !ok || loop.Blocks[block.Succs[0]] && loop.Blocks[block.Succs[1]] {
			continue
		}
		if bound, ok := c.exitBound(branch.Cond, loop); ok && bounded {
			result = smaller(result, bound)
		} else if ok {
			result, bounded = bound, true
		}
	}
	return result
}

// exitBound returns the rounds that a test which leaves the loop allows.
func (c *checker) exitBound(cond ssa.Value, loop ssaindex.Loop) (size, bool) {
	switch cond := cond.(type) {
	case *ssa.Extract:
		if next, ok := cond.Tuple.(*ssa.Next); ok {
			return c.length(next.Iter.(*ssa.Range).X, 0), true
		}
	case *ssa.Call:
		// Lines and rows come as fast as the loop can take them.
		if callee := threads.Callee(cond); callee != nil && (callee.Name() == "Scan" || callee.Name() == "Next" || callee.Name() == "More") {
			return size{kind: sized}, true
		}
	case *ssa.BinOp:
		if basic, ok := cond.X.Type().Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 || !changesIn(cond.X, loop) {
			break
		}
		switch cond.Op {
		case token.LSS, token.LEQ:
			if stride := strideOf(cond.X); stride != nil && c.number(stride, 0).kind != fixed {
				return size{kind: chosen}, true // a share for each worker
			}
			return c.number(cond.Y, 0), true
		case token.GTR, token.GEQ:
			if phi, ok := cond.X.(*ssa.Phi); ok && phi.Block() == loop.Header {
				return c.number(phi.Edges[0], 0), true
			}
		}
	}
	return size{}, false
}

// changesIn reports whether v is a counter of loop, or a variable that may be one.
func changesIn(v ssa.Value, loop ssaindex.Loop) bool {
	switch v := v.(type) {
	case *ssa.Phi:
		return v.Block() == loop.Header
	case *ssa.BinOp:
		return v.Op == token.ADD && changesIn(v.X, loop)
	case *ssa.UnOp:
		return v.Op == token.MUL && v.Block() == loop.Header
	}
	return false
}

func strideOf(counter ssa.Value) ssa.Value {
	if phi, ok := counter.(*ssa.Phi); ok {
		for _, edge := range phi.Edges {
			if sum, ok := edge.(*ssa.BinOp); ok && sum.Op == token.ADD && sum.X == phi {
				return sum.Y
			}
		}
	}
	return nil
}

// parallelism matches the names of numbers that are limits in themselves. A name
// can only silence the check.
var parallelism = regexp.MustCompile(`(?i)worker|concurren|parallel|thread|routine|proc(s|$)|cpu|core|limit|max|pool|shard|batch`)

// maxDepth bounds the search through variables and callers.
const maxDepth = 8

// number returns the size of an integer.
func (c *checker) number(v ssa.Value, depth int) size {
	if n, ok := ssaindex.Integer(v); ok {
		return size{fixed, min(max(n, 0), maxThreads*maxThreads)}
	}
	if of := ssaindex.LengthOperand(v); of != nil {
		return c.length(of, depth+1)
	}
	switch v := v.(type) {
	case *ssa.Convert:
		return c.number(v.X, depth)
	case *ssa.BinOp:
		x, y := c.number(v.X, depth+1), c.number(v.Y, depth+1)
		switch v.Op {
		case token.ADD:
			return size{max(x.kind, y.kind), x.n + y.n}
		case token.MUL:
			return size{max(x.kind, y.kind), min(x.n*y.n, maxThreads*maxThreads)}
		case token.SUB:
			return x
		case token.QUO:
			if y.kind == fixed && y.n > 0 && y.n < few { // a part of a long list is long too
				return size{x.kind, x.n / y.n}
			}
		}
		return size{kind: chosen}
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "min" {
			return smaller(c.number(v.Call.Args[0], depth+1), c.number(v.Call.Args[len(v.Call.Args)-1], depth+1))
		}
	}
	if parallelism.MatchString(nameOf(v)) {
		if known := c.origins(v, depth, c.number, size{kind: chosen}); known.kind == fixed {
			return known
		}
		return size{kind: chosen}
	}
	return c.origins(v, depth, c.number, size{kind: counted})
}

// length returns the size of a slice, array, map or string.
func (c *checker) length(v ssa.Value, depth int) size {
	typ := v.Type().Underlying()
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = pointer.Elem().Underlying()
	}
	if array, ok := typ.(*types.Array); ok {
		return size{fixed, array.Len()}
	}
	switch v := v.(type) {
	case *ssa.Const:
		return size{}
	case *ssa.ChangeType:
		return c.length(v.X, depth)
	case *ssa.MakeSlice:
		return c.number(v.Len, depth+1)
	case *ssa.MakeMap:
		return c.entries(v)
	case *ssa.Slice:
		if n, ok := ssaindex.Integer(v.High); ok {
			return size{fixed, n}
		}
		whole := c.length(v.X, depth+1)
		if v.High != nil && (v.Low != nil || c.number(v.High, depth+1).kind < whole.kind) {
			return smaller(whole, size{kind: chosen}) // a batch
		}
		return whole
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "append" {
			return c.appended(v, depth)
		}
	}
	if isBatch(v) || parallelism.MatchString(nameOf(v)) {
		return size{kind: chosen}
	}
	return c.origins(v, depth, c.length, size{kind: sized})
}

// isBatch reports whether a list is one of several that the input was cut into.
func isBatch(list ssa.Value) bool {
	switch list := list.(type) {
	case *ssa.Parameter:
		return ssaindex.IsLoopBody(list.Parent())
	case *ssa.UnOp:
		_, element := list.X.(*ssa.IndexAddr)
		return element
	}
	return false
}

// appended returns the length of a slice that grows in loops.
func (c *checker) appended(call *ssa.Call, depth int) size {
	total := c.length(call.Call.Args[1], depth+1)
	loops := ssaindex.Loops(call.Block())
	if depth >= maxDepth {
		return size{}
	} else if len(loops) == 0 {
		before := c.length(call.Call.Args[0], depth+1)
		return size{max(total.kind, before.kind), total.n + before.n}
	}
	for _, loop := range loops {
		if c.sizing[loop.Header] {
			return size{kind: sized} // it grows while it is being walked
		}
		c.sizing[loop.Header] = true
		each := c.rounds(loop)
		delete(c.sizing, loop.Header)
		if each.kind == endless {
			each.kind = sized
		}
		total = size{max(total.kind, each.kind), min(total.n*each.n, maxThreads*maxThreads)}
	}
	return total
}

// entries returns the size of a map literal that gets no other entries.
func (c *checker) entries(made *ssa.MakeMap) size {
	var n int64
	for _, user := range *made.Referrers() {
		if update, ok := user.(*ssa.MapUpdate); ok && update.Block() != made.Block() {
			return size{kind: sized}
		} else if ok {
			n++
		}
	}
	if n == 0 {
		return size{kind: sized}
	}
	return size{fixed, n}
}
