package simulate

import "slices"

// A clock is a vector clock: for each goroutine, the last of its moments that happens before now.
type clock []moment

// A moment is known by two orders. Sure follows only edges that the memory model
// gives. Maybe also follows those that code which is not run might add.
type moment struct{ sure, maybe int32 }

func (c *clock) grow(n int) {
	for len(*c) < n {
		*c = append(*c, moment{})
	}
}

func (c *clock) join(other clock) {
	c.grow(len(other))
	for i, t := range other {
		(*c)[i] = moment{max((*c)[i].sure, t.sure), max((*c)[i].maybe, t.maybe)}
	}
}

func (c *clock) joinMaybe(other clock) {
	c.grow(len(other))
	for i, t := range other {
		(*c)[i].maybe = max((*c)[i].maybe, t.maybe)
	}
}

func (g *goroutine) tick() {
	g.clock.grow(g.id + 1)
	g.clock[g.id].sure++
	g.clock[g.id].maybe++
}

// release returns what a goroutine that synchronises with g through o comes after.
func (m *machine) release(g *goroutine, o *object) clock {
	released := slices.Clone(g.clock)
	o.signaler = g
	if g.tick(); o.exposed {
		m.signals.joinMaybe(released)
	} else {
		o.past.joinMaybe(released)
	}
	return released
}

// acquire is sure only of a private object: of an exposed one, another partner might have been met.
func (m *machine) acquire(g *goroutine, o *object, released clock) {
	if o.exposed {
		g.clock.joinMaybe(released)
	} else {
		g.clock.join(released)
	}
}

type accessKind uint8

const (
	reads accessKind = iota
	writes
	updates // atomically
	changes // through a method of a library object
)

// An access is the last of its kind that one goroutine made at one place in its code.
type access struct {
	by      *goroutine
	when    int32
	kind    accessKind
	operand int
	stored  value
	stack   []point
	held    []hold
}

func (a *access) at() point { return a.stack[len(a.stack)-1] }

// maxHistory is how many accesses a cell remembers.
const maxHistory = 12

// touch checks an access against the earlier ones that overlap it, and records it.
func (m *machine) touch(g *goroutine, c *cell, kind accessKind) {
	if len(m.goroutines) == 1 || !m.plan.patient || len(g.stack) == 0 || m.failed || m.clamped || m.probe != nil {
		return
	}
	now := access{by: g, when: g.clock[g.id].sure, kind: kind, operand: g.operand, stored: g.storing, held: g.held}
	here := g.here()
	i := slices.IndexFunc(c.history, func(old access) bool { return old.by == g && old.kind == kind && old.at() == here })
	if i >= 0 {
		now.stack = c.history[i].stack
	} else {
		now.stack = g.points()
	}
	for whole := c.parent; whole != nil; whole = whole.parent {
		m.check(&now, whole)
	}
	m.checkParts(&now, c)
	switch {
	case g.doubtful || g.late:
	case i >= 0:
		c.history[i] = now
	case len(c.history) < maxHistory:
		c.history = append(c.history, now)
	default:
		c.history[m.random.IntN(maxHistory)] = now
	}
}

func (m *machine) checkParts(now *access, c *cell) {
	m.check(now, c)
	for _, kid := range c.kids {
		m.checkParts(now, kid)
	}
}

func (m *machine) check(now *access, c *cell) {
	for i := range c.history {
		old := &c.history[i]
		if old.by == now.by || old.kind == now.kind && (now.kind == reads || now.kind == updates) {
			continue
		}
		// Both set a flag of an object from outside. It may be a kind of object that has no such goroutine, and no harm is done.
		if _, isConstant := now.stored.(integer); isConstant && old.stored == now.stored && c.isGiven() {
			continue
		}
		var seen moment
		if old.by.id < len(now.by.clock) {
			seen = now.by.clock[old.by.id]
		}
		if areTwins(old.by, now.by) {
			seen.maybe = 0
			if old.by.id < len(now.by.born) {
				seen.maybe = now.by.born[old.by.id].maybe // the starter may have waited in between
			}
		}
		switch {
		case seen.sure >= old.when, shareLock(old, now):
		case seen.maybe >= old.when && !areTwins(old.by, now.by), m.mayTakeTurns(old, now), m.mayShareLock(old, now):
			m.doubted[pairOf(old, now)] = true
		case seen.maybe < old.when && !now.by.doubtful && !now.by.late:
			m.raced(*old, *now)
		}
	}
}

// isGiven reports whether a cell was there before the run.
func (c *cell) isGiven() bool {
	for c.parent != nil {
		c = c.parent
	}
	return c.given
}

// areTwins reports whether two goroutines run the same code from one start. No
// signal can give those a fixed order, so the order of one run casts no doubt.
func areTwins(a, b *goroutine) bool { return a.parent == b.parent && slices.Equal(a.origin, b.origin) }

// mayTakeTurns matches a test's twins of which one locks: the code under test, which is not run, may be a lock too.
func (m *machine) mayTakeTurns(a, b *access) bool {
	return m.isTest && areTwins(a.by, b.by) && len(a.held)+len(b.held) > 0
}

func shareLock(a, b *access) bool {
	return slices.ContainsFunc(a.held, func(mine hold) bool {
		return slices.ContainsFunc(b.held, func(theirs hold) bool { return mine.mutex == theirs.mutex && !(mine.reading && theirs.reading) })
	})
}

// mayShareLock reports whether two accesses may be under one mutex, though the run saw none.
func (m *machine) mayShareLock(a, b *access) bool {
	for _, mine := range a.held {
		for _, theirs := range b.held {
			// A mutex from outside can have two names, as in c.L and s.mu.
			if mine.mutex != theirs.mutex && mayAlias(mine.mutex, theirs.mutex) {
				return true
			}
		}
	}
	// A setting chooses whether to lock, and whoever shares the object can be trusted to set it.
	skips := func(a *access) bool {
		return len(a.held) == 0 && slices.ContainsFunc(a.stack, func(p point) bool { return p.code.LocksOnSomePaths(p.pc) })
	}
	if skips(a) && (len(b.held) > 0 || skips(b)) || skips(b) && len(a.held) > 0 {
		return true
	}
	// The root's caller may hold a mutex that the root itself never touches.
	inherits := func(root, other *access) bool {
		return root.by.id == 0 && slices.ContainsFunc(other.held, func(h hold) bool {
			return h.mutex.exposed && (m.inherited || !slices.Contains(h.mutex.sync.users, root.by))
		})
	}
	return inherits(a, b) || inherits(b, a)
}

// mayAlias is false for two fields of one object, and for any mutex that only the run can reach.
func mayAlias(a, b *cell) bool {
	return a.exposed && b.exposed && (a.parent == nil || a.parent != b.parent)
}

// A pair is two instructions, in either order.
type pair [2]point

func pairOf(a, b *access) pair {
	if x, y := a.at(), b.at(); x.code.Name < y.code.Name || x.code == y.code && x.pc < y.pc {
		return pair{x, y}
	}
	return pair{b.at(), a.at()}
}
