package simulate

import (
	"slices"
	"time"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
)

// A context is one that the run derived, or that stands for an unknown one.
type context struct {
	object
	parent   *context
	children []*context
	done     *channel
	canceler *cell // whoever reaches it can cancel; nil if there is no cancel func
	hope     hope  // what else can end it
}

func (*context) parts(func(value)) {}

// source returns the context, at or above c, that the outside world can end.
func (c *context) source() *context {
	for c.parent != nil && c.own() == none {
		c = c.parent
	}
	return c
}

func (c *context) own() hope {
	if c.canceler != nil && c.canceler.exposed {
		return max(c.hope, onCancel)
	}
	return c.hope
}

func (c *context) outlook() hope {
	if c.parent == nil {
		return c.own()
	}
	return max(c.own(), c.parent.outlook())
}

func newContext(parent *context, ending hope, made []point) *context {
	c := &context{parent: parent, hope: ending}
	c.done = &channel{context: c, made: made}
	if parent != nil {
		parent.children = append(parent.children, c)
		c.done.closed, c.done.clock = parent.done.closed, append(clock(nil), parent.done.clock...)
	}
	return c
}

func (m *machine) contextOf(v value) *context {
	switch v := resolved(v).(type) {
	case *context:
		return v
	case *symbol:
		if v.context == nil {
			v.context = newContext(nil, onCancel, nil)
			v.context.done.exposed = true
		}
		return v.context
	}
	m.expose(v) // the user's own implementation
	return m.contextOf(m.unknown())
}

// cancel is done by g, or by the outside world if that is nil.
func (m *machine) cancel(g *goroutine, c *context) {
	if !c.done.closed {
		m.close(g, c.done)
		for _, child := range c.children {
			m.cancel(g, child)
		}
	}
}

// keepTime runs a function of time, context or os/signal, and reports whether c is one.
func (m *machine) keepTime(g *goroutine, c call, done func(value)) bool {
	switch model := c.callee.Model; model {
	case knowledge.MakesTimerChannel, knowledge.MakesTickerChannel:
		done(m.newChannel(g, channel{hope: onTime, repeats: model == knowledge.MakesTickerChannel}))
	case knowledge.MakesTimerObject, knowledge.MakesTickerObject:
		done(m.newTimer(g, c.args[0], model == knowledge.MakesTickerObject))
	case knowledge.StartsLater:
		done(m.startLater(g, c.args[0], c.args[1]))
	case knowledge.StartsOnCancel:
		done(m.startOnCancel(g, m.contextOf(c.args[0]), c.args[1]))
	case knowledge.DisarmsTimer, knowledge.RearmsTimer:
		done(m.setTimer(g, m.dereference(slices.Concat(c.bindings, c.args)[0]), model == knowledge.RearmsTimer))
	case knowledge.MakesRootContext:
		done(newContext(nil, none, nil))
	case knowledge.PassesContext:
		m.expose(c.args[2])
		done(c.args[0])
	case knowledge.MakesCancelContext, knowledge.MakesTimedContext:
		child := newContext(m.contextOf(c.args[0]), none, g.points())
		if model == knowledge.MakesTimedContext {
			child.hope = onTime
		}
		child.canceler = &cell{sync: &syncState{attached: child}}
		done(m.tuple(child, &closure{bytecode.Callee{Model: knowledge.CancelsContext}, []value{child.canceler}}))
	case knowledge.CancelsContext:
		m.cancel(g, c.bindings[0].(*cell).sync.attached.(*context))
		done(nil)
	case knowledge.GivesDone:
		done(m.contextOf(c.args[0]).done)
	case knowledge.GivesContextError:
		done(m.contextError(g, m.contextOf(c.args[0])))
	case knowledge.RelaysSignals, knowledge.StopsSignals:
		if ch := m.channelOf(c.args[0]); ch != nil && model == knowledge.RelaysSignals {
			ch.hope = onOutside
		} else if ch != nil {
			ch.hope = none
			m.wake(&ch.object)
		}
		done(nil)
	default:
		return false
	}
	return true
}

func (m *machine) contextError(g *goroutine, c *context) value {
	if !c.done.closed && c.outlook() != none && len(g.stack) > 0 && m.isEager(g, g.instr()) {
		m.cancel(nil, c.source())
	}
	if !c.done.closed && c.outlook() != none && m.probe != nil && len(m.goroutines) == 1 {
		return m.unknown() // for the guide to steer by
	}
	if !c.done.closed {
		return nil
	}
	g.clock.join(c.done.clock)
	return m.nonzero()
}

func isDistant(delay value) bool {
	n, known := asInteger(delay)
	return known && n >= int64(time.Minute)
}

// hears notes that a timer has fired for g. One that takes minutes does not overtake its starter's next statements.
func (g *goroutine) hears(timer *channel) {
	g.clock.join(timer.clock)
	g.late = g.late || timer.distant
}

// newTimer returns a *time.Timer or a *time.Ticker, whose first field is the channel.
func (m *machine) newTimer(g *goroutine, delay value, repeats bool) *cell {
	ch := m.newChannel(g, channel{hope: onTime, repeats: repeats, distant: isDistant(delay)})
	timer := &cell{sync: &syncState{attached: ch}}
	m.kid(timer, number(0)).content = ch
	return timer
}

func (m *machine) startLater(g *goroutine, delay, fn value) value {
	timer := m.newTimer(g, delay, false)
	ch := timer.sync.attached.(*channel)
	m.kid(timer, number(0)).content = nil
	child := m.start(g, callOf(fn), nil)
	run := child.resume
	child.resume = func() {
		if ch.hope == onTime && (child.takeUrge() || m.random.Float64() < m.plan.eager) {
			ch.hope, child.resume = none, run
			child.hears(ch)
		} else {
			m.block(child, wait{operation: locks, objects: []holder{ch}, hope: ch.hope})
		}
	}
	return timer
}

// startOnCancel returns the stop func of context.AfterFunc, which is that of a timer.
func (m *machine) startOnCancel(g *goroutine, ctx *context, fn value) value {
	timer := m.newTimer(g, nil, false)
	armed := timer.sync.attached.(*channel)
	child := m.start(g, callOf(fn), nil)
	run := child.resume
	child.resume = func() {
		if armed.hope == onTime && ctx.outlook() != none && (child.takeUrge() || m.random.Float64() < m.plan.eager) {
			m.cancel(nil, ctx.source())
		}
		if armed.hope == onTime && ctx.done.closed {
			armed.hope, child.resume = none, run
			child.clock.join(ctx.done.clock)
		} else {
			m.block(child, wait{operation: locks, objects: []holder{ctx.done}, hope: min(armed.hope, ctx.outlook())})
		}
	}
	return &closure{bytecode.Callee{Model: knowledge.DisarmsTimer}, []value{timer}}
}

// setTimer returns whether the timer was running.
func (m *machine) setTimer(g *goroutine, timer *cell, running bool) value {
	if timer.sync == nil {
		return m.unknown()
	}
	ch, ok := timer.sync.attached.(*channel)
	if !ok {
		return m.unknown()
	}
	was := ch.hope == onTime
	if ch.stopped, ch.hope = !running, none; running {
		ch.hope, ch.distant = onTime, false
		ch.clock.join(m.release(g, &ch.object))
	}
	m.wake(&ch.object)
	return truth(was)
}
