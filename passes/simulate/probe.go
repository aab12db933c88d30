package simulate

import (
	"go/types"
	"math/rand/v2"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Guide steers the runs of a [Probe] along a path that a cheaper analysis suspects.
type Guide interface {
	// Toward returns the successor of a branch that leads on, or -1. holding says whether the probe's Acquire has run.
	Toward(branch *ssa.BasicBlock, holding bool) int
	// TurnsAway reports whether neither Acquire nor Step can follow a block of the root.
	TurnsAway(to *ssa.BasicBlock) bool
	// Bars reports whether a callee cannot come to the mutex from a block on.
	Bars(to *ssa.BasicBlock) bool
	// Makes reports whether an instruction is a call that returns a new object.
	Makes(instr ssa.Instruction) bool
	// Matters reports whether a call must be followed, whatever it weighs.
	Matters(call ssa.CallInstruction) bool
	// Target returns a function that a dynamic call can reach, or nil.
	Target(call ssa.CallInstruction) *ssa.Function
	// LinksBack reports whether a field that is read points to the object, of type owner, which holds the field's own.
	LinksBack(load *ssa.UnOp, owner types.Type) bool
	// Implicit returns an operand, and the method of it that a call such as fmt.Print makes.
	Implicit(call ssa.CallInstruction) (*ssa.MakeInterface, string)
}

// A Probe asks whether a function can get stuck on, or leave held, a mutex that it takes.
type Probe struct {
	Guide
	Acquire ssa.Instruction
	// Step is what may go wrong under the mutex: a call, a wait or a return.
	Step ssa.Instruction
	// Partner, if not nil, runs as a goroutine on the same objects once the mutex is held.
	Partner  *ssa.Function
	Stubborn bool // it is worth many runs that miss the step
	Group    bool // the partner is run by WaitGroup.Go, and so signals by returning
}

// A Jam is a run in which a mutex parks a goroutine for ever, or is left held.
type Jam struct {
	First   Stack // where the holder took it
	Reading bool
	// Second is where the holder takes it again, waits or returns.
	Second       Stack
	Common       int // how many calls the two stacks share
	Again        bool
	AgainReading bool
	Deferred     bool  // a release is deferred
	Parked       Stack // of the goroutine that the holder waits for
	Cancels      bool  // the holder stops waiting when its caller's context ends
}

const probeRuns, maxProbeRuns = 4, 24

// A probing is the state of a probe in one run.
type probing struct {
	Probe
	acquired   *cell // the mutex, once Acquire has taken it
	jam        *Jam
	wanted     []holder // what the holder waited on, once its partner has been let through
	parked     *goroutine
	parkedAdds int64                    // what it has added to a WaitGroup, or taken
	presumed   bool                     // the run has chosen what is in an object that the root has made
	guessed    map[*ssa.BasicBlock]bool // the tests whose outcome was chosen
	reached    bool                     // the root has got to Step, with the mutex held
	passed     bool                     // the root is through Step, with the mutex held
	tookOther  bool
	linked     bool // a pointer was taken to lead back to the root's operand
	free       bool // the guide's advice may be ignored
}

// Jam returns a run that shows the probe's suspicion to be true, or nil.
func (p Probe) Jam(library *bytecode.Library) *Jam {
	e := newExplorer(&Result{startIndex: map[ssa.Instruction]int{}}, library, p.Acquire.Parent())
	defer stores.Put(e.store)
	random := rand.New(rand.NewPCG(1, 1))
	runs := probeRuns

	if p.Partner != nil {
		runs *= 3
	}
	for run := 0; run < runs; run++ {
		m, g, c := e.newMachine(plan{lengths: 2, numbers: 2, bias: .9 - .2*float64(run%probeRuns), eager: .3}, random)
		m.probe = &probing{Probe: p, guessed: map[*ssa.BasicBlock]bool{}, free: run >= 2}
		again := p.Partner != nil // a second call can meet what the first has set going
		var finish func(value)
		finish = func(value) {
			if g.state = finished; again && len(g.held) == 0 {
				again, g.state = false, runnable
				m.enter(g, library.Body(c.callee.Name), c, finish)
			} else {
				m.returned(g)
			}
		}
		m.enter(g, library.Body(c.callee.Name), c, finish)
		g.entry = c
		if m.run(); m.probe.jam != nil && m.probe.wanted == nil && !m.inherited && !m.probe.presumed && m.probe.jam.First.Instrs[0] == p.Acquire {
			return m.probe.jam
		}
		// A choice long before may have barred the way, as if debug { secure = false } does.
		if !m.probe.reached && runs < maxProbeRuns && p.Stubborn {
			runs++
		}
		// The step was taken and took another mutex of the kind: other paths to it will do the same.
		if m.probe.passed && m.probe.tookOther && p.Partner == nil {
			break
		}
	}
	return nil
}

func (m *machine) jammed(h hold, second []point) *Jam {
	jam := &Jam{First: stackOf(h.stack), Reading: h.reading, Second: stackOf(second)}
	for jam.Common < min(len(jam.First.Instrs), len(jam.Second.Instrs))-1 && jam.First.Instrs[jam.Common] == jam.Second.Instrs[jam.Common] {
		jam.Common++
	}
	m.probe.jam = jam
	return jam
}

// relocks reports whether g already holds the mutex, which ends the run.
func (m *machine) relocks(g *goroutine, mutex *cell, reading bool) bool {
	i := slices.IndexFunc(g.held, func(h hold) bool { return h.mutex == mutex })
	if i < 0 || g.id > 0 {
		return false
	}
	m.halted = true
	if first := stackOf(g.held[i].stack); first.Foreign != "" && slices.Equal(first.Instrs, stackOf(g.points()).Instrs) || len(g.stack) > 1 && m.isOptional(g.here().source()) {
		return true // a finding of another package, or none
	}
	// A method that its part calls in turn is a wrapper's or a tree's, and so of another object.
	if m.probe.linked && slices.ContainsFunc(g.stack, func(f *frame) bool { return f.recursive }) {
		return true
	}
	jam := m.jammed(g.held[i], g.calls())
	jam.Again, jam.AgainReading, jam.Deferred = true, reading, len(g.stack[min(jam.Common, len(g.stack)-1)].defers) > 0
	return true
}

// isOptional matches a callee's Lock under a test that the run could only guess:
//
//	if len(caller) == 0 { s.mu.Lock() }
func (m *machine) isOptional(lock ssa.Instruction) (optional bool) {
	if lock == nil || len(lock.Block().Preds) != 1 {
		return false
	}
	test := lock.Block().Preds[0]
	if m.probe.guessed[test] {
		ssaindex.Walk(lock, func(next ssa.Instruction) bool {
			optional = optional || next.Block() != lock.Block() && slices.Contains(test.Succs, next.Block())
			return next.Block() != test
		})
	}
	return optional
}

// locked notes an acquisition, and starts the partner at the first that the probe is about.
func (m *machine) locked(g *goroutine, h *hold) {
	p := m.probe
	if h.stack = g.points(); h.mutex.parent != nil {
		h.known = len(h.mutex.parent.kids)
	}
	p.tookOther = p.tookOther || p.acquired != nil && h.stack[0].source() == p.Step && h.mutex.key == p.acquired.key
	if g.id > 0 || h.stack[0].source() != p.Acquire {
		return
	}
	first := p.acquired == nil
	if p.acquired = h.mutex; first && p.Partner != nil {
		c := call{callee: m.library.Callee(p.Partner)}
		for _, param := range p.Partner.Params {
			c.args = append(c.args, m.sameAs(g, param.Type()))
		}
		for _, variable := range p.Partner.FreeVars {
			c.bindings = append(c.bindings, m.cell(m.sameAs(g, variable.Type().(*types.Pointer).Elem())))
		}
		m.start(g, c, func(*goroutine) {
			if p.Group {
				p.wanted = nil
			}
		})
	}
}

// unlocking forgets what the root has tested in an earlier critical section, which others may now change:
//
//	s.mu.Lock(); if s.closed { ... }; s.mu.Unlock()
//	dial()
//	s.mu.Lock(); if s.closed { ... }
func (m *machine) unlocking(g *goroutine, mutex *cell) {
	i := slices.IndexFunc(g.held, func(h hold) bool { return h.mutex == mutex })
	if i < 0 || m.probe.acquired != nil || mutex.parent == nil || !mutex.isGiven() {
		return
	}
	for _, field := range mutex.parent.kids[g.held[i].known:] {
		if old, ok := field.content.(*symbol); ok && (old.compared || old.bounded) && old.target == nil {
			changed := m.inMemory()
			changed.owner, field.content = old.owner, changed
		}
	}
}

// sameAs returns the root's operand of a pointer type, or else a new symbol.
func (m *machine) sameAs(root *goroutine, t types.Type) value {
	named := func(t types.Type) *types.TypeName {
		if pointer, ok := t.(*types.Pointer); ok {
			if named, ok := types.Unalias(pointer.Elem()).(*types.Named); ok {
				return named.Obj()
			}
		}
		return nil
	}
	for i, param := range m.root.Params {
		if named(t) != nil && named(t) == named(param.Type()) {
			return root.entry.args[i]
		}
	}
	return m.nonzero()
}

// linkBack returns the root's operand in place of a pointer that leads from one of its parts back to it:
//
//	for _, e := range r.entries { e.owner.remove(e) }
func (m *machine) linkBack(g *goroutine, field *cell, pointer *symbol) value {
	if load, ok := g.here().source().(*ssa.UnOp); ok && m.sameAs(m.goroutines[0], load.Type()) == value(pointer.owner) && m.probe.LinksBack(load, load.Type()) {
		field.content, m.probe.linked = pointer.owner, true
	}
	return field.content
}

func (m *machine) returned(g *goroutine) {
	p := m.probe
	if i := slices.IndexFunc(g.held, func(h hold) bool { return h.mutex == p.acquired }); i >= 0 && g.exit.source() == p.Step {
		m.jammed(g.held[i], []point{g.exit})
	}
	p.reached = p.reached || g.exit.source() == p.Step
	m.halted = m.halted || p.wanted == nil
}

// watch looks for a holder that waits while a goroutine needs its mutex. It then
// lets that goroutine through, to see that it is the one which ends the wait.
func (m *machine) watch() {
	p, root := m.probe, m.goroutines[0]
	if p.wanted != nil {
		if root.state != blocked || slices.ContainsFunc(p.wanted, isLeft) {
			// The parked goroutine must be one of the group, or the one that signals.
			if ch, ok := p.wanted[0].(*channel); !ok && p.parkedAdds < 0 || ok && (ch.signaler == p.parked || ch.signaler == root) {
				p.wanted = nil
			}
			m.halted = true
		}
		return
	}
	if m.halted = m.halted || p.jam != nil; m.halted || root.state != blocked || root.wait.operation == locks {
		return
	}
	if slices.ContainsFunc(m.goroutines, func(g *goroutine) bool { return g.state == runnable || g.state == pausing }) {
		return
	}
	objects := slices.DeleteFunc(slices.Clone(root.wait.objects), func(h holder) bool {
		ch, ok := h.(*channel)
		return ok && ch.context != nil && ch.context.parent == nil
	})
	if len(objects) != 1 {
		return
	}
	awaited := objects[0]
	if ch, ok := awaited.(*channel); ok && (ch.hope != none || ch.context != nil) || isLeft(awaited) {
		return
	}
	for _, g := range m.goroutines[1:] {
		i := slices.IndexFunc(root.held, func(h hold) bool { return slices.Contains(g.wait.objects, holder(h.mutex)) })
		if g.state == blocked && g.wait.operation == locks && i >= 0 && (!awaited.base().exposed || p.Partner != nil && g.id == 1) {
			jam := m.jammed(root.held[i], root.points())
			jam.Parked, jam.Cancels = stackOf(g.points()), len(root.wait.objects) > 1
			p.wanted, p.parked = objects, g
			m.unlock(root, root.held[i].mutex)
			return
		}
	}
}

// stepped ends a run in which the root has got through the step, unless the next iteration or call may not.
func (m *machine) stepped(g *goroutine, f *frame, pc int) {
	p := m.probe
	if _, isCall := p.Step.(*ssa.Call); isCall && f.code.Source(pc) == p.Step && p.Step != p.Acquire && p.Partner == nil && p.wanted == nil &&
		slices.ContainsFunc(g.held, func(h hold) bool { return h.mutex == p.acquired }) {
		p.passed, m.halted = true, true
	}
}

// isLeft reports whether a goroutine has called Done on a WaitGroup that the run did not add to.
func isLeft(h holder) bool {
	group, ok := h.(*cell)
	return ok && group.sync != nil && group.sync.count < 0
}

// advise returns the side of a branch that the guide prefers, or -1.
func (m *machine) advise(g *goroutine) int {
	instr := g.here().source()
	if instr == nil {
		return -1
	}
	if m.probe.guessed[instr.Block()] = true; m.probe.wanted != nil || m.probe.free && m.random.IntN(6) == 0 {
		return -1
	}
	return m.probe.Toward(instr.Block(), m.probe.acquired != nil)
}

// presume notes a choice that only the side taken leads on from, about an object that the root has made.
func (m *machine) presume(g *goroutine, cond value, side int) {
	if branch := g.here().source(); branch != nil && len(g.stack) > 1 && m.probe.acquired != nil && isOfMade(cond) {
		m.probe.presumed = m.probe.presumed || m.probe.Bars(branch.Block().Succs[1-side])
	}
}

// isOfMade reports whether a test is of a field that a constructor out of sight has set:
//
//	tx, err := s.newWriteOnly()
//	tx.check() // which begins with if tx.writeOnly { return }
func isOfMade(cond value) bool {
	s, ok := cond.(*symbol)
	if ok && isComparison(s.op) {
		s, ok = s.x.(*symbol)
	}
	return ok && s.owner != nil && s.owner.made && s != s.owner
}

// insists overrules a flag that would end the run ahead of the acquisition. That is
// live code, so some earlier iteration or branch, which the run has missed, sets the flag:
//
//	if !valid { return }
//	s.mu.Lock()
func (m *machine) insists(g *goroutine, holds bool) bool {
	branch, ok := g.here().source().(*ssa.If)
	if !ok || !m.probe.free || len(g.stack) > 1 {
		return false
	}
	flag := branch.Cond
	if test, ok := flag.(*ssa.BinOp); ok {
		flag = test.X
	}
	taken, other := branch.Block().Succs[0], branch.Block().Succs[1]
	if !holds {
		taken, other = other, taken
	}
	phi, isFlag := flag.(*ssa.Phi)
	if !isFlag || !m.probe.TurnsAway(taken) || m.probe.TurnsAway(other) {
		return false
	}
	// Under the mutex, only a value that was settled before, and that decides nothing else.
	if m.probe.acquired != nil {
		return ssaindex.Precedes(phi, m.probe.Acquire) && decisionsOn(phi) == 1
	}
	f := g.top()
	register := g.instr().Args[0]
	if f.registers[register] = truth(!holds); flag != branch.Cond {
		f.registers[f.code.Instrs[slices.IndexFunc(f.code.Instrs, func(in bytecode.Instr) bool { return in.Dst == register })].Args[0]] = m.nonzero()
	}
	return true
}

// decisionsOn counts the tests of a value.
func decisionsOn(v ssa.Value) (n int) {
	for _, user := range *v.Referrers() {
		switch user.(type) {
		case *ssa.If, *ssa.BinOp, *ssa.UnOp:
			n++
		}
	}
	return n
}

// adviseCase is advise for a select, which go/ssa follows by a test for each case. It returns len(offers) for default.
func (m *machine) adviseCase(g *goroutine, cases int) int {
	instr, ok := g.here().source().(*ssa.Select)
	if !ok || m.probe.wanted != nil {
		return -1
	}
	block := instr.Block()
	for i := range cases {
		if len(block.Succs) != 2 {
			return -1
		}
		switch m.probe.Toward(block, m.probe.acquired != nil) {
		case -1:
			return -1
		case 0:
			return i
		}
		block = block.Succs[1]
	}
	return cases
}

// retargeted makes a dynamic call one of a target. If that is a closure or a method
// value which an operand of the root keeps, it is taken to be about that operand:
//
//	r.onEvict = r.remove
func (m *machine) retargeted(c call, syntax *ssa.CallCommon, target *ssa.Function) call {
	kept, _ := resolved(c.args[0]).(*symbol)
	if load, ok := syntax.Value.(*ssa.UnOp); ok && syntax.IsInvoke() && kept != nil {
		// e.listener.evicted(e)
		owner := target.Params[0].Type()
		if operand := m.sameAs(m.goroutines[0], owner); operand == value(kept.owner) && m.probe.LinksBack(load, owner) {
			c.args, m.probe.linked = append([]value{operand}, c.args[1:]...), true
		}
	}
	if c.callee.Kind == bytecode.Dynamic {
		bound := func(t types.Type) value {
			if operand := m.sameAs(m.goroutines[0], t); kept != nil && operand == value(kept.owner) {
				return operand
			}
			return m.unknown()
		}
		if c.args = c.args[1:]; len(c.args) < len(target.Params) {
			c.args = append([]value{bound(target.Params[0].Type())}, c.args...)
		}
		for _, variable := range target.FreeVars {
			c.bindings = append(c.bindings, m.cell(bound(variable.Type().(*types.Pointer).Elem())))
		}
	}
	c.callee = m.library.Callee(target)
	return c
}

// guided completes a call by what the guide knows of it.
func (m *machine) guided(g *goroutine, c call) call {
	if len(g.stack) == 0 {
		return c
	}
	at := g.here()
	if c.deferred.code != nil {
		at = c.deferred
	}
	instr, ok := at.source().(ssa.CallInstruction)
	if !ok {
		c.forced = true // in another package, whose code is small
		return c
	}
	if box, name := m.probe.Implicit(instr); box != nil && c.deferred.code == nil {
		if method, ok := m.library.MethodOf(box.X.Type(), name); ok {
			receiver := unboxed(g.top().registers[at.code.Register(box)])
			return m.bindMethod(g, call{args: []value{nil, m.unknown()}, forced: true}, method, receiver)
		}
	}
	if c.callee.Kind == bytecode.Dynamic || c.callee.Kind == bytecode.Interface {
		if target := m.probe.Target(instr); target != nil {
			c = m.retargeted(c, instr.Common(), target)
		}
	}
	c.needed = m.probe.Matters(instr)
	c.forced = c.forced || c.needed
	return c
}
