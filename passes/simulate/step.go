package simulate

import (
	"go/token"
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
)

func (m *machine) operand(f *frame, o bytecode.Operand) value {
	if o >= 0 {
		return resolved(f.registers[o])
	}
	switch k := &f.code.Constants[^o]; k.Kind {
	case bytecode.Integer:
		return integer(k.Int)
	case bytecode.Text:
		return text(k.Text)
	case bytecode.Func:
		return &closure{callee: f.code.Callees[k.Int]}
	case bytecode.Global:
		if m.globals[k.Text] == nil {
			m.globals[k.Text] = m.target(m.unknown())
		}
		return m.globals[k.Text]
	}
	return nil
}

func (m *machine) operands(f *frame, in *bytecode.Instr) []value {
	values := m.values.list(len(in.Args))
	for i, o := range in.Args {
		values[i] = m.operand(f, o)
	}
	return values
}

// finish gives the current instruction its result, and moves on.
func (f *frame) finish(result value) {
	if dst := f.code.Instrs[f.pc].Dst; dst >= 0 {
		f.registers[dst] = result
	}
	f.pc++
}

// step runs one instruction. It reports whether another goroutine might well run next.
func (m *machine) step(g *goroutine) (yields bool) {
	if len(g.stack) == 0 {
		g.resume()
		return false
	}
	f := g.top()
	in := &f.code.Instrs[f.pc]
	g.deferred = point{}
	switch in.Op {
	case bytecode.Jump:
		m.follow(g, &f.code.Edges[in.X])
	case bytecode.If:
		m.branch(g, in)
	case bytecode.Return:
		m.leave(g, m.operands(f, in))
	case bytecode.Panic:
		m.halted = true
	case bytecode.Call:
		if f.resume == nil {
			f.resume = func(result value) {
				if m.probe != nil && len(g.stack) == 1 {
					m.stepped(g, f, f.pc)
				}
				f.finish(result)
			}
		}
		m.invoke(g, m.callAt(f, in), f.resume)
		return f.code.Callees[in.X].Model.Coordinates()
	case bytecode.Go:
		m.start(g, m.callAt(f, in), nil)
		f.finish(nil)
		return true
	case bytecode.Defer:
		c := m.callAt(f, in)
		c.deferred = point{f.code, f.pc}
		f.defers = append(f.defers, c)
		f.finish(nil)
	case bytecode.RunDefers:
		if last := len(f.defers) - 1; last < 0 {
			f.finish(nil)
		} else {
			m.invoke(g, f.defers[last], func(value) { f.defers = f.defers[:last] })
		}
		return true
	case bytecode.Send, bytecode.Receive, bytecode.Select:
		m.communicate(g, in)
		return true
	default:
		f.finish(m.compute(g, in))
	}
	return false
}

