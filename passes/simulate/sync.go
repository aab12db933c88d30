package simulate

import (
	"go/token"
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
)

// A syncState is the state of a cell that is used as an object of package sync.
// A copy of the cell does not share it.
type syncState struct {
	owner    *goroutine // of a mutex, or of a Once that is running
	readers  int
	shared   clock // released by the readers of a mutex
	count    int64 // of a WaitGroup, the wakings of a Cond, or 1 for a Once that has run
	users    []*goroutine
	attached value // the result of a OnceValue, or the channel of a timer
	made     []point
}

func (c *cell) state(g *goroutine) *syncState {
	if c.sync == nil {
		c.sync = &syncState{made: g.points()}
	}
	if !slices.Contains(c.sync.users, g) {
		c.sync.users = append(c.sync.users, g)
	}
	return c.sync
}

// A hold is a mutex that a goroutine has locked.
type hold struct {
	mutex   *cell
	reading bool
	stack   []point // in a probe
	known   int     // likewise, how many fields beside the mutex the run had used before
}

// condLocker is the field L of a sync.Cond.
const condLocker = integer(1)

// synchronize runs a function of sync or sync/atomic, and reports whether c is one.
func (m *machine) synchronize(g *goroutine, c call, done func(value)) bool {
	model := c.callee.Model
	switch {
	case model == knowledge.MakesCond:
		cond := m.cell(nil)
		m.write(m.kid(cond, condLocker), c.args[0])
		done(cond)
		return true
	case model == knowledge.MakesOnce:
		done(&closure{bytecode.Callee{Model: knowledge.CallsOnce}, []value{m.cell(nil), c.args[0]}})
		return true
	case model > knowledge.AddsAtomic:
		return false
	}
	args := slices.Concat(c.bindings, c.args)
	target := m.dereference(args[0])
	switch model {
	case knowledge.LocksMutex, knowledge.ReadLocksMutex:
		if m.lock(g, target, model == knowledge.ReadLocksMutex) {
			done(nil)
		}
	case knowledge.TriesMutex:
		free := target.state(g).owner == nil && target.sync.readers == 0
		done(truth(free && m.lock(g, target, false)))
	case knowledge.UnlocksMutex, knowledge.ReadUnlocksMutex:
		m.unlock(g, target)
		done(nil)
	case knowledge.AddsToGroup:
		m.addToGroup(g, target, m.count(args[1]))
		done(nil)
	case knowledge.LeavesGroup:
		m.addToGroup(g, target, -1)
		done(nil)
	case knowledge.StartsInGroup:
		m.addToGroup(g, target, 1)
		m.start(g, callOf(args[1]), func(child *goroutine) { m.addToGroup(child, target, -1) }).group = target
		done(nil)
	case knowledge.WaitsForGroup:
		m.waitForGroup(g, target, done)
	case knowledge.CallsOnce:
		m.callOnce(g, target, args[1], done)
	case knowledge.WaitsOnCond:
		m.waitOnCond(g, target, done)
	case knowledge.WakesCond:
		// Signal is taken to wake all, since the waiters test their condition anyway.
		target.state(g).count++
		m.wake(&target.object)
		done(nil)
	default:
		done(m.atomic(g, model, target, args[1:]))
	}
	return true
}

// lock reports whether g has the mutex now; if not, it is blocked.
func (m *machine) lock(g *goroutine, mutex *cell, reading bool) bool {
	s := mutex.state(g)
	if m.probe != nil && m.relocks(g, mutex, reading) {
		return false
	}
	if s.owner != nil || !reading && s.readers > 0 {
		m.block(g, wait{operation: locks, objects: []holder{mutex}})
		return false
	}
	// A lock inside another package, such as a logger's, orders its users only by chance.
	if mutex.exposed && len(g.stack) > 0 && g.top().code.Func() == nil && g.top().code.Declaration != "" {
		g.clock.joinMaybe(mutex.clock)
	} else {
		g.clock.join(mutex.clock)
	}
	h := hold{mutex: mutex, reading: reading}
	if m.probe != nil {
		m.locked(g, &h)
	}
	if g.held = append(slices.Clip(g.held), h); reading {
		s.readers++
	} else {
		s.owner = g
		g.clock.join(s.shared)
	}
	return true
}

