package simulate

import (
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
)

// A channel is one that the run made, or that stands for an unknown one.
type channel struct {
	object
	capacity       int64
	buffer         []message
	closed         bool
	made, closedAt []point
	freed          []clock // of the receives, which the sends that reuse their slots follow
	sends          int64

	fixed   bool // its capacity is a constant
	foreign bool // it came from outside, so its capacity and its partners are unknown
	hope    hope // what else can make a receive ready
	repeats bool // it is a ticker's
	distant bool // it is a timer's that takes minutes
	stopped bool // it is a timer's or a ticker's, which has been stopped
	context *context

	guessed bool          // it was used in a loop that ran some arbitrary number of times
	users   [2]*goroutine // the last to try to receive, and to send
	sealed  bool          // another package made it, and gave its caller no way to reach it
}

type message struct {
	value value
	clock clock
}

func (ch *channel) parts(visit func(value)) {
	for _, sent := range ch.buffer {
		visit(sent.value)
	}
}

func (m *machine) newChannel(g *goroutine, ch channel) *channel {
	ch.made, m.channels = g.points(), append(m.channels, &ch)
	return &ch
}

// partnerOf returns the last goroutine that was on the other side from g.
func (ch *channel) partnerOf(g *goroutine) *goroutine {
	if ch.users[0] == g {
		return ch.users[1]
	}
	return ch.users[0]
}

// channelOf returns nil for a nil channel.
func (m *machine) channelOf(v value) *channel {
	switch v := unboxed(v).(type) {
	case *channel:
		return v
	case *symbol:
		if v.channel == nil {
			v.channel = &channel{foreign: true}
			v.channel.exposed = true
		}
		return v.channel
	}
	return nil
}

// An offer is one case of a select, or a lone send or receive.
type offer struct {
	channel *channel
	sends   bool
	value   value
}

// An outcome is the case that was taken.
type outcome struct {
	index int
	value value
	ok    value
}

// outlook says what may make an offer ready, besides the goroutines of the run.
func (o offer) outlook() hope {
	switch ch := o.channel; {
	case ch == nil:
		return none
	case ch.context != nil:
		return ch.context.outlook()
	case ch.exposed && ch.hope != onTime:
		return onOutside
	case o.sends:
		return none
	}
	return o.channel.hope
}

// partner returns a blocked goroutine that would complete an offer on an unbuffered channel.
func (m *machine) partner(g *goroutine, o offer) (*goroutine, int) {
	for _, other := range m.goroutines {
		if other != g && other.outcome == nil && other.state != setAside {
			if i := slices.IndexFunc(other.wait.offers, func(theirs offer) bool { return theirs.channel == o.channel && theirs.sends != o.sends }); i >= 0 {
				return other, i
			}
		}
	}
	return nil, 0
}

func (m *machine) isReady(g *goroutine, o offer) bool {
	switch ch := o.channel; {
	case ch == nil:
		return false
	case ch.closed:
		return true
	case ch.capacity > 0 && o.sends:
		return int64(len(ch.buffer)) < ch.capacity
	case ch.capacity > 0:
		return len(ch.buffer) > 0
	}
	other, _ := m.partner(g, o)
	return other != nil
}

func (m *machine) communicate(g *goroutine, in *bytecode.Instr) {
	f := g.top()
	args := m.operands(f, in)
	var offers []offer
	operation := Selects
	switch in.Op {
	case bytecode.Send:
		offers, operation = []offer{{m.channelOf(args[0]), true, args[1]}}, Sends
		if ch := offers[0].channel; m.plan.flood && g.id > 0 && g.streaming && in.Flags&bytecode.Repeats != 0 && ch != nil && ch.fixed && ch.capacity > 1 {
			ch.capacity, m.flooded = max(1, int64(len(ch.buffer))), true
		}
	case bytecode.Receive:
		offers, operation = []offer{{channel: m.channelOf(args[0])}}, Receives
	default:
		for i := 0; i < len(args); i += 2 {
			offers = append(offers, offer{m.channelOf(args[i]), in.X&(1<<(i/2)) != 0, args[i+1]})
		}
	}
	taken := g.outcome
	if g.outcome, g.wait = nil, (wait{}); taken == nil {
		if taken = m.choose(g, in, offers, operation); taken == nil {
			return
		}
	}
	g.urged = false
	switch {
	case in.Op == bytecode.Select:
		m.decided(g, taken.index)
		results := []value{number(int64(taken.index)), taken.ok}
		for _, o := range offers {
			if !o.sends {
				results = append(results, taken.value)
			}
		}
		f.finish(m.tuple(results...))
	case in.Flags&bytecode.CommaOk != 0:
		f.finish(m.tuple(taken.value, taken.ok))
	default:
		f.finish(taken.value)
	}
}