// compute runs an instruction that can neither block nor jump.
func (m *machine) compute(g *goroutine, in *bytecode.Instr) value {
	f := g.top()
	arg := func(i int) value { return m.operand(f, in.Args[i]) }
	switch in.Op {
	case bytecode.Move:
		return arg(0)
	case bytecode.Alloc:
		variable := m.cell(nil)
		variable.length = int64(in.X)
		return variable
	case bytecode.Load:
		c := m.dereference(arg(0))
		m.touch(g, c, reads)
		v := m.read(c)
		if s, ok := v.(*symbol); ok && in.Args[0] < 0 && in.Flags&bytecode.OnError != 0 && len(s.not) == 0 {
			s.not = append(s.not, nil) // var ErrClosed = errors.New(...)
		} else if ok && m.probe != nil && s.owner != nil && s.target == nil {
			return m.linkBack(g, c, s)
		}
		return v
	case bytecode.Store:
		c := m.dereference(arg(0))
		// if s.limit == 0 { s.limit = 10 }, which the program may have done long before.
		if old, ok := c.content.(*symbol); ok && old.stored && (old.settled || old.bounded || old.compared) && g.id > 0 && in.Flags&bytecode.OnError == 0 {
			g.doubtful = true
		}
		g.storing = arg(1)
		m.touch(g, c, writes)
		g.storing = nil
		m.write(c, arg(1))
	case bytecode.FieldAddr:
		return m.kid(m.dereference(arg(0)), number(int64(in.X)))
	case bytecode.Field:
		return m.member(arg(0), number(int64(in.X)))
	case bytecode.IndexAddr:
		return m.element(arg(0), arg(1))
	case bytecode.Slice:
		return m.reslice(arg(0), arg(1), arg(2), in.Flags)
	case bytecode.MakeSlice:
		made := slice{array: m.cell(nil), count: max(m.count(arg(0)), 0)}
		if capacity, known := asInteger(arg(1)); known {
			made.spare = capacity - made.count
		}
		return made
	case bytecode.MakeMap:
		return table{m.cell(nil)}
	case bytecode.MakeChan:
		return m.newChannel(g, channel{capacity: m.count(arg(0)), fixed: in.Args[0] < 0})
	case bytecode.MakeClosure:
		return &closure{f.code.Callees[in.X], m.operands(f, in)}
	case bytecode.Box:
		return boxed{&f.code.Types[in.X], arg(0)}
	case bytecode.Assert:
		return m.assert(arg(0), f.code, in)
	case bytecode.Binary:
		return m.binary(token.Token(in.X), arg(0), arg(1), in.Flags)
	case bytecode.Lookup:
		v, found := m.lookup(g, arg(0), arg(1))
		if in.Flags&bytecode.CommaOk != 0 {
			return m.tuple(v, found)
		}
		return v
	case bytecode.MapUpdate:
		m.update(g, arg(0), arg(1), arg(2))
	case bytecode.Range:
		return &iterator{over: arg(0)}
	case bytecode.Next:
		return m.next(g, arg(0).(*iterator))
	default:
		each(m.operands(f, in), m.expose)
		return m.unknown()
	}
	return nil
}

// dereference ends the run at a nil pointer: the program's own code does not take that path.
func (m *machine) dereference(pointer value) *cell {
	if s, ok := resolved(pointer).(*symbol); ok && len(s.not) == 0 {
		s.not = m.values.list(1)
	}
	c := m.target(pointer)
	if c == nil {
		m.halted = true
		return m.cell(nil)
	}
	return c
}

func (m *machine) assert(v value, code *bytecode.Code, in *bytecode.Instr) value {
	var result, ok value
	switch from := v.(type) {
	case nil:
	case boxed:
		result, ok = v, m.unknown()
		if in.X >= 0 {
			result = from.value
			if wanted := code.Types[in.X].Name; wanted != "" && from.typ.Name != "" {
				ok = truth(wanted == from.typ.Name)
			}
		}
	default:
		result, ok = v, m.unknown()
		if in.X >= 0 {
			ok = m.derive(derivation{asserts, v, text(code.Types[in.X].Name)})
		}
	}
	if in.Flags&bytecode.CommaOk == 0 {
		m.halted = m.halted || ok == nil
		return result
	}
	if ok == nil {
		result = nil
	}
	return m.tuple(result, ok)
}

func (m *machine) branch(g *goroutine, in *bytecode.Instr) {
	f := g.top()
	cond := m.operand(f, in.Args[0])
	if s, ok := cond.(*symbol); ok {
		s.compared = true
	}
	if s, ok := cond.(*symbol); ok && in.Flags&bytecode.Counts != 0 && isComparison(s.op) && !f.recursive {
		g.streaming = true
		m.count(s.x)
		m.count(s.y)
	}
	edges := [2]*bytecode.Edge{&f.code.Edges[in.X], &f.code.Edges[in.Y]}
	holds, known := m.test(cond)
	if !known {
		f.configured = f.configured || f.code.Func() == nil && isOfStored(cond) && !edges[0].Fails && !edges[1].Fails
		side := m.chooseEdge(g, in, edges, cond)
		if holds = side == 0; m.probe != nil {
			m.presume(g, cond, side)
		}
		m.assume(g, cond, holds)
		m.decided(g, side)
		m.uneven = m.uneven || g.id > 0 && m.counted > 0 && !f.recursive && m.leavesPlan(cond)
	} else if m.probe != nil && m.insists(g, holds) {
		holds = !holds
	}
	if holds {
		m.follow(g, edges[0])
	} else {
		m.follow(g, edges[1])
	}
}

