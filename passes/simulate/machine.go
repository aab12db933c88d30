package simulate

import (
	"math/rand/v2"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
)

// The limits of one run. A goroutine that passes one is set aside: all that it
// holds stays reachable, and it is never said to leak.
const (
	maxRunSteps   = 6000
	maxProbeSteps = 2000
	maxIterations = 40 // of the loops of one call
	maxDepth      = 48
	maxWakings    = 3  // of one goroutine at one place, by the outside world
	stepsPerStart = 60 // added to maxRunSteps, so that many starts are no cliff
)

// A plan holds the choices that last for a whole run.
type plan struct {
	lengths, numbers int64
	// patient makes each opaque call last until the other goroutines can do no more,
	// which shows whatever order the call may impose.
	patient bool
	slow    bool    // the opaque calls of the goroutines last longer than those of the root
	flood   bool    // input is longer than any buffer of a constant size
	bias    float64 // towards the main path of each function
	eager   float64 // the chance that a timeout or the like comes before a partner
}

// A machine makes one run of a root function.
type machine struct {
	*explorer
	probe      *probing // nil in a free run
	plan       plan
	random     *rand.Rand
	goroutines []*goroutine
	channels   []*channel
	steps      int
	traversals int
	exposer    func(value)

	// What opaque calls, and operations on exposed objects, have released.
	outside, signals clock

	counted   int  // how many unknown counts were given a value
	uneven    bool // see [machine.count]
	clamped   bool // an unknown count was taken to be zero, as of workers that are always there
	flooded   bool // a buffer was shrunk, in place of a longer input
	halted    bool // the process has ended, or the path cannot be taken
	failed    bool // a test has failed
	inherited bool // a mutex was unlocked that the root's caller must have locked
	closed    bool // closer has been called on the root's object
	closer    *ssa.Function
}

type state uint8

const (
	runnable state = iota
	blocked        // until another goroutine, or the outside world, wakes it
	pausing        // in an opaque call or a sleep
	setAside
	finished
)

// A goroutine is a stack of frames, and what it waits for.
type goroutine struct {
	id          int
	stack       []*frame
	origin      []point // the stack of its starter, at the start
	parent      *goroutine
	store       *store
	state       state
	clock, born clock // now, and at its start
	held        []hold

	entry    call
	resume   func() // what it does while it has no frame
	group    *cell  // the WaitGroup that it leaves in the end
	deferred point  // the defer statement whose call it is making

	wait      wait
	urged     bool     // the outside world acts now
	outcome   *outcome // a partner has completed its channel operation
	wakings   map[*bytecode.Instr]int
	doubtful  bool  // it has taken a path that may not exist, so its accesses prove nothing
	streaming bool  // it has been in a loop over input of any length
	storing   value // what its current access writes
	operand   int   // of the library call that makes its current access
	late      bool  // likewise, it has waited for minutes
	guessed   bool  // it has gone round a loop a number of times that is no count

	optional bool // another package has started it, under a setting that the run chose

	sleep   *sleep
	test    *subtest
	running *goroutine // the subtest that it is in T.Run for
	exit    point      // the return from its first frame
	path    []decision // in its first frame, since the first start
}

// A frame is one call.
type frame struct {
	code       *bytecode.Code
	pc         int
	registers  []value
	defers     []call
	deferred   point // the defer statement that called it, if one did
	iterations int
	recursive  bool
	configured bool // it is of another package, and has gone by a setting that the run chose
	madeBefore int  // the number of channels when it was entered
	done       func(result value)
	resume     func(result value) // see [frame.finish]
}

// A point is an instruction.
type point struct {
	code *bytecode.Code
	pc   int
}

func (p point) source() ssa.Instruction {
	if p.code == nil {
		return nil
	}
	return p.code.Source(p.pc)
}

func (g *goroutine) top() *frame { return g.stack[len(g.stack)-1] }

func (g *goroutine) instr() *bytecode.Instr { return &g.top().code.Instrs[g.top().pc] }

func (g *goroutine) here() point { return point{g.top().code, g.top().pc} }

// isInLoop reports whether the current instruction, or a call that leads to it, can run again.
func (g *goroutine) isInLoop() bool {
	return slices.ContainsFunc(g.stack, func(f *frame) bool {
		return f.recursive || f.code.Instrs[f.pc].Flags&(bytecode.Repeats|bytecode.Iterates) != 0 || f.code.Instrs[f.pc].Op == bytecode.Call && f.code.Callees[f.code.Instrs[f.pc].X].Model.Walks()
	})
}

// points returns the calls that g is in, outermost first.
func (g *goroutine) points() []point {
	points := g.store.points.list(len(g.stack))
	for i, f := range g.stack {
		points[i] = point{f.code, f.pc}
		if f.deferred.code != nil && i > 0 {
			points[i-1] = f.deferred
		}
	}
	return points
}

// calls is like points, but ends at the defer statement whose call g is making, if it is.
func (g *goroutine) calls() []point {
	at := g.points()
	if g.deferred.code != nil {
		at[len(at)-1] = g.deferred
	}
	return at
}

