package locks

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A guide leads a run from an acquisition to a goal, and in callees to where they take the mutex or wait.
type guide struct {
	*index
	class         class
	acquire, goal ssa.Instruction
	waits         bool
	routes        map[leg][]int
}

type leg struct {
	fn      *ssa.Function
	holding bool
}

// Target picks, of several, the one that releases the mutex, or else is nearest to it.
func (g *guide) Target(call ssa.CallInstruction) (nearest *ssa.Function) {
	d, least := g.dispatchOf(call), maxBehindDispatch+1
	if d.exact {
		return d.bodies[0]
	}
	for _, body := range d.bodies {
		if slices.Contains(g.summaries.Of(body).releases, g.class) {
			return body
		}
		if depth, takes := g.summaries.Of(body).takes[g.class]; takes && depth < least && g.stepOf(call).mayTake(g.class) && !g.isElsewhere(call) {
			nearest, least = body, depth
		}
	}
	return nearest
}

func (g *guide) Implicit(call ssa.CallInstruction) (*ssa.MakeInterface, string) {
	if body := g.implicitBody(call); body != nil {
		if _, takes := g.summaries.Of(body).takes[g.class]; takes {
			return g.implicit(call)
		}
	}
	return nil, ""
}

func (g *guide) Matters(call ssa.CallInstruction) bool {
	s := g.stepOf(call)
	takes := s.mayTake(g.class)

	releases := slices.ContainsFunc(g.dispatchOf(call).bodies, func(body *ssa.Function) bool { return slices.Contains(g.summaries.Of(body).releases, g.class) })
	return releases || s.mayRelease(g.class) || slices.Contains(s.holds, g.class) || !g.isElsewhere(call) && (takes || g.waits && len(s.waits) > 0)
}

// isElsewhere reports whether a call is another step of the root than the one that the run is about. It gets runs of its own.
func (g *guide) isElsewhere(call ssa.CallInstruction) bool {
	// slices.Collect(set.All())
	if goal, ok := g.goal.(ssa.CallInstruction); ok && call.Value() != nil && isIterator(call.Value()) && slices.Contains(goal.Common().Args, ssa.Value(call.Value())) {
		return false
	}
	return call.Parent() == g.acquire.Parent() && call != g.goal && call != g.acquire
}

func (g *guide) Toward(branch *ssa.BasicBlock, holding bool) int {
	distances := g.distances(leg{branch.Parent(), holding})
	a, b := distances[branch.Succs[0].Index], distances[branch.Succs[1].Index]
	switch {
	case a == b:
		return -1
	case b == 0 || a != 0 && a < b:
		return 0
	}
	return 1
}

func (g *guide) distances(l leg) []int {
	if g.routes[l] == nil {
		g.routes[l] = g.route(l)
	}
	return g.routes[l]
}

func (g *guide) Bars(to *ssa.BasicBlock) bool {
	return g.distances(leg{to.Parent(), true})[to.Index] == 0
}

func (g *guide) Makes(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && g.returnsNew(g.program.Body(call.Call.Value), maxWrappers)
}

// returnsNew reports whether a function's first result can be an object that it, or a callee, has allocated.
func (x *index) returnsNew(fn *ssa.Function, depth int) bool {
	if fn == nil || depth == 0 || fn.Signature.Results().Len() == 0 {
		return false
	}
	for exit := range ssaindex.Instructions[*ssa.Return](fn) {
		result := exit.Results[0]
		if first, ok := result.(*ssa.Extract); ok && first.Index == 0 {
			result = first.Tuple
		}
		_, isNew := result.(*ssa.Alloc)
		if call, ok := result.(*ssa.Call); isNew || ok && x.returnsNew(x.program.Body(call.Call.Value), depth-1) {
			return true
		}
	}
	return false
}

func (g *guide) TurnsAway(to *ssa.BasicBlock) bool {
	first := to.Instrs[0]
	return first != g.acquire && first != g.goal && !ssaindex.Reaches(first, g.acquire) && !ssaindex.Reaches(first, g.goal)
}

// route returns, by block, the distance to a goal that passes no release; 0 where there is none.
func (g *guide) route(l leg) []int {
	var goals []ssa.Instruction
	steps := g.stepsOf(l.fn)
	switch {
	case l.fn == g.acquire.Parent() && !l.holding:
		goals = []ssa.Instruction{g.acquire}
	case l.fn == g.acquire.Parent():
		goals = []ssa.Instruction{g.goal}
	default:
		nearest, takes := g.summaries.Of(l.fn).takes[g.class]
		for _, s := range steps {
			depth, ok := s.takes[g.class]
			if _, starts := s.instr.(*ssa.Go); !starts && (ok && depth+s.depth() <= nearest || !takes && (s.mayTake(g.class) || g.waits && len(s.waits) > 0)) {
				goals = append(goals, s.instr)
			}
		}
	}
	// A block may be entered unless it releases the mutex ahead of its goal.
	barred := make([]bool, len(l.fn.Blocks))
	for _, s := range steps {
		_, isCall := s.instr.(*ssa.Call)
		_, leaves := g.goal.(*ssa.Return)
		if l.holding && (isCall || leaves) && s.mayRelease(g.class) && !slices.ContainsFunc(goals, func(goal ssa.Instruction) bool {
			return goal.Block() == s.instr.Block() && (goal == s.instr || ssaindex.Precedes(goal, s.instr))
		}) {
			barred[s.instr.Block().Index] = true
		}
	}
	distances := make([]int, len(l.fn.Blocks))
	var queue []*ssa.BasicBlock
	for _, goal := range goals {
		distances[goal.Block().Index], queue = 1, append(queue, goal.Block())
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, pred := range queue[0].Preds {
			if distances[pred.Index] == 0 && !barred[pred.Index] {
				distances[pred.Index], queue = distances[queue[0].Index]+1, append(queue, pred)
			}
		}
	}
	return distances
}
