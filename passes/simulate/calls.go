package simulate

import (
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
)

// A call is a callee with its operands.
type call struct {
	callee   bytecode.Callee
	args     []value
	bindings []value
	flags    bytecode.Flags
	inert    int32 // a bit for each operand that cannot carry a signal
	writes   int32 // and for each whose memory it overwrites
	deferred point // the defer statement, if there is one
	forced   bool  // it is followed whatever it weighs
	needed   bool  // a run that cannot follow it is void
}

func (m *machine) callAt(f *frame, in *bytecode.Instr) call {
	return call{callee: f.code.Callees[in.X], args: m.operands(f, in), flags: in.Flags, inert: in.Y, writes: in.Writes}
}

// callOf returns the call of a func value.
func callOf(fn value, args ...value) call {
	return call{callee: bytecode.Callee{Kind: bytecode.Dynamic, Results: 1}, args: append([]value{fn}, args...), forced: true}
}

// bind finds the function behind a func value or an interface.
func (m *machine) bind(g *goroutine, c call) call {
	switch c.callee.Kind {
	case bytecode.Dynamic:
		switch fn := resolved(c.args[0]).(type) {
		case nil:
			m.halted = true
		case *closure:
			c.callee, c.args, c.bindings, c.inert = fn.callee, c.args[1:], fn.bindings, c.inert>>1
			c.forced = c.forced || len(fn.bindings) > 0
		}
	case bytecode.Interface:
		switch receiver := resolved(c.args[0]).(type) {
		case nil:
			m.halted = true
		case boxed:
			if i := slices.IndexFunc(receiver.typ.Methods, func(method bytecode.Method) bool { return method.Name == c.callee.Name }); i >= 0 {
				return m.bindMethod(g, c, receiver.typ.Methods[i], receiver.value)
			}
		}
	}
	return c
}

func (m *machine) bindMethod(g *goroutine, c call, method bytecode.Method, receiver value) call {
	for _, step := range method.Path {
		if step == bytecode.Indirect {
			receiver = m.read(m.dereference(receiver))
		} else {
			receiver = m.kid(m.dereference(receiver), number(int64(step)))
		}
	}
	if method.Callee.Model == knowledge.Opaque {
		c.writes = 0 // its body decides
	}
	c.callee, c.args = method.Callee, append([]value{receiver}, c.args[1:]...)
	return m.bind(g, c)
}

// start runs a call on a new goroutine, and then the func, which may be nil.
func (m *machine) start(parent *goroutine, c call, then func(*goroutine)) *goroutine {
	g := m.spawn(parent)
	c.forced = true
	g.entry = c
	g.optional = slices.ContainsFunc(parent.stack, func(f *frame) bool { return f.configured })
	g.resume = func() {
		m.invoke(g, c, func(value) {
			if g.state = finished; then != nil {
				then(g)
			}
		})
	}
	m.started(g)
	return g
}

// invoke makes a call. If g blocks instead, done is not called, and the call will be made again.
func (m *machine) invoke(g *goroutine, c call, done func(value)) {
	if c = m.bind(g, c); m.halted {
		return
	}
	if g.deferred = c.deferred; m.probe != nil {
		c = m.guided(g, c)
	}
	if c.callee.Kind == bytecode.Builtin {
		done(m.builtin(g, c))
		return
	}
	if c.writes != 0 {
		finish := done
		done = func(result value) { m.overwrite(g, c); finish(result) }
	}
	if m.model(g, c, done) {
		return
	}
	if c.callee.Kind == bytecode.Static {
		traits, known := m.library.TraitsOf(c.callee.Name)
		if m.halted = traits.Halts; known && !m.halted && m.follows(g, c, traits) {
			m.enter(g, m.library.Body(c.callee.Name), c, done)
			return
		}
	}
	if m.halted = m.halted || c.needed && c.callee.Kind == bytecode.Static; m.halted {
		return
	}
	if c.flags&bytecode.Iterates != 0 {
		m.iterate(g, c.args[len(c.args)-1], m.plan.lengths, done)
		return
	}
	m.opaque(g, c, done)
}

// overwrite makes the accesses of a call such as r.Read(buf) or json.Unmarshal(data, &v).
func (m *machine) overwrite(g *goroutine, c call) {
	for i, arg := range c.args[:min(len(c.args), 31)] {
		g.operand = i
		if _, isWindow := unboxed(arg).(slice); c.writes&(1<<i) != 0 && isWindow {
			m.touchElements(g, unboxed(arg), 1, changes)
		} else if c.writes&(1<<i) != 0 && m.target(arg) != nil {
			m.touch(g, m.target(arg), changes)
		}
	}
	g.operand = 0
}

