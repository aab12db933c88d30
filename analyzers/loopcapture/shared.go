package loopcapture

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
)

// An outcome says how a goroutine's use and the loop's writes are related. The
// lower it is, the more it matters.
type outcome int

const (
	overwritten  outcome = iota // the hazard
	joined                      // the loop waits before it writes
	left                        // the loop ends first
	renewed                     // what the loop writes next is another instance
	synchronised                // both sides are atomic or hold a lock
	untouched                   // the loop does not write what is used
)

// A shared is a variable or a buffer that a goroutine reaches, with the uses
// that have the worst outcome.
type shared struct {
	name      string
	outcome   outcome
	conflicts []conflict // in source order
	uses      []access.Access
	contents  bool // one of the conflicts is over the contents of a slice or map
}

// A conflict is a use by the goroutine, and the loop's writes to its place.
type conflict struct {
	use    access.Access
	expr   inspector.Cursor
	handed bool // expr hands over a reference, and the use is behind that
	writes []access.Access
	joins  []ssa.Instruction
}

// isContents tells a reused buffer from a reassigned variable.
func (k conflict) isContents() bool {
	if len(k.writes) == 0 {
		return false
	} else if isVariable(k.use.Place) {
		return k.use.Is(access.Contents) && k.writes[0].Is(access.Contents)
	}
	return k.use.Is(access.Contents) || k.writes[0].Is(access.Contents)
}

// maxHazards is how often one loop is reported for one variable. Each finding
// costs a walk round the loop, and more of them would say nothing new.
const maxHazards = 100

// findShared judges each of uses, and groups them by what the user calls them.
func (c *checker) findShared(g *goroutine, start *conc.Start, uses []access.Access) {
	type likeUse struct {
		place  access.Key
		mode   access.Mode
		locked bool
		handed access.Operand
	}
	unhindered := map[likeUse]verdict{} // as if nothing were joined
	for _, use := range uses {
		if _, global := use.Place.Root.(*ssa.Global); global && len(g.loop.byRoot[nil]) > 0 || use.IsGap() && g.loop.writesUnder(use.Place.Root) {
			g.doubt = "it, or the loop, uses more memory than can be followed"
		}
		if use.IsGap() || !g.loop.mayChange(use) {
			continue
		}
		if g.loop.hazards[use.Place.Root] >= maxHazards {
			g.doubt = "the loop already has many findings for one variable"
			continue
		}
		key := likeUse{use.Place.Key(), use.Mode, len(use.Locks) > 0, use.Handed}
		v, ok := unhindered[key]
		if !ok {
			v = c.judge(g, use)
			unhindered[key] = v
		}
		if v.outcome == overwritten {
			v = c.judgeJoins(g, start, use, v)
		}
		if v.outcome != untouched {
			c.record(g, start, use, v)
		}
	}
	for _, s := range g.shared {
		slices.SortStableFunc(s.conflicts, func(a, b conflict) int { return cmp.Compare(a.expr.Node().Pos(), b.expr.Node().Pos()) })
		root := s.conflicts[0].use.Place.Root
		if s.outcome == overwritten {
			g.loop.hazards[root]++
		}
		for _, use := range uses {
			if use.Place.Root == root {
				s.uses = append(s.uses, use)
			}
		}
	}
}

func (c *checker) record(g *goroutine, start *conc.Start, use access.Access, v verdict) {
	k := conflict{use: use, writes: v.writes, joins: v.joins}
	var ok bool
	if k.expr, k.handed, ok = c.useSyntax(g, start, use); !ok {
		return
	}
	name := c.nameOf(k)
	i := slices.IndexFunc(g.shared, func(s *shared) bool { return s.name == name })
	if i < 0 {
		i, g.shared = len(g.shared), append(g.shared, &shared{name: name, outcome: untouched})
	}
	s := g.shared[i]
	if v.outcome < s.outcome {
		*s = shared{name: name, outcome: v.outcome}
	}
	if v.outcome == s.outcome {
		s.conflicts = append(s.conflicts, k)
		s.contents = s.contents || k.isContents()
	}
}

func (l *loop) mayChange(use access.Access) bool {
	return l.refills && use.Is(access.Contents) || len(l.writesTo(use.Place.Root)) > 0
}

// writesUnder reports whether the loop writes what root refers to, or any global if root is nil.
func (l *loop) writesUnder(root ssa.Value) bool {
	for other, changes := range l.byRoot {
		if _, global := other.(*ssa.Global); (other == root || root == nil && global) && slices.ContainsFunc(changes, isLoopWrite) {
			return true
		}
	}
	return false
}

// writesTo returns the changes to what root refers to. From Go 1.22 the variable
// of a three-clause loop is a φ-node over one instance for each iteration.
func (l *loop) writesTo(root ssa.Value) []access.Access {
	changes := l.byRoot[root]
	if phi, ok := root.(*ssa.Phi); ok && variableOf(root) != nil {
		changes = slices.Clone(changes)
		for _, instance := range phi.Edges {
			for _, change := range l.byRoot[instance] {
				change.Place.Root = root
				changes = append(changes, change)
			}
		}
	}
	return changes
}

type verdict struct {
	outcome outcome
	writes  []access.Access
	joins   []ssa.Instruction
}

// judge finds the writes that can follow the start, whether or not it is joined.
func (c *checker) judge(g *goroutine, use access.Access) verdict {
	s := c.laterWrites(g, use, func(ssa.Instruction) bool { return true })
	if len(s.writes) > 0 {
		return verdict{outcome: overwritten, writes: s.writes}
	}
	g.doubt = cmp.Or(g.doubt, s.doubt)
	v := verdict{outcome: untouched}
	for _, write := range g.loop.writesTo(use.Place.Root) {
		switch {
		case !isLoopWrite(write) || write.Is(access.Append) || !g.collides(write, use, use.Place):
		case isSynchronised(write, use):
			if !excludes(write, use) {
				g.doubt = "a lock may guard what it shares with the loop, but that cannot be shown"
			}
			return verdict{outcome: synchronised, writes: []access.Access{write}}
		case !g.loop.blocks[g.instr.Block()]:
			v = verdict{outcome: left, writes: append(v.writes, write)}
		case isDeclaredIn(g.loop, use.Place):
			v = verdict{outcome: renewed, writes: append(v.writes, write)}
		}
	}
	return v
}

func isDeclaredIn(l *loop, place access.Place) bool {
	decl, ok := place.Root.(ssa.Instruction)
	return ok && l.blocks[decl.Block()] && place.IsDirect()
}
