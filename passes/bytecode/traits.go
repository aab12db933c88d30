package bytecode

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Traits say what a function and its static callees are like, without running them.
type Traits struct {
	Weight       int32 // their instructions, up to [MaxWeight]
	Launch       int32 // 1 if it starts a goroutine itself, 2 if a callee does, and so on; 0 if none does
	Coordinates  bool  // they use a channel, a lock or the like, or call a func that they are given
	Synchronises bool  // the first of those
	Halts        bool  // it never returns
}

// MaxWeight is the weight of all functions that are too large to follow without a reason.
const MaxWeight = 4000

func (l *Library) newTraits() *scc.Summaries[*ssa.Function, Traits] {
	return scc.NewSummaries(scc.Rules[*ssa.Function, Traits]{
		Next: l.program.Mentions, Compare: l.program.Compare, Summarize: l.summarize,
		// The weight of a cycle never settles, and need not.
		Equal: func(a, b Traits) bool {
			return a.Weight > 0 && a.Launch == b.Launch && a.Coordinates == b.Coordinates && a.Synchronises == b.Synchronises && a.Halts == b.Halts
		},
		MaxSweeps: 4,
	})
}

func (l *Library) summarize(fn *ssa.Function) Traits {
	t := Traits{Halts: l.halts(fn)}
	include := func(other Traits) {
		t.Weight, t.Coordinates, t.Synchronises = t.Weight+other.Weight, t.Coordinates || other.Coordinates, t.Synchronises || other.Synchronises
	}
	for _, other := range l.program.Mentions(fn) {
		if other != fn {
			include(l.traits.Of(other))
		}
	}
	for _, block := range fn.Blocks {
		t.Weight += int32(len(block.Instrs))
		for _, instr := range block.Instrs {
			if depth := l.launch(instr); depth > 0 && (t.Launch == 0 || depth < t.Launch) {
				t.Launch = depth
			}
			t.Synchronises = t.Synchronises || synchronises(instr)
			if call, ok := instr.(ssa.CallInstruction); ok {
				t.Coordinates = t.Coordinates || ssaindex.Callee(call.Common()) == nil && ssaindex.Builtin(call.Common()) == ""
				if imported := l.imported(ssaindex.Callee(call.Common())); imported != nil {
					include(imported.Traits)
				}
			}
		}
	}
	t.Synchronises = t.Synchronises || t.Launch > 0
	t.Weight, t.Coordinates = min(t.Weight, MaxWeight), t.Coordinates || t.Synchronises
	return t
}

func synchronises(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Send, *ssa.Select, *ssa.MakeChan:
		return true
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case ssa.CallInstruction:
		call := instr.Common()
		if name := ssaindex.Builtin(call); name != "" {
			return name == "close"
		}
		callee := ssaindex.Callee(call)
		return callee != nil && knowledge.ModelOf(callee, true).Coordinates()
	}
	return false
}

// launch returns what an instruction contributes to [Traits.Launch].
func (l *Library) launch(instr ssa.Instruction) int32 {
	call, ok := instr.(ssa.CallInstruction)
	if !ok {
		return 0
	}
	if IsStart(instr) {
		return 1
	}
	depth := l.traitsOf(call.Common()).Launch
	// The body of a range over a function, or of a subtest, is part of its parent.
	for _, arg := range call.Common().Args {
		if body := l.program.Body(arg); body != nil && body.Parent() != nil {
			if inner := l.traits.Of(body).Launch; inner > 0 && (ssaindex.IsLoopBody(body) || goesParallel(body)) {
				return inner
			}
		}
	}
	if depth == 0 {
		return 0
	}
	return depth + 1
}

// IsStart reports whether an instruction itself makes code run beside its function.
func IsStart(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Go:
		return true
	case *ssa.Call:
		model := knowledge.ModelOf(ssaindex.Callee(&instr.Call), true)
		return model == knowledge.StartsInGroup || model == knowledge.StartsLater || model == knowledge.StartsOnCancel || model == knowledge.PausesTest
	}
	return false
}

func goesParallel(fn *ssa.Function) bool {
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		if knowledge.ModelOf(ssaindex.Callee(&call.Call), true) == knowledge.PausesTest {
			return true
		}
	}
	return false
}

func (l *Library) traitsOf(call *ssa.CallCommon) Traits {
	if call.IsInvoke() {
		return Traits{}
	}
	if body := l.program.Body(call.Value); body != nil {
		return l.traits.Of(body)
	}
	if imported := l.imported(ssaindex.Callee(call)); imported != nil {
		return imported.Traits
	}
	return Traits{}
}

// halts reports whether every path ends the process or the goroutine.
func (l *Library) halts(fn *ssa.Function) bool {
	returns, stops := false, false
	visit := func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Return:
			returns = true
		case *ssa.Panic:
			stops = true
		case *ssa.Call:
			if l.callHalts(&instr.Call) {
				stops = true
				return false
			}
		}
		return !returns
	}
	if first := fn.Blocks[0].Instrs[0]; visit(first) {
		ssaindex.Walk(first, visit)
	}
	return stops && !returns
}

// Halts reports whether a call never returns, or its name says so and its body is out of sight.
func (l *Library) Halts(call *ssa.CallCommon) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.callHalts(call)
}

func (l *Library) callHalts(call *ssa.CallCommon) bool {
	callee := ssaindex.Callee(call)
	if callee == nil && l.program.Body(call.Value) == nil {
		return guessDynamic(call) == knowledge.Halts
	}
	return l.traitsOf(call).Halts || knowledge.ModelOf(callee, l.hasBody(callee)) == knowledge.Halts
}

func (l *Library) hasBody(fn *types.Func) bool {
	return fn != nil && (l.program.Func(fn) != nil || l.imported(fn) != nil)
}

// StartsWithin reports whether fn starts a goroutine itself, or through a callee of at most that weight.
func (l *Library) StartsWithin(fn *ssa.Function, weight int32) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		if depth := l.launch(call); depth == 1 || depth > 1 && l.traitsOf(call.Common()).Weight <= weight {
			return true
		}
	}
	return false
}

// StartsItself reports whether fn starts a goroutine itself, or by a call of another package such as errgroup.
func (l *Library) StartsItself(fn *ssa.Function) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		callee := ssaindex.Callee(call.Common())
		if depth := l.launch(call); depth == 1 || depth > 1 && callee != nil && knowledge.RunsGoroutines(callee.Pkg().Path()) {
			return true
		}
	}
	return false
}
