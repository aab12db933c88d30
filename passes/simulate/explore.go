package simulate

import (
	"go/types"
	"math/rand/v2"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// The effort for one root. Runs go on while steps are left, or new choices turn up.
const (
	minRuns      = 9
	maxRuns      = 160
	patience     = 6 // runs without a new choice
	stepsPerRoot = 8000
	maxRootSteps = 30000
	testShare    = 4 // a test gets that much less
)

var plans = []plan{
	{lengths: 2, numbers: 2, patient: true, bias: .9, eager: 0},
	{lengths: 2, numbers: 2, patient: true, bias: .5, eager: .5},
	{lengths: 3, numbers: 3, flood: true, bias: .2, eager: .3},
	{lengths: 2, numbers: 1, patient: true, bias: .8, eager: .1},
	{lengths: 2, numbers: 2, patient: true, slow: true, bias: .5, eager: .1},
	{lengths: 1, numbers: 1, patient: true, bias: .5, eager: .8},
	{lengths: 3, numbers: 3, patient: true, bias: .6, eager: .05},
	{lengths: 2, numbers: 2, patient: false, bias: .7, eager: .6},
	{lengths: 2, numbers: 2, patient: true, bias: 0, eager: .2},
}

// An explorer makes the runs of one root, and gathers what they show.
type explorer struct {
	*Result
	*store
	library     *bytecode.Library
	root        *ssa.Function
	isTest      bool
	endsProgram bool // the root is main, or the body of a command
	covered     map[choice]bool
	doubted     map[pair]bool // some run had them ordered by code that is not run
	races       map[pair]bool
	found       []race
}

type choice struct {
	at   *bytecode.Instr
	side int
}

type race struct {
	pair
	Race
}

func (e *explorer) cover(c choice) { e.covered[c] = true }

func newExplorer(r *Result, library *bytecode.Library, root *ssa.Function) *explorer {
	return &explorer{Result: r, store: stores.Get().(*store), library: library, root: root, covered: map[choice]bool{}, doubted: map[pair]bool{}, races: map[pair]bool{}}
}

func (r *Result) explore(library *bytecode.Library, root *ssa.Function, isTest bool) {
	e := newExplorer(r, library, root)
	defer stores.Put(e.store)
	e.isTest, e.endsProgram = isTest, ssaindex.IsMain(root) || knowledge.HasCommandSignature(root.Signature)
	share := 1
	if isTest {
		share = testShare
	}
	// The seed is the same for all code, so that no renaming changes a result.
	random := rand.New(rand.NewPCG(1, 1))
	steps, quiet := 0, 0
	for runs := 0; runs < maxRuns/share && (runs < minRuns/share || steps < maxRootSteps/share); runs++ {
		before, findings := len(e.covered), len(e.found)
		if p := plans[runs%len(plans)]; p.patient || !isTest {
			steps += e.runOnce(p, random)
		}
		if quiet++; len(e.covered) > before {
			quiet = 0
		}
		// A race stands only if no other run casts doubt on it, so it buys more runs.
		if len(e.found) > findings && share > 1 {
			share = 1
		}
		if runs >= minRuns && quiet >= patience && steps >= stepsPerRoot/share {
			break
		}
	}
	for _, found := range e.found {
		if !e.doubted[found.pair] {
			r.Races = append(r.Races, found.Race)
		}
	}
}

// newMachine returns a machine, its first goroutine, and a call of the root with unknown operands.
func (e *explorer) newMachine(p plan, random *rand.Rand) (*machine, *goroutine, call) {
	e.reset()
	m := &machine{explorer: e, plan: p, random: random}
	c := call{callee: e.library.Callee(e.root), forced: true}
	for range e.root.Params {
		c.args = append(c.args, m.unknown())
	}
	if e.root.Signature.Recv() != nil {
		c.args[0] = m.nonzero()
	}
	for _, arg := range c.args {
		arg.(*symbol).owner = arg.(*symbol)
	}
	for range e.root.FreeVars {
		c.bindings = append(c.bindings, m.nonzero())
	}
	g := m.spawn(nil)
	g.test = new(subtest)
	return m, g, c
}

// runOnce returns the steps that it took.
func (e *explorer) runOnce(p plan, random *rand.Rand) int {
	m, g, c := e.newMachine(p, random)
	var kept []value
	m.enter(g, e.library.Body(c.callee.Name), c, func(results value) {
		g.state, kept = finished, append(kept, results)
		m.endTest(g)
	})
	first := g.top()
	m.run()
	// What main still has when it returns was needed for as long as the program ran.
	if e.endsProgram {
		kept = first.registers
	}
	// A test's goroutines end with its process.
	if e.isTest {
		return m.steps
	}
	m.judge(kept)
	if g.state == finished && !m.halted && len(m.goroutines) > 1 && !e.endsProgram {
		m.closeOwner(g, c.args, kept[0])
	}
	return m.steps
}

// closeOwner does what the user of a constructor, or of a method such as Start,
// does in the end: it closes the object in each way that it has, and lets go of it.
func (m *machine) closeOwner(g *goroutine, args []value, results value) {
	var owner value
	var typ types.Type
	switch signature := m.root.Signature; {
	case signature.Results().Len() > 1:
		owner = m.member(results, number(0))
	case signature.Results().Len() == 1:
		owner = results
	}
	if _, made := unboxed(owner).(*cell); made {
		typ = concreteResult(m.root)
	} else if m.root.Signature.Recv() != nil && owner == nil {
		owner, typ = args[0], m.root.Params[0].Type()
	}
	if typ == nil {
		return
	}
	for _, name := range knowledge.ClosingMethods() {
		method, ok := m.library.MethodOf(typ, name)
		if !ok || method.Callee.Name == m.library.Callee(m.root).Name {
			continue
		}
		c := m.bindMethod(g, call{args: []value{nil, m.unknown(), m.unknown()}, forced: true}, method, unboxed(owner))
		code := m.library.Body(c.callee.Name)
		if code == nil || code.Func() == nil {
			return
		}
		g.state, g.exit, g.path, m.closer = runnable, point{}, nil, code.Func()
		m.enter(g, code, c, func(value) { g.state = finished })
		if m.run(); g.state != finished || m.halted {
			return
		}
		m.closed = true
	}
	if m.closed {
		m.judge(nil)
	}
}

// concreteResult returns the type of the object that fn returns first, also behind an interface.
func concreteResult(fn *ssa.Function) types.Type {
	typ := fn.Signature.Results().At(0).Type()
	if !types.IsInterface(typ) {
		return typ
	}
	var only types.Type
	for _, block := range fn.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
			if box, ok := ret.Results[0].(*ssa.MakeInterface); ok && only != nil && !types.Identical(only, box.X.Type()) {
				return nil
			} else if ok {
				only = box.X.Type()
			}
		}
	}
	return only
}
