package stalls

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
)

// inputOf classifies the callee of a call, and returns its name.
func inputOf(call *ssa.Call) (knowledge.Input, string) {
	fn := call.Call.Method
	if callee := call.Call.StaticCallee(); callee != nil {
		fn, _ = callee.Object().(*types.Func)
	}
	if fn == nil {
		return knowledge.NotInput, ""
	}
	return knowledge.Of(fn).Input, fn.Name()
}

// library returns the size of the first result of a library function, if its contract gives one.
func (t *tracer) library(call *ssa.Call) (Size, bool) {
	args := call.Call.Args
	switch input, name := inputOf(call); input {
	case knowledge.ReadsFile:
		t.noteInput(call.Pos())
		return unbounded(call.Pos(), name+" returns the whole file"), true
	case knowledge.ReadsAll:
		s, visible := t.stream(args[0], in(call))
		if !visible {
			t.noteInput(call.Pos())
		}
		return s.after(call.Pos(), name+" returns the whole stream"), true
	case knowledge.Gathered:
		return t.gathered(args[0]).after(call.Pos(), name+" returns all that was written"), true
	case knowledge.Maps:
		return t.holding(call, t.size(args[2], in(call))), true
	case knowledge.Measures:
		t.otherInputs = true
		s := unbounded(call.Pos(), "this is the size of a file")
		s.length = true
		return s, true
	case knowledge.Parses:
		t.otherInputs = true
		return unbounded(call.Pos(), name+" returns a number that the user chooses"), true
	case knowledge.Repeats:
		return t.holding(call, t.size(args[0], in(call)).combine(t.size(args[1], in(call)), token.MUL)), true
	}
	return Size{}, false
}

// stream returns how much a reader can deliver, and whether the package has a say in that.
func (t *tracer) stream(reader ssa.Value, use spot) (s Size, visible bool) {
	if t.steps++; t.steps > maxSteps {
		return exhausted, true
	}
	var sources []ssa.Value
	switch v := reader.(type) {
	case *ssa.MakeInterface:
		sources = []ssa.Value{v.X}
	case *ssa.ChangeInterface:
		sources = []ssa.Value{v.X}
	case *ssa.Alloc: // an io.LimitedReader, or a reader of the package's own
		return unknown(v.Pos(), "this reader may have a limit"), true
	case *ssa.Call:
		switch input, name := inputOf(v); input {
		case knowledge.Limits:
			return t.size(v.Call.Args[len(v.Call.Args)-1], in(v)).asLimit().after(v.Pos(), name+" limits it"), true
		case knowledge.Wraps:
			sources = v.Call.Args
		default:
			if callee := v.Call.StaticCallee(); callee != nil && callee.Blocks != nil {
				return unknown(v.Pos(), "this reader may have a limit"), true
			}
		}
	case *ssa.Phi:
		sources = v.Edges
	case *ssa.Parameter:
		if fn := v.Parent(); !t.importable(fn.Object()) {
			for _, call := range t.callers[fn] {
				sources = append(sources, call.Common().Args[slices.Index(fn.Params, v)])
			}
		}
	default:
		// As in r.Body = http.MaxBytesReader(w, r.Body, n).
		if p, ok := t.loadedFrom(v); ok {
			for _, store := range t.stores[p] {
				sources = append(sources, store.Val)
			}
		}
	}
	if hasSize(reader.Type()) {
		return t.size(reader, use), true
	}
	if len(sources) == 0 {
		return Size{Kind: Unbounded, length: true}, false
	}
	for _, source := range sources {
		part, seen := t.stream(source, use)
		s, visible = s.or(part), visible || seen
	}
	return s, visible
}

// gathered returns the size of a buffer. Most hold little, so it takes a large write to call one unbounded.
func (t *tracer) gathered(buffer ssa.Value) Size {
	s := unknown(buffer.Pos(), "nothing shows a large write to this buffer")
	for names := []ssa.Value{buffer}; len(names) > 0; names = names[1:] {
		if names[0].Referrers() == nil {
			continue
		}
		for _, user := range *names[0].Referrers() {
			switch user := user.(type) {
			case *ssa.MakeInterface:
				names = append(names, user)
			case *ssa.Call:
				switch input, name := inputOf(user); {
				case input == knowledge.Gathers:
					s = s.or(t.size(user.Call.Args[1], in(user)).after(user.Pos(), name+" adds to it"))
				case input == knowledge.Copies && user.Call.Args[0] == names[0]:
					t.otherInputs = true
					copied, _ := t.stream(user.Call.Args[1], in(user))
					s = s.or(copied.after(user.Pos(), name+" adds a whole stream"))
				}
			}
		}
	}
	return s
}