// maxGoroutines ends a run, whose clocks grow with the square of their number.
const maxGoroutines = 800

// spawn adds a goroutine, which must then be given a call.
func (m *machine) spawn(parent *goroutine) *goroutine {
	g := &goroutine{id: len(m.goroutines), parent: parent, store: m.store}
	if parent != nil {
		g.origin, g.clock, g.doubtful = parent.points(), slices.Clone(parent.clock), parent.doubtful
		g.born = slices.Clone(g.clock)
		parent.tick()
	}
	g.tick()
	m.goroutines = append(m.goroutines, g)
	m.halted = m.halted || len(m.goroutines) > maxGoroutines
	return g
}

// run goes on until no goroutine can.
func (m *machine) run() {
	for !m.halted {
		if m.probe != nil {
			m.watch()
		}
		g := m.pick()
		if g == nil || m.halted {
			return
		}
		for g.state = runnable; g.state == runnable && !m.halted; {
			if m.steps++; m.steps > maxRunSteps+stepsPerStart*min(len(m.goroutines), 400) || m.probe != nil && m.steps > maxProbeSteps {
				return
			}
			if m.step(g) && m.random.IntN(3) == 0 {
				break
			}
		}
		// A test has ways to wait that need no signal, such as synctest.Wait.
		if m.isTest && g.state != runnable {
			m.outside.joinMaybe(g.clock)
		}
	}
}

// pick prefers goroutines that can run, to those that need time to pass.
func (m *machine) pick() *goroutine {
	var ready, waiting []*goroutine
	for _, g := range m.goroutines {
		switch {
		case g.state == runnable:
			ready = append(ready, g)
		case g.state == pausing || g.state == blocked && m.mayBeUrged(g):
			waiting = append(waiting, g)
		}
	}
	if len(ready) > 0 {
		return ready[m.random.IntN(len(ready))]
	}
	if len(waiting) == 0 {
		return nil
	}
	// The outside world is slow to end a wait that the goroutines may yet end themselves.
	slices.SortStableFunc(waiting, func(a, b *goroutine) int { return m.reluctance(a) - m.reluctance(b) })
	equals := 1
	for equals < len(waiting) && m.reluctance(waiting[equals]) == m.reluctance(waiting[0]) {
		equals++
	}
	g := waiting[m.random.IntN(equals)]
	if g.state == blocked {
		if g.wakings == nil {
			g.wakings = map[*bytecode.Instr]int{}
		}
		g.wakings[g.wait.at]++
	}
	g.urged = true
	return g
}

func (m *machine) reluctance(g *goroutine) int {
	switch {
	case g.state == pausing && (g.id == 0) == m.plan.slow:
		return 0
	case g.state == pausing || g.id > 0 && g.wait.hope > onCancel:
		return 1
	}
	return 2
}

func (m *machine) mayBeUrged(g *goroutine) bool {
	// Once the root has returned, its caller's context may well last for ever.
	if g.wait.hope == none || g.wait.hope == onCancel && m.goroutines[0].state != blocked {
		return false
	}
	if m.probe != nil && g.id == 0 && m.probe.wanted != nil {
		return false
	}
	return g.wakings[g.wait.at] < maxWakings
}

// A hope says what, besides the goroutines of the run, may end a wait.
type hope uint8

const (
	none     hope = iota
	onCancel      // a context that came from outside
	onTime
	onOutside // code that is not run
)

// A wait is what a blocked goroutine needs.
type wait struct {
	at        *bytecode.Instr
	operation Operation
	objects   []holder // whoever reaches one of them can wake it
	offers    []offer
	hope      hope
}

// block makes g try its instruction again when one of the objects changes.
func (m *machine) block(g *goroutine, w wait) {
	if len(g.stack) > 0 {
		w.at = g.instr()
	}
	for _, h := range w.objects {
		h.base().waiters = append(h.base().waiters, g)
	}
	g.wait, g.state, g.urged = w, blocked, false
}

func (m *machine) wake(o *object) {
	for _, g := range o.waiters {
		if g.state == blocked {
			g.state = runnable
		}
	}
	o.waiters = o.waiters[:0]
}

// takeUrge reports whether the outside world ends g's wait now.
func (g *goroutine) takeUrge() bool {
	urged := g.urged
	g.urged = false
	return urged
}

// A decision is a branch or a select case that a goroutine took.
type decision struct {
	point
	side int
}

// lean picks one of n sides. Each run has a habit at each place, so that a loop
// can fail in every iteration, and prefers sides that no run has taken yet.
func (m *machine) lean(at *bytecode.Instr, n int, main int) int {
	side, known := m.leanings[at]
	if !known {
		side = m.random.IntN(n)
		if main >= 0 && m.random.Float64() < m.plan.bias && (m.covered[choice{at, side}] || m.random.IntN(2) == 0) {
			side = main
		}
		m.leanings[at] = side
	} else if m.random.IntN(5) == 0 {
		side = m.random.IntN(n)
	}
	side %= n
	m.cover(choice{at, side})
	return side
}
