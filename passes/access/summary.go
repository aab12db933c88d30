package access

import (
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A class is a part of a summary with a budget of its own, so that the many
// accesses of one kind cannot crowd out the few of another.
type class uint8

const (
	private  class = iota // no caller can observe it
	captured              // what a literal shares with the function around it
	given                 // in what a parameter refers to, or in a slice or map of that
	guarded               // likewise, where that is an object with a mutex of its own and so keeps its own order
	beyond                // in an object that a parameter's points to
	global
	classes
)

// budgets keep the cost linear. What exceeds one leaves a gap: see [Access.IsGap].
var budgets = [classes]int{captured: 2000, given: 256, guarded: 24, beyond: 24, global: 24}

func classOf(access Access, fn *ssa.Function) class {
	switch root := access.Place.Root.(type) {
	case nil:
		return global
	case *ssa.Global:
		if depth := access.Place.Depth(); depth > 1 || depth == 1 && !access.Is(Contents) && access.Trail != nil || knowledge.IsImmutable(root.Type().Underlying().(interface{ Elem() types.Type }).Elem()) {
			return private
		}
		return global
	case *ssa.Parameter:
		switch depth := access.Place.Depth(); {
		case fn.Parent() != nil && (root.Parent() == fn || encloses(root.Parent(), fn)):
			return captured
		case root.Parent() != fn || depth > 1: // deeper memory is an object's own business
			return private
		case depth == 0 || access.Is(Contents):
			return given
		}
		return beyond
	case *ssa.MakeClosure, *ssa.Function:
		return private
	}
	if encloses(access.Place.Root.Parent(), fn) {
		return captured
	}
	return private
}

func hasMutex(t types.Type) bool {
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return false
	}
	fields, ok := pointer.Elem().Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if name := knowledge.TypeName(fields.Field(i).Type()); name == "sync.Mutex" || name == "sync.RWMutex" {
			return true
		}
	}
	return false
}

// encloses reports whether inner is a literal somewhere inside outer.
func encloses(outer, inner *ssa.Function) bool {
	for fn := inner.Parent(); fn != nil; fn = fn.Parent() {
		if fn == outer {
			return true
		}
	}
	return false
}

// horizonOf returns the limit beyond which [classOf] finds nothing but private memory.
func horizonOf(fn *ssa.Function) horizon {
	return func(base Place) int {
		switch base.Root.(type) {
		case nil:
			return -1
		case *ssa.Alloc: // it may carry a parameter
			return math.MaxInt
		case *ssa.Global:
			return 1 - base.Depth()
		case *ssa.Parameter:
			if fn.Parent() == nil {
				return 1 - base.Depth()
			}
		}
		if encloses(base.Root.Parent(), fn) || base.Root.Parent() == fn && classOf(Access{Place: base}, fn) != private {
			return math.MaxInt
		}
		return -1
	}
}

// summarize returns the accesses of fn that its callers can observe. Of those
// that are alike it keeps the first, which is the one to show, and the last,
// which is the one that a signal must follow.
func (r *Result) summarize(fn *ssa.Function) []Access {
	defer delete(r.held, fn) // most functions are never asked about again
	type key struct {
		place, stored Key
		mode          Mode
		locked        bool
	}
	var (
		accesses []Access
		settings []*setting // of each access, which is not placed until it is known to stay
		gaps     []ssa.Value
		spent    [classes]int
		at       *setting
		instr    ssa.Instruction
		waits    answer.Answer
	)
	var objects []ssa.Value
	for _, param := range fn.Params {
		if hasMutex(param.Type()) {
			objects = append(objects, param)
		}
	}
	latest := map[key]int{} // -1 while there is only a first
	add := func(access Access) {
		c := classOf(access, fn)
		if c == private {
			return
		} else if (c == given || c == beyond) && slices.Contains(objects, access.Place.Root) {
			c = guarded
		}
		if at == nil {
			at, waits = new(r.at(instr)), answer.Unknown("")
		}
		if access.Is(Sent) && !access.Is(Async) {
			if waits.IsUnknown() {
				waits = answer.Of(r.waitsAfter(instr))
			}
			if waits.Holds { // perhaps for the receiver's reply
				access.Mode &^= Sent
			}
		}
		k := key{place: access.Place.Key(), mode: at.mode(access), locked: len(access.Locks) > 0 || len(at.held) > 0 && !access.Is(Async)}
		if access.Stored != nil {
			k.stored = access.Stored.Key()
		}
		i, seen := latest[k]
		switch shown := fn.Parent() != nil && access.Trail == nil; { // each use in a literal is one to show
		case seen && access.IsGap():
			return
		case seen && i >= 0 && !shown:
			if instr.Pos() >= settings[i].instr.Pos() {
				accesses[i], settings[i] = access, at
			}
			return
		case access.IsGap() || spent[c] >= budgets[c] && (!seen || shown):
			root := access.Place.Root
			if c == global {
				root = nil
			}
			if !slices.Contains(gaps, root) {
				gaps = append(gaps, root)
			}
			return
		case !seen:
			latest[k] = -1
			spent[c]++
		case !shown:
			latest[k] = len(accesses)
		}
		accesses, settings = append(accesses, access), append(settings, at)
	}
	limit := horizonOf(fn)
	for instr = range ssaindex.Instructions[ssa.Instruction](fn) {
		at = nil
		r.all(instr, limit, add)
	}
	summary := make([]Access, len(accesses), len(accesses)+len(gaps))
	for i, access := range accesses {
		summary[i] = settings[i].place(access)
	}
	for _, root := range gaps {
		summary = append(summary, Access{Place: Place{Root: root}, Mode: Unseen})
	}
	return summary
}

// widen marks the summary of a function whose recursion was not followed to its end.
func widen(fn *ssa.Function, summary []Access) []Access {
	summary = append(slices.Clip(summary), Access{Mode: Unseen})
	for _, param := range fn.Params {
		if place.IsShareable(param.Type()) {
			summary = append(summary, Access{Place: Place{Root: param}, Mode: Unseen})
		}
	}
	return summary
}
