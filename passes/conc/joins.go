package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A JoinSearch follows the function from a start until it has joined the goroutine.
type JoinSearch struct {
	*Order
	start Node
	Cover Cover
	heads map[Node]Node // the loops that join, and a join in each
	Joins []Node        // those that ended a path

	waits   []Node  // all the joins that the function makes
	waiting NodeSet // what leads to one, once a guard has asked
}

// SearchJoins prepares a search for the waits that one of the covering signals happens before.
func (s *Order) SearchJoins(start Node, c Cover) *JoinSearch {
	p := &JoinSearch{Order: s, start: start, Cover: c, heads: map[Node]Node{}}
	// A loop that joins in each iteration, or polls, is trusted to go round often enough.
	first := s.Outermost(start)
	candidates := slices.Clone(s.polls)
	for _, ch := range c.Sorted() {
		candidates = append(candidates, s.waitsOn(ch)...)
	}
	for _, n := range candidates {
		if s.Owners[n] != 0 || !s.Awaits(start, n, c) {
			continue
		}
		p.waits = append(p.waits, n)
		head := s.Loop(n)
		if head == 0 || s.Inside(first, head) || s.Events[n].Via != ViaStore && !s.Cycles(n) {
			continue
		}
		for ; head != 0 && !s.Inside(first, head); head = s.Loop(head) {
			p.heads[head] = n
		}
	}
	return p
}

// fewStarts is how many searches of one function cost less than finding shortcuts for them.
const fewStarts = 64

// isCheckpoint reports whether a search may have to stop at one of the function's own events.
func (s *Order) isCheckpoint(n Node) bool {
	switch e := &s.Events[n]; e.Op {
	case OpJoin, OpCall, opGuard, opIdle, OpFailing, OpExit, OpReturn:
		return true
	}
	return s.acquires(n) || s.ReturnAt(n) != nil
}

// ReturnAt returns the function's own return statement that runs at n, or nil.
func (s *Order) ReturnAt(n Node) *ssa.Return {
	span := s.span(n)
	if len(span) == 0 {
		return nil
	}
	ret, _ := span[len(span)-1].(*ssa.Return)
	return ret
}

// CheckpointsAfter returns where a search goes from a start or a checkpoint.
// Skipping what lies between keeps a function with thousands of starts linear.
func (s *Order) CheckpointsAfter(n Node) []Node {
	if s.ahead == nil {
		s.ahead = [][]Node{}
		if len(s.MembersWhere(0, s.IsOp(OpStart))) > fewStarts {
			s.findShortcuts()
		}
	}
	if len(s.ahead) == 0 {
		return s.next(n)
	}
	return s.ahead[n]
}

func (s *Order) findShortcuts() {
	s.ahead = make([][]Node, len(s.Events))
	checkpoints := s.setOf()
	for n := range Node(len(s.Events)) {
		if s.Owners[n] == 0 && s.isCheckpoint(n) {
			checkpoints.add(n)
			for head := s.Loop(n); head != 0; head = s.Loop(head) {
				checkpoints.add(head)
			}
		}
	}
	for checkpoint := range checkpoints.All() {
		for n := range s.LeadingTo([]Node{checkpoint}, checkpoints.Lacks).All() {
			if checkpoints.Has(n) || s.Events[n].Op == OpStart {
				s.ahead[n] = append(s.ahead[n], checkpoint)
			}
		}
	}
}

// Follow walks the function from some of its checkpoints.
func (p *JoinSearch) Follow(from []Node, goal, through func(Node) bool) (NodeSet, bool) {
	return p.search(from, p.CheckpointsAfter, goal, through)
}

// JoinAt returns the join that n is or stands for, or 0.
func (p *JoinSearch) JoinAt(n Node) Node {
	switch e := &p.Events[n]; e.Op {
	case OpNop:
	case opLoop:
		return p.heads[n]
	case opGuard:
		token := p.Find(p.Events[p.Outermost(p.start)].Obj)
		if slices.ContainsFunc(p.Args(e), func(o Object) bool { return p.Find(o) == token }) {
			return p.firstJoinAfter(n)
		}
	default:
		if p.Awaits(p.start, n, p.Cover) {
			return n
		}
	}
	return 0
}

func (p *JoinSearch) firstJoinAfter(n Node) Node {
	if p.waiting == nil {
		p.waiting = p.LeadingTo(p.waits, nil)
	}
	if p.waiting.Lacks(n) {
		return 0
	}
	var join Node
	p.Follow(p.CheckpointsAfter(n), func(m Node) bool {
		if slices.Contains(p.waits, m) {
			join = m
		}
		return join != 0
	}, nil)
	return join
}

// Unjoined reports whether a path goes on past n without having joined.
// A helper's wait with a timeout counts only if patient is set.
func (p *JoinSearch) Unjoined(n Node, patient bool) bool {
	join := p.JoinAt(n)
	if e := &p.Events[join]; join == 0 || e.Is(Presumed) && e.Is(Selected) && !patient {
		return true
	}
	if !slices.Contains(p.Joins, join) {
		p.Joins = append(p.Joins, join)
	}
	return false
}

// From returns where the function goes on after the start.
func (p *JoinSearch) From() []Node { return p.CheckpointsAfter(p.Outermost(p.start)) }

// alwaysJoined reports whether the function joins a goroutine, whatever it turns
// out to run, before each of its returns and exits.
func (s *Order) alwaysJoined(start Node) bool {
	uses := s.MembersWhere(start, func(n Node) bool {
		e := &s.Events[n]
		return s.IsOutward(n) || e.Op == opEnter || s.Unresolved(n) && s.prog.text(e.Name) != "Close"
	})
	c, _ := s.CoverAfter(start, uses)
	for _, n := range uses {
		if s.Events[n].Op == OpCall { // whatever is called there could signal early
			for o := range s.Reach(s.Args(&s.Events[n])...).All() {
				delete(c, SyncKey{o, false})
			}
		}
	}
	if len(c) == 0 {
		return false
	}
	p := s.SearchJoins(start, c)
	if len(p.waits) == 0 {
		return false
	}
	_, leaves := p.Follow(p.From(), func(n Node) bool { return s.Events[n].Op == OpReturn || s.Events[n].Op == OpExit }, func(n Node) bool { return p.Unjoined(n, false) })
	return !leaves && len(p.Joins) > 0
}