// The weights up to which a callee is followed.
const (
	getterWeight    = 10
	alwaysFollowed  = 60   // so that getters and tests of a state agree with each other
	followedBeside  = 400  // while other goroutines run, for its accesses
	followedToStart = 1500 // for the goroutines that it starts
)

// follows decides whether a callee is worth its steps. One that is not is opaque.
func (m *machine) follows(g *goroutine, c call, t bytecode.Traits) bool {
	recursions := 0
	for _, f := range g.stack {
		if f.code.Name == c.callee.Name {
			recursions++
		}
	}
	switch {
	case recursions > 1 || len(g.stack) >= maxDepth:
		return false
	case m.probe != nil && !c.forced && c.flags&bytecode.Constructs == 0:
		return t.Weight <= getterWeight // the guide can steer by an unknown result, but not through a callee's branches
	case c.forced || t.Weight <= alwaysFollowed:
		return true
	case m.probe != nil || m.isTest:
		return false
	case t.Launch > 0 && t.Weight <= followedToStart:
		return true
	case t.Weight <= followedBeside && (len(m.goroutines) > 1 || t.Coordinates):
		return true
	}
	// A large callee matters only for the private channels and the like that it is given.
	private := false
	each(c.args, m.reach(func(h holder) bool {
		_, isChannel := h.(*channel)
		c, isCell := h.(*cell)
		private = private || !h.base().exposed && (isChannel || isCell && c.sync != nil)
		return !private && !h.base().exposed
	}))
	return private && t.Coordinates && len(g.stack) < 4
}

func (m *machine) enter(g *goroutine, code *bytecode.Code, c call, done func(value)) {
	f := m.frames.one()
	f.code, f.registers, f.done, f.deferred = code, m.values.list(int(code.Registers)), done, c.deferred
	f.madeBefore, f.recursive = len(m.channels), slices.ContainsFunc(g.stack, func(caller *frame) bool { return caller.code == code })
	copy(f.registers[:code.Params], c.args)
	copy(f.registers[code.Params:], c.bindings)
	g.stack, g.deferred = append(g.stack, f), point{}
}

// iterate runs the body of a range over an iterator that is out of sight.
func (m *machine) iterate(g *goroutine, body value, left int64, done func(value)) {
	if g.guessed = true; left == 0 {
		done(nil)
		return
	}
	m.invoke(g, callOf(body, m.unknown(), m.unknown()), func(more value) {
		if resolved(more) == nil {
			left = 1
		}
		m.iterate(g, body, left-1, done)
	})
}

// callBack calls a func once, or for a walk twice unless it says to stop.
func (m *machine) callBack(g *goroutine, fn value, walk knowledge.Model, done func(value)) {
	if _, known := resolved(fn).(*closure); !known {
		done(m.unknown())
		return
	}
	g.guessed = g.guessed || walk.Walks()
	failure := m.unknown()
	m.invoke(g, callOf(fn, m.unknown(), m.unknown(), failure), func(result value) {
		// A callback that returns the error which it was given goes on where there is none.
		if result = resolved(result); walk == knowledge.WalksTree && (result == nil || result == value(failure)) || walk == knowledge.RangesShared && result == value(integer(1)) {
			m.callBack(g, fn, knowledge.CallsBack, done)
		} else {
			done(m.unknown())
		}
	})
}

// opaque makes a call whose body is not run. It may keep its operands, and
// wait for or signal any goroutine that uses one of them.
func (m *machine) opaque(g *goroutine, c call, done func(value)) {
	if m.throughStream(g, c, done) {
		return
	}
	each(c.args, m.expose)
	each(c.bindings, m.expose)
	var meetings []*object
	for i, arg := range slices.Concat(c.args, c.bindings) {
		if target := m.target(arg); target != nil && (i >= 31 || c.inert&(1<<i) == 0) {
			for target.parent != nil {
				target = target.parent
			}
			meetings = append(meetings, &target.object)
		}
	}
	if len(m.goroutines) > 1 {
		if !g.takeUrge() {
			for _, o := range meetings {
				o.clock.joinMaybe(g.clock)
			}
			m.outside.joinMaybe(g.clock)
			if g.tick(); m.plan.patient {
				g.state = pausing
				return
			}
		}
		for _, o := range meetings {
			g.clock.joinMaybe(o.clock)
		}
		// The call may have lasted until its context was cancelled.
		for _, arg := range c.args {
			if ctx, ok := resolved(arg).(*context); ok && ctx.done.closed {
				g.clock.joinMaybe(ctx.done.clock)
			}
		}
		// A test's goroutines often talk through a server or a socket, which no operand shows.
		if g.clock.joinMaybe(m.signals); m.isTest {
			g.clock.joinMaybe(m.outside)
		}
	}
	done(m.unknownResult(g, c))
}

