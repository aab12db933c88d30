package size

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// inputOf classifies the callee of a call, and returns its name.
func inputOf(call *ssa.Call) (knowledge.Input, string) {
	if fn := ssaindex.Callee(&call.Call); fn != nil {
		return knowledge.Of(fn).Input, fn.Name()
	}
	return knowledge.NotInput, ""
}

// library returns the size of the first result of a library function, if its row gives one.
func (t *Tracer) library(call *ssa.Call) (Size, bool) {
	args, pos := call.Call.Args, call.Pos()
	switch input, name := inputOf(call); input {
	case knowledge.ReadsFile:
		t.noteInput(pos)
		return Because(Large, pos, name+" returns the whole file"), true
	case knowledge.ReadsAll:
		s, visible := t.stream(args[0], in(call))
		if !visible {
			t.noteInput(pos)
		}
		return s.after(pos, name+" returns the whole stream"), true
	case knowledge.Gathered:
		return t.gathered(args[0]).after(pos, name+" returns all that was written"), true
	case knowledge.Maps:
		return t.holding(call, t.size(args[2], in(call))), true
	case knowledge.Measures:
		t.OtherInputs = true
		s := Because(Large, pos, "this is the size of a file")
		s.Length = true
		return s, true
	case knowledge.Parses:
		t.OtherInputs = true
		return Because(Large, pos, name+" returns a number that the user chooses"), true
	case knowledge.Repeats:
		return t.holding(call, t.Times(t.size(args[0], in(call)), t.size(args[1], in(call)))), true
	case knowledge.Splits:
		if text := t.size(args[0], in(call)); text.Kind == Small {
			return t.atMost(text.Max + 1), true
		}
	case knowledge.Processors:
		return Because(PerProcessor, pos, name+" returns the number of processors"), true
	}
	return Size{}, false
}

// stream returns how much a reader can deliver, and whether the package has a say in that.
func (t *Tracer) stream(reader ssa.Value, use spot) (s Size, visible bool) {
	if hasSize(reader.Type()) {
		return t.size(reader, use), true
	}
	// A field that the package sets is taken to hold what it sets, although importers
	// can too: r.Body = http.MaxBytesReader(w, r.Body, n).
	origins := t.flow.Origins(reader)
	if len(origins.Values) == 0 || slices.ContainsFunc(origins.Params, func(p *ssa.Parameter) bool { return t.flow.Importable(p.Parent().Object()) }) {
		s = Size{Kind: Large, Length: true}
	}
	for _, origin := range origins.Values {
		if t.steps++; t.steps > maxSteps {
			return exhausted, true
		}
		part, seen := Size{Kind: Large, Length: true}, false
		switch origin := origin.(type) {
		case *ssa.Const:
			continue
		case *ssa.MakeInterface:
			part, seen = t.stream(origin.X, in(origin))
		case *ssa.Alloc: // an io.LimitedReader, or a reader of the package's own
			part, seen = Because(Unknown, origin.Pos(), "this reader may have a limit"), true
		case *ssa.Call:
			switch input, name := inputOf(origin); input {
			case knowledge.Limits:
				limit := t.size(origin.Call.Args[len(origin.Call.Args)-1], in(origin))
				part, seen = limit.asLimit().after(origin.Pos(), name+" limits it"), true
			case knowledge.Wraps:
				part, seen = t.stream(origin.Call.Args[0], in(origin))
			}
		}
		s, visible = s.or(part), visible || seen
	}
	return s, visible
}

// gathered returns the size of a buffer. Most hold little, so it takes a large write to call one large.
func (t *Tracer) gathered(buffer ssa.Value) Size {
	s := Because(Unknown, buffer.Pos(), "nothing shows a large write to this buffer")
	for names := []ssa.Value{buffer}; len(names) > 0; names = names[1:] {
		uses, _ := t.flow.Uses(names[0])
		for _, use := range uses {
			switch user := use.Instr.(type) {
			case *ssa.MakeInterface:
				if t.steps++; t.steps <= maxSteps {
					names = append(names, user)
				}
			case *ssa.Call:
				switch input, name := inputOf(user); {
				case input == knowledge.Gathers:
					s = s.or(t.size(user.Call.Args[1], in(user)).after(user.Pos(), name+" adds to it"))
				case input == knowledge.Copies && user.Call.Args[0] == use.Value:
					t.OtherInputs = true
					copied, _ := t.stream(user.Call.Args[1], in(user))
					s = s.or(copied.after(user.Pos(), name+" adds a whole stream"))
				}
			}
		}
	}
	return s
}
