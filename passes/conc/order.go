package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An Order indexes a finished trace by goroutine and by object, for happens-before questions.
type Order struct {
	*trace
	Owners        []Node
	Members       map[Node][]Node // the events of each goroutine; 0 is the function's own
	Signals       map[Object][]Node
	Joins         map[Object][]Node // all that may wait on an object, or on a context below it
	adds          map[Object][]Node
	polls         []Node
	CallerVisible objectSet // what a caller can reach
	Escaping      objectSet // what code out of sight can reach

	// Worked out on demand.
	preds        inverse[Node]
	ahead        [][]Node
	waiting      map[instrID]bool
	joinedStarts NodeSet
	cycling      map[Node]bool
	prompt       map[Node]NodeSet
	grouped      map[Node]map[SyncKey][]Node
	polled       map[Object]polled
	preceding    map[Node]NodeSet
	held         map[Node]objectSet
}

func newOrder(t *trace) *Order {
	s := &Order{
		trace: t, Owners: make([]Node, len(t.Events)), Members: map[Node][]Node{}, CallerVisible: t.external(),
		Signals: map[Object][]Node{}, Joins: map[Object][]Node{}, adds: map[Object][]Node{},
		prompt: map[Node]NodeSet{}, grouped: map[Node]map[SyncKey][]Node{},
		polled: map[Object]polled{}, preceding: map[Node]NodeSet{}, held: map[Node]objectSet{}, cycling: map[Node]bool{},
	}
	lost := t.where(func(c *cell) bool { return c.Traits&(escaped|unknown) != 0 })
	for i := range t.Events {
		e, n := &t.Events[i], Node(i)
		s.Owners[n] = t.owner(n)
		if e.Op == OpNop {
			continue
		}
		s.Members[s.Owners[n]] = append(s.Members[s.Owners[n]], n)
		switch o := t.Find(e.Obj); {
		case e.Op == OpSignal:
			s.Signals[o] = append(s.Signals[o], n)
		case e.Op == opAdd:
			s.adds[o] = append(s.adds[o], n)
		case e.Op == OpJoin || e.Op == opIdle:
			if e.Via == ViaStore && s.Owners[n] == 0 {
				s.polls = append(s.polls, n)
			}
			for _, o := range t.Lineage(o) {
				s.Joins[o] = append(s.Joins[o], n)
			}
		case s.Unresolved(n):
			lost = append(append(lost, t.Args(e)...), t.results(e)...)
			if e.Name != 0 {
				lost, s.Joins[o] = append(lost, o), append(s.Joins[o], n)
			}
		}
	}
	s.Escaping = t.Reach(slices.DeleteFunc(lost, func(o Object) bool { return t.Has(o, IsContext) && !t.Has(o, unknown) })...)
	s.markUnawaited()
	return s
}

// Decides reports whether this function has more to say of a goroutine than its
// callees have: it starts it, always joins it, or may leave its Shutdown running.
func (s *Order) Decides(start Node) bool {
	s.findJoined()
	return s.makes(start) || slices.ContainsFunc(s.Members[start], s.ShutsDown) || s.joinedStarts.Has(s.Outermost(start))
}

// makes reports whether a start is the function's own, and not a callee's.
func (s *Order) makes(start Node) bool { return s.Leaf(start).Parent() == s.fn }

// Unresolved reports whether n is a call that may run something which is not in the graph.
func (s *Order) Unresolved(n Node) bool {
	e := &s.Events[n]
	return e.Op == OpCall && !s.expanded(e)
}

// MembersWhere returns the events of a goroutine that pass a test.
func (s *Order) MembersWhere(goroutine Node, test func(Node) bool) []Node {
	return Filter(s.Members[goroutine], test)
}

// Outermost returns the start, among the function's own events, that leads to a goroutine.
func (s *Order) Outermost(start Node) Node {
	for s.Owners[start] != 0 {
		start = s.Owners[start]
	}
	return start
}

// Signalled reports whether a signal on o, or on a context above it, passes a test.
func (s *Order) Signalled(o Object, test func(Node) bool) bool {
	return slices.ContainsFunc(s.Lineage(o), func(o Object) bool { return slices.ContainsFunc(s.Signals[o], test) })
}

// IsVia returns a test for the signals and joins by one means.
func (s *Order) IsVia(v via) func(Node) bool {
	return func(n Node) bool { return s.Events[n].Via == v }
}

// ShutsDown reports whether n is a Shutdown, which makes Serve return and then drains.
func (s *Order) ShutsDown(n Node) bool {
	return s.Events[n].Op == OpWork && s.Events[n].Via == ViaServer
}

// Cycles reports whether n can run again within its innermost loop.
func (s *Order) Cycles(n Node) bool {
	head := s.Loop(n)
	if _, known := s.cycling[n]; !known && head != 0 {
		s.cycling[n] = s.LeadsTo(n, Is(head), func(m Node) bool { return s.Inside(m, head) })
	}
	return s.cycling[n]
}

// IsPrompt reports whether a signal is given in the ordinary course of things:
// not on an error, and not only once a server stops or the user interrupts.
func (s *Order) IsPrompt(signal Node) bool {
	goroutine := s.Owners[signal]
	if s.Events[signal].Is(OnError) || goroutine == 0 {
		return !s.Events[signal].Is(OnError)
	}
	return s.Promptly(goroutine).Has(signal)
}

// Promptly returns what a goroutine gets to without a server's end or an interrupt.
func (s *Order) Promptly(goroutine Node) NodeSet {
	if s.prompt[goroutine] == nil {
		s.prompt[goroutine] = s.Walk([]Node{s.Events[goroutine].Body}, func(n Node) bool {
			e := &s.Events[n]
			return !s.Idles(n) && e.Op != OpFault && (e.Op != OpJoin || !s.Inherits(e.Obj, OsSignal))
		})
	}
	return s.prompt[goroutine]
}

// Idles reports whether n blocks for as long as a server runs or the user likes.
func (s *Order) Idles(n Node) bool {
	e := &s.Events[n]
	return e.Op == opIdle || e.Via == ViaServer && s.Unresolved(n)
}

// IsArbitrary reports whether n could do anything, even signal or never return.
func (s *Order) IsArbitrary(n Node) bool {
	e := &s.Events[n]
	return !e.Is(OnError) && (e.Is(arbitrary) || s.Unresolved(n) && e.Name == 0)
}

// IsOutward reports whether n is an effect that shows outside the program. What
// goes into a pipe or a connection that the program reads is a message instead.
func (s *Order) IsOutward(n Node) bool {
	e := &s.Events[n]
	return e.Op == OpWork && !e.Is(Logging|Messaging) && !s.Has(e.Obj, InMemory|PipeEnd|readFrom)
}

// Failure returns the outcome by which the function reports that it has failed.
func (s *Order) Failure() outcome { return resultFailure(s.fn.Signature) }

// Func returns the function whose events these are.
func (s *Order) Func() *ssa.Function { return s.fn }