func (m *machine) chooseEdge(g *goroutine, in *bytecode.Instr, edges [2]*bytecode.Edge, cond value) int {
	only := func(has func(*bytecode.Edge) bool) int {
		for side, edge := range edges {
			if has(edge) && !has(edges[1-side]) {
				return side
			}
		}
		return -1
	}
	if side := only(func(e *bytecode.Edge) bool { return !e.Futile }); side >= 0 {
		return side
	}
	if m.probe != nil {
		if side := m.advise(g); side >= 0 {
			return side
		}
	}
	// A recursion over unknown data ends at its second level, as at the leaves of a tree.
	if side := only(func(e *bytecode.Edge) bool { return !e.Main }); side >= 0 && g.top().recursive {
		return side
	}
	if side := only(func(e *bytecode.Edge) bool { return e.Launches }); side >= 0 && len(m.goroutines) == 1 && (m.probe == nil || m.probe.Partner == nil) {
		return side
	}
	// An error ahead of the first start mostly ends the run with nothing to show.
	if side := only(func(e *bytecode.Edge) bool { return !e.Fails }); side >= 0 && len(m.goroutines) == 1 && m.probe == nil && m.random.IntN(16) > 0 {
		return side
	}
	// So does a stored pointer that is taken to be nil: see [goroutine.doubtful].
	if test, ok := cond.(*symbol); ok && test.y == nil && (test.op == token.EQL || test.op == token.NEQ) && !edges[0].Exits && !edges[1].Exits {
		if pointer, ok := test.x.(*symbol); ok && pointer.optional && m.random.IntN(4) > 0 {
			return slices.Index([]token.Token{token.NEQ, token.EQL}, test.op)
		}
	}
	if exit := only(func(e *bytecode.Edge) bool { return e.Exits }); exit >= 0 {
		if in.Flags&bytecode.Heads != 0 {
			// for scanner.Scan() {
			g.guessed, g.streaming = true, true
			if g.top().iterations%int(m.plan.lengths+1) < int(m.plan.lengths) {
				return 1 - exit
			}
			return exit
		}
		if g.top().iterations > 2*maxWakings {
			return exit
		}

	}
	return m.lean(in, 2, only(func(e *bytecode.Edge) bool { return e.Main }))
}

// decided notes a choice of the root function, for the path that a finding shows.
func (m *machine) decided(g *goroutine, side int) {
	if g.id == 0 && len(g.stack) == 1 && len(m.goroutines) > 1 {
		g.path = append(g.path, decision{g.here(), side})
	}
}

func (m *machine) follow(g *goroutine, edge *bytecode.Edge) {
	f := g.top()
	var buffer [8]value
	moved := buffer[:0]
	for i := 1; i < len(edge.Moves); i += 2 {
		moved = append(moved, m.operand(f, edge.Moves[i]))
	}
	for i, v := range moved {
		f.registers[edge.Moves[2*i]] = v
	}
	f.pc = int(edge.To)
	if edge.Back {
		if f.iterations++; f.iterations > maxIterations {
			g.state = setAside
		}
	}
}

func (m *machine) leave(g *goroutine, results []value) {
	f := g.top()
	if g.stack = g.stack[:len(g.stack)-1]; len(g.stack) == 0 && g.exit.code == nil {
		g.exit = point{f.code, f.pc}
	}
	if len(g.stack) > 0 && f.code.Func() == nil && g.top().code.Func() != nil {
		m.leavePackage(f, results)
	}
	if len(results) == 1 {
		f.done(results[0])
	} else {
		f.done(m.tuple(results...))
	}
}
