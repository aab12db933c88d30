package simulate

import "gmplint.example/gmplint/passes/knowledge"

// A subtest is the goroutine of a T.Run, or the root as the parent of those.
type subtest struct {
	gate     cell // its waiters are woken at each change
	children []*subtest
	clock    clock // when its function returned, and then when it ended
	parallel bool
	returned bool
}

func (t *subtest) ended() bool {
	for _, child := range t.children {
		if !child.ended() {
			return false
		}
	}
	return t.returned
}

// runTest runs T.Run, T.Parallel or synctest.Wait, and reports whether c is one.
func (m *machine) runTest(g *goroutine, c call, done func(value)) bool {
	root := m.goroutines[0].test
	switch c.callee.Model {
	case knowledge.RunsTest:
		if g.test == nil {
			m.opaque(g, c, done)
			break
		}
		if g.running == nil {
			g.running = m.start(g, callOf(c.args[2], m.unknown()), m.endTest)
			g.running.test = new(subtest)
			g.test.children = append(g.test.children, g.running.test)
		}
		// Run returns when the subtest and all its own have ended, or when it goes parallel.
		if child := g.running.test; child.parallel || child.ended() {
			g.running = nil
			child.joinInto(&g.clock)
			done(m.unknown())
		} else {
			m.block(g, wait{operation: locks, objects: []holder{&root.gate}})
		}
	case knowledge.PausesTest:
		if g.test == nil || g.parent == nil {
			done(nil)
			break
		}
		if !g.test.parallel {
			g.test.parallel = true
			g.test.clock.join(g.clock)
			g.tick()
			m.wake(&root.gate.object)
		}
		if parent := g.parent.test; parent.returned {
			g.clock.join(parent.clock)
			done(nil)
		} else {
			m.block(g, wait{operation: locks, objects: []holder{&root.gate}})
		}
	case knowledge.WaitsForBubble:
		if !g.takeUrge() {
			g.state = pausing
			break
		}
		for _, other := range m.goroutines {
			g.clock.join(other.clock)
			other.tick()
		}
		done(nil)
	default:
		return false
	}
	return true
}

func (t *subtest) joinInto(c *clock) {
	c.join(t.clock)
	for _, child := range t.children {
		child.joinInto(c)
	}
}

func (m *machine) endTest(g *goroutine) {
	g.test.returned = true
	g.test.clock.join(g.clock)
	m.wake(&m.goroutines[0].test.gate.object)
}