// unlock also serves for a mutex that the root's caller has locked.
func (m *machine) unlock(g *goroutine, mutex *cell) {
	if m.probe != nil {
		m.unlocking(g, mutex)
	}
	s, holder := mutex.state(g), g
	if s.owner != nil {
		holder = s.owner
	}
	holder.held = slices.DeleteFunc(slices.Clone(holder.held), func(h hold) bool { return h.mutex == mutex })
	if s.owner == nil && s.readers > 0 {
		s.readers--
		s.shared.join(g.clock)
	} else {
		m.inherited = m.inherited || s.owner == nil
		s.owner = nil
		mutex.clock.join(g.clock)
	}
	g.tick()
	m.wake(&mutex.object)
}

func (m *machine) addToGroup(g *goroutine, group *cell, delta int64) {
	s := group.state(g)
	if m.probe != nil && m.probe.parked == g {
		m.probe.parkedAdds += delta
	}
	if s.count += delta; delta < 0 {
		group.clock.join(m.release(g, &group.object))
		m.halted = m.halted || s.count < 0 && !group.exposed
		m.wake(&group.object)
	}
}

func (m *machine) waitForGroup(g *goroutine, group *cell, done func(value)) {
	// Code that is not run may have added to an exposed group, and may leave it.
	if group.exposed && !g.takeUrge() {
		m.block(g, wait{operation: WaitsForGroup, objects: []holder{group}, hope: onOutside})
	} else if !group.exposed && group.state(g).count > 0 {
		m.block(g, wait{operation: WaitsForGroup, objects: []holder{group}})
	} else {
		if g.clock.join(group.clock); group.exposed {
			g.clock.joinMaybe(m.outside)
			g.doubtful = g.doubtful || group.state(g).count > 0
		}
		done(nil)
	}
}

func (m *machine) callOnce(g *goroutine, once *cell, fn value, done func(value)) {
	switch s := once.state(g); {
	case s.owner != nil:
		m.block(g, wait{operation: locks, objects: []holder{once}})
	case s.count > 0:
		g.clock.join(once.clock)
		done(s.attached)
	default:
		m.invoke(g, callOf(fn), func(result value) {
			s.owner, s.count, s.attached = nil, 1, result
			once.clock.join(m.release(g, &once.object))
			m.wake(&once.object)
			done(result)
		})
		if s.count == 0 && g.state == runnable {
			s.owner = g
		}
	}
}

// waitOnCond is tried again in each of its stages: asleep, and then locking.
func (m *machine) waitOnCond(g *goroutine, cond *cell, done func(value)) {
	s := cond.state(g)
	if g.sleep == nil {
		locker := m.target(m.read(m.kid(cond, condLocker)))
		i := slices.IndexFunc(g.held, func(h hold) bool { return h.mutex == locker })
		if i < 0 {
			g.state = setAside // which mutex it releases is unknown
			return
		}
		g.sleep = &sleep{g.held[i], s.count}
		m.unlock(g, locker)
	}
	if g.sleep.wakings == s.count {
		m.block(g, wait{operation: WaitsOnCond, objects: []holder{cond}})
	} else if m.lock(g, g.sleep.mutex, g.sleep.reading) {
		g.sleep = nil
		done(nil)
	}
}

// A sleep is a call of Cond.Wait that is under way.
type sleep struct {
	hold
	wakings int64 // of the Cond, when it began
}

func (m *machine) atomic(g *goroutine, model knowledge.Model, variable *cell, args []value) value {
	old := m.read(variable)
	g.clock.join(variable.clock)
	if variable.exposed && variable.sync == nil {
		g.clock.joinMaybe(m.outside)
		old = m.unknown() // any goroutine may change it at any time
	}
	result, stored := old, old
	switch model {
	case knowledge.LoadsAtomic:
		return old
	case knowledge.AddsAtomic:
		stored = m.binary(token.ADD, old, args[0], 0)
		result = stored
	case knowledge.ComparesAtomic:
		same, known := m.equal(old, args[0])
		if known && !same {
			return nil
		}
		result, stored = truth(true), args[1]
	default:
		stored = args[0]
	}
	variable.state(g)
	m.touch(g, variable, updates)
	m.write(variable, stored)
	if model == knowledge.AddsAtomic && variable.exposed {
		variable.clock.join(g.clock) // a metric, which no code out of sight waits for
		g.tick()
	} else {
		variable.clock.join(m.release(g, &variable.object))
	}
	return result
}
