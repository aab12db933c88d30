package simulate

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

func stackOf(points []point) Stack {
	var s Stack
	for _, p := range points {
		if instr := p.source(); instr != nil {
			s.Instrs, s.Foreign = append(s.Instrs, instr), ""
		} else if s.Foreign == "" {
			s.Foreign = p.code.Declaration
		}
	}
	return s
}

// startOf returns the instruction that is best said to start g: the call that is
// given the func literal which g is in, or else the innermost one of this package.
func startOf(g *goroutine, at []point) ssa.Instruction {
	for ; g != nil && g.id > 0; g = g.parent {
		origin := stackOf(g.origin).Instrs
		for _, instr := range slices.Backward(stackOf(at).Instrs) {
			if i := slices.IndexFunc(origin, func(call ssa.Instruction) bool { return call.Parent() == instr.Parent().Parent() }); i >= 0 {
				return origin[i]
			}
		}
		if i := slices.IndexFunc(origin, passesFunc); i >= 0 && !startsOwnCode(origin[len(origin)-1], at) {
			return origin[i]
		}
		if len(origin) > 0 {
			return origin[len(origin)-1]
		}
	}
	return nil
}

func passesFunc(instr ssa.Instruction) bool {
	call, ok := instr.(ssa.CallInstruction)
	return ok && slices.ContainsFunc(call.Common().Args, func(arg ssa.Value) bool {
		_, isFunc := arg.Type().Underlying().(*types.Signature)
		return isFunc
	})
}

// startsOwnCode reports whether a goroutine is in code that its start names, and not in a func that was handed in.
func startsOwnCode(start ssa.Instruction, at []point) bool {
	call, ok := start.(ssa.CallInstruction)
	if !ok || len(at) == 0 {
		return true
	}
	isDynamic := func(instr ssa.Instruction) bool {
		call, ok := instr.(ssa.CallInstruction)
		return ok && !call.Common().IsInvoke() && call.Common().StaticCallee() == nil && ssaindex.Builtin(call.Common()) == ""
	}
	stack := stackOf(at)
	return stack.Foreign != "" || len(stack.Instrs) == 0 || !isDynamic(call) && !slices.ContainsFunc(stack.Instrs[:len(stack.Instrs)-1], isDynamic)
}

func (m *machine) started(g *goroutine) {
	if start := startOf(g, nil); start != nil {
		m.addStart(start).Runs++
	}
}

// leaked records that stuck stays blocked, and puts that down to the start of g.
func (m *machine) leaked(g, stuck *goroutine) {
	at := stuck.calls()
	start, root := startOf(g, at), m.goroutines[0]
	if m.closed && m.isClosedElsewhere(stuck) {
		return
	}
	if start == nil || m.leaking[start] {
		return
	}
	// A root that is blocked itself is credible only beside its own goroutines.
	if root.state == blocked && (len(g.origin) > 1 || stackOf(at).Foreign != "" || stackOf(root.points()).Foreign != "") {
		return
	}
	m.leaking[start] = true
	leak := Leak{Root: m.root, Start: start, Blocked: stackOf(at), Operation: stuck.wait.operation, Exit: root.exit.source(), Starter: g != stuck}
	if m.closed {
		leak.Closer = m.closer
	}
	if leak.Starter {
		leak.Exit = g.exit.source()
	} else if root.state == blocked {
		leak.Cause = Deadlocked
	}
	for _, d := range root.path {
		leak.Path = append(leak.Path, Decision{d.source(), d.side})
	}
	for _, h := range slices.Backward(stuck.wait.objects) {
		switch h := h.(type) {
		case *channel:
			if h.hope == onTime {
				leak.Ticks = true
				continue
			}
			if h.made != nil {
				leak.Made, leak.Capacity = stackOf(h.made), h.capacity
			}
			if h.stopped && len(stuck.wait.objects) == 1 {
				leak.Cause = Stopped
			} else if h.context != nil && h.made != nil {
				leak.Cause = Uncancelled
			} else if p := h.partnerOf(stuck); p != nil && p.id > 0 && p.state == finished && leak.Cause == Abandoned && !leak.Starter {
				leak.Cause, leak.Partner = Deserted, p.exit.source()
			}
		case *pipeEnd:
			leak.Made = stackOf(h.made)
		}
	}
	m.Leaks = append(m.Leaks, leak)
}

func (m *machine) raced(a, b access) {
	if a.by.id < b.by.id {
		a, b = b, a
	}
	if p := pairOf(&a, &b); !m.races[p] {
		m.races[p] = true
		if first, second := describe(a, b), describe(b, a); m.isInScope(first) && m.isInScope(second) {
			m.found = append(m.found, race{p, Race{m.root, first, second}})
		}
	}
}

// isInScope keeps to the goroutines that the root itself starts. Further off, too
// much depends on states that the run has made up. In a test the access must be its own too.
func (m *machine) isInScope(a Access) bool {
	isRoots := func(instr ssa.Instruction) bool {
		fn := instr.Parent()
		for fn != nil && fn != m.root {
			fn = fn.Parent()
		}
		return fn != nil
	}
	if m.isTest && (a.Stack.Foreign != "" || a.Stack.Last() == nil || !isRoots(a.Stack.Last()) || a.Start != a.Origin.Last()) {
		return false
	}
	return a.Start == nil || isRoots(a.Start)
}

func (m *machine) sentOnClosed(g *goroutine, ch *channel) {
	send := ClosedSend{stackOf(g.points()), stackOf(ch.closedAt)}
	known := slices.ContainsFunc(m.ClosedSends, func(old ClosedSend) bool { return old.Stack.Last() == send.Stack.Last() })
	if m.halted = true; !known && !m.uneven && !g.doubtful && send.Stack.Last() != nil {
		m.ClosedSends = append(m.ClosedSends, send)
	}
}

func describe(a, other access) Access {
	return Access{
		Start: startOf(a.by, a.stack), Starter: other.by.parent == a.by, Origin: stackOf(a.by.origin), Stack: stackOf(a.stack),
		Writes: a.kind != reads, Library: a.kind == changes, Operand: a.operand, Locked: len(a.held) > 0,
		Reading: len(a.held) > 0 && !slices.ContainsFunc(a.held, func(h hold) bool { return !h.reading }),
	}
}
