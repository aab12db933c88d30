package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A pursuit follows the function from a start until it has joined the goroutine.
type pursuit struct {
	*scene
	start   node
	cover   cover
	heads   map[node]node // the loops that join, and a join in each
	joins   []node        // those that ended a path
	reached nodeSet       // by findExit

	waits   []node  // all the joins that the function makes
	waiting nodeSet // what leads to one, once a guard has asked
}

func (s *scene) pursue(start node, c cover) *pursuit {
	p := &pursuit{scene: s, start: start, cover: c, heads: map[node]node{}}
	// A loop that joins in each round, or polls, is trusted to go round often enough.
	first := s.outermost(start)
	candidates := slices.Clone(s.polls)
	for _, ch := range c.sorted() {
		candidates = append(candidates, s.waitsOn(ch)...)
	}
	for _, n := range candidates {
		if s.owners[n] != 0 || !s.awaits(start, n, c) {
			continue
		}
		p.waits = append(p.waits, n)
		head := s.loop(n)
		if head == 0 || s.inside(first, head) || s.events[n].Via != viaStore && !s.cycles(n) {
			continue
		}
		for ; head != 0 && !s.inside(first, head); head = s.loop(head) {
			p.heads[head] = n
		}
	}
	return p
}

// fewStarts is how many pursuits of one function cost less than finding shortcuts for them.
const fewStarts = 64

// isLandmark reports whether a pursuit may have to stop at one of the function's own events.
func (s *scene) isLandmark(n node) bool {
	switch e := &s.events[n]; e.Op {
	case opJoin, opCall, opGuard, opIdle, opDoomed, opExit, opReturn:
		return true
	}
	return s.acquires(n) || s.returnAt(n) != nil
}

func (s *scene) returnAt(n node) *ssa.Return {
	span := s.span(n)
	if len(span) == 0 {
		return nil
	}
	ret, _ := span[len(span)-1].(*ssa.Return)
	return ret
}

// landmarksAfter returns where a pursuit goes from a start or a landmark.
// Skipping what lies between keeps a function with thousands of starts linear.
func (s *scene) landmarksAfter(n node) []node {
	if s.ahead == nil {
		s.ahead = [][]node{}
		if len(s.membersWhere(0, s.isOp(opStart))) > fewStarts {
			s.findShortcuts()
		}
	}
	if len(s.ahead) == 0 {
		return s.next(n)
	}
	return s.ahead[n]
}

func (s *scene) findShortcuts() {
	s.ahead = make([][]node, len(s.events))
	landmarks := s.setOf()
	for n := range node(len(s.events)) {
		if s.owners[n] == 0 && s.isLandmark(n) {
			landmarks.add(n)
			for head := s.loop(n); head != 0; head = s.loop(head) {
				landmarks.add(head)
			}
		}
	}
	for landmark := range landmarks.all() {
		for n := range s.leadingTo([]node{landmark}, landmarks.lacks).all() {
			if landmarks.has(n) || s.events[n].Op == opStart {
				s.ahead[n] = append(s.ahead[n], landmark)
			}
		}
	}
}

// follow walks the function from some of its landmarks.
func (p *pursuit) follow(from []node, goal, through func(node) bool) (nodeSet, bool) {
	return p.search(from, p.landmarksAfter, goal, through)
}

// joinAt returns the join that n is or stands for, or 0.
func (p *pursuit) joinAt(n node) node {
	switch e := &p.events[n]; e.Op {
	case opNop:
	case opLoop:
		return p.heads[n]
	case opGuard:
		token := p.find(p.events[p.outermost(p.start)].Obj)
		if slices.ContainsFunc(p.args(e), func(o object) bool { return p.find(o) == token }) {
			return p.firstJoinAfter(n)
		}
	default:
		if p.awaits(p.start, n, p.cover) {
			return n
		}
	}
	return 0
}

func (p *pursuit) firstJoinAfter(n node) node {
	if p.waiting == nil {
		p.waiting = p.leadingTo(p.waits, nil)
	}
	if p.waiting.lacks(n) {
		return 0
	}
	var join node
	p.follow(p.landmarksAfter(n), func(m node) bool {
		if slices.Contains(p.waits, m) {
			join = m
		}
		return join != 0
	}, nil)
	return join
}

// unjoined reports whether a path goes on past n without having joined.
// A helper's wait with a timeout counts only if patient is set.
func (p *pursuit) unjoined(n node, patient bool) bool {
	join := p.joinAt(n)
	if e := &p.events[join]; join == 0 || e.is(presumed) && e.is(selected) && !patient {
		return true
	}
	if !slices.Contains(p.joins, join) {
		p.joins = append(p.joins, join)
	}
	return false
}

// from returns where the function goes on after the start.
func (p *pursuit) from() []node { return p.landmarksAfter(p.outermost(p.start)) }

// settled reports whether the function joins a goroutine, whatever it turns
// out to run, before each of its returns and exits.
func (s *scene) settled(start node) bool {
	uses := s.membersWhere(start, func(n node) bool {
		e := &s.events[n]
		return s.isOutward(n) || e.Op == opEnter || s.unresolved(n) && s.prog.text(e.Name) != "Close"
	})
	c, _ := s.coverAfter(start, uses)
	for _, n := range uses {
		if s.events[n].Op == opCall { // whatever is called there could signal early
			for o := range s.reach(s.args(&s.events[n])...).all() {
				delete(c, channel{o, false})
			}
		}
	}
	if len(c) == 0 {
		return false
	}
	p := s.pursue(start, c)
	if len(p.waits) == 0 {
		return false
	}
	_, leaves := p.follow(p.from(), func(n node) bool { return s.events[n].Op == opReturn || s.events[n].Op == opExit }, func(n node) bool { return p.unjoined(n, false) })
	return !leaves && len(p.joins) > 0
}