// choose completes one of the offers, or blocks g and returns nil.
func (m *machine) choose(g *goroutine, in *bytecode.Instr, offers []offer, operation Operation) *outcome {
	var ready, hoped []int
	w := wait{operation: operation, offers: offers}
	for i, o := range offers {
		if m.isReady(g, o) {
			ready = append(ready, i)
		} else if outlook := o.outlook(); outlook != none {
			hoped, w.hope = append(hoped, i), max(w.hope, outlook)
		}
		if o.channel != nil {
			if w.objects = append(w.objects, o.channel); o.sends {
				o.channel.users[1] = g
			} else {
				o.channel.users[0] = g
			}
			o.channel.guessed = o.channel.guessed || g.guessed && !o.sends && in.Flags&bytecode.CommaOk == 0 && g.isInLoop()
		}
	}
	polls := in.Flags&bytecode.HasDefault != 0
	// With nobody else to run, a poll finds what the outside world has sent as often as not.
	if polls && len(m.goroutines) == 1 && len(hoped) > 0 {
		g.urged = m.random.IntN(2) == 0
	}
	if m.probe != nil && len(ready) == 0 {
		if i := m.adviseCase(g, len(offers)); slices.Contains(hoped, i) {
			hoped, g.urged = []int{i}, g.urged || polls
		} else if i == len(offers) && polls {
			hoped = nil
		}
	}
	urged := g.takeUrge()
	if urged && m.goroutines[0].state != blocked && g.id > 0 {
		hoped = slices.DeleteFunc(hoped, func(i int) bool { return offers[i].outlook() == onCancel })
	}
	switch early := (len(offers) > 1 || polls) && m.isEager(g, in); {
	case len(hoped) > 0 && (urged && len(ready) == 0 || early):
		i := hoped[m.lean(in, len(hoped), -1)]
		// The signal may well be one that only comes after the other goroutines have done their part.
		g.doubtful = g.doubtful || !urged && offers[i].outlook() == onOutside
		return m.completeFromOutside(g, offers[i], i)
	case len(ready) > 0:
		i := ready[m.random.IntN(len(ready))]
		return m.complete(g, offers[i], i)
	case polls:
		return &outcome{index: -1}
	case len(w.objects) == 0 && operation != Selects:
		m.halted = true // a nil channel, on a path that the program does not take
	case len(w.objects) == 0:
		g.state = setAside // select {} is meant
	default:
		m.block(g, w)
	}
	return nil
}

// isEager decides whether the outside world acts before the goroutines have had their turn.
func (m *machine) isEager(g *goroutine, in *bytecode.Instr) bool {
	if len(m.goroutines) == 1 || g.wakings[in] >= maxWakings || m.random.Float64() >= m.plan.eager {
		return false
	}
	if g.wakings == nil {
		g.wakings = map[*bytecode.Instr]int{}
	}
	g.wakings[in]++
	return true
}

func (m *machine) complete(g *goroutine, o offer, index int) *outcome {
	ch, taken := o.channel, &outcome{index: index, ok: truth(true)}
	if o.sends && ch.exposed {
		m.expose(o.value)
	}
	switch {
	case o.sends && ch.closed:
		m.sentOnClosed(g, ch)
	case !o.sends && len(ch.buffer) > 0:
		taken.value = ch.buffer[0].value
		m.acquire(g, &ch.object, ch.buffer[0].clock)
		ch.buffer, ch.freed = ch.buffer[1:], append(ch.freed, m.release(g, &ch.object))
	case ch.closed:
		taken.ok = nil
		m.acquire(g, &ch.object, ch.clock)
	case ch.capacity > 0:
		if slot := ch.sends - ch.capacity; slot >= 0 && slot < int64(len(ch.freed)) {
			m.acquire(g, &ch.object, ch.freed[slot])
		}
		ch.buffer, ch.sends = append(ch.buffer, message{o.value, m.release(g, &ch.object)}), ch.sends+1
	default:
		other, i := m.partner(g, o)
		taken.value = other.wait.offers[i].value
		other.outcome, other.state = &outcome{i, o.value, truth(true)}, runnable
		mine, theirs := m.release(g, &ch.object), m.release(other, &ch.object)
		m.acquire(g, &ch.object, theirs)
		m.acquire(other, &ch.object, mine)
		return taken
	}
	m.wake(&ch.object)
	return taken
}

func (m *machine) completeFromOutside(g *goroutine, o offer, index int) *outcome {
	ch, taken := o.channel, &outcome{index, m.unknown(), truth(true)}
	switch {
	case ch.context != nil:
		m.cancel(nil, ch.context.source())
		taken.value, taken.ok = nil, nil
	case ch.hope == onTime:
		if g.hears(ch); !ch.repeats {
			ch.hope = none
		}
	default:
		m.expose(o.value)
		m.release(g, &ch.object)
		g.clock.joinMaybe(m.outside)
		g.clock.joinMaybe(m.signals)
		if g.guessed = true; ch.exposed && !o.sends {
			taken.ok = m.unknown()
		}
	}
	return taken
}

func (m *machine) close(g *goroutine, ch *channel) {
	if ch == nil || ch.closed {
		m.halted = true
		return
	}
	ch.closed = true
	if g != nil {
		ch.clock.join(m.release(g, &ch.object))
		ch.closedAt = g.points()
	}
	m.wake(&ch.object)
}