// A result is that of an earlier call with the same operands.
type result struct {
	value value
	at    *bytecode.Instr
}

// unknownResult lets two tests of one getter agree, but not two iterations of one test:
//
//	if cfg.Async() { go ... }
//	if cfg.Async() { <-done }
func (m *machine) unknownResult(g *goroutine, c call) value {
	if c.flags&bytecode.Scalar == 0 || len(g.stack) == 0 {
		result := m.unknown()
		if c.callee.Kind == bytecode.Static && len(c.args) == 1 {
			if receiver, ok := resolved(c.args[0]).(*symbol); ok {
				result.owner = receiver.owner // for _, e := range r.snapshot() {
			}
		}
		if m.probe != nil && len(g.stack) == 1 && m.probe.Makes(g.here().source()) {
			result.made, result.owner = true, result
		}
		return result
	}
	key := derivation{op: calls, x: text(c.callee.Name)}
	for _, arg := range c.args {
		key.y = m.derive(derivation{calls, key.y, resolved(arg)})
	}
	if earlier, ok := m.results[key]; !ok || earlier.at == g.instr() {
		m.results[key] = result{m.unknown(), g.instr()}
	}
	return m.results[key].value
}

func (m *machine) builtin(g *goroutine, c call) value {
	switch c.callee.Name {
	case "len":
		return m.length(g, c.args[0])
	case "cap":
		if ch, ok := c.args[0].(*channel); ok {
			return number(ch.capacity)
		}
		if s, ok := c.args[0].(*symbol); ok {
			return m.length(g, s)
		}
	case "append":
		m.touchElements(g, c.args[1], maxElements, reads)
		return m.appended(g, c.args...)
	case "close":
		m.close(g, m.channelOf(c.args[0]))
	case "delete":
		m.remove(g, c.args[0], c.args[1])
	case "min", "max":
		op, result := least, c.args[0]
		if c.callee.Name == "max" {
			op = greatest
		}
		for _, arg := range c.args[1:] {
			result = m.binary(op, result, arg, 0)
		}
		return result
	case "recover":
		return nil
	case "ssa:wrapnilchk":
		return c.args[0]
	case "copy":
		if to, ok := c.args[0].(slice); ok {
			if from, ok := c.args[1].(slice); ok {
				m.touchElements(g, from, to.count, reads)
				m.touchElements(g, to, from.count, writes)
			}
		}
		each(c.args, m.expose)
	case "clear":
		m.touchContents(g, c.args[0], writes)
		each(c.args, m.expose)
	}
	return m.unknown()
}

// model runs a library function, and reports whether it is one that is known.
func (m *machine) model(g *goroutine, c call, done func(value)) bool {
	switch model := c.callee.Model; {
	case model == knowledge.Opaque:
		return false
	case model.Coordinates():
		return m.synchronize(g, c, done) || m.keepTime(g, c, done) || m.runTest(g, c, done) || m.usePipe(g, c, done)
	case model == knowledge.Halts:
		m.halted = true
	case model == knowledge.MarksFailed:
		m.failed = true
		done(nil)
	case model == knowledge.MakesError:
		done(m.nonzero())
	case model == knowledge.Yields:
		if !g.takeUrge() {
			g.state = pausing
			break
		}
		// A loop that sleeps may be polling for what the others have done to the outside world.
		if len(g.stack) > 0 && g.top().iterations > 0 {
			g.clock.joinMaybe(m.outside)
		}
		done(nil)
	case model == knowledge.CallsBack || model == knowledge.WalksTree:
		last := len(c.args) - 1
		each(c.args[:last], m.expose)
		m.callBack(g, c.args[last], model, done)
	case model == knowledge.RangesShared:
		m.opaque(g, call{args: c.args[:1]}, func(value) { m.callBack(g, c.args[1], model, done) })
	case model == knowledge.Pure || model == knowledge.Plain:
		for i, arg := range c.args {
			g.operand = i
			m.touchContents(g, arg, reads)
		}
		if g.operand = 0; model == knowledge.Plain {
			each(c.args, m.expose)
		}
		done(m.unknownResult(g, c))
	default:
		m.useStream(g, c, done)
	}
	return true
}
