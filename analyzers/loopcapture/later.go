package loopcapture

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A handle is a name that the loop has for the memory that a goroutine uses. A
// variable keeps its name until it is declared again. An array also travels from
// one slice value to the next.
type handle struct {
	array   access.Place
	emptied bool // the slice has been cut to length 0, so append overwrites
}

// A search follows the memory of one use along the paths from a start.
type search struct {
	*checker
	g    *goroutine
	use  access.Access
	part []access.Step // from a handle's array to what is used
	open func(ssa.Instruction) bool

	pending []point
	seen    map[pointKey]bool
	writes  []access.Access
	doubt   string // why there may be others
}

type point struct {
	block *ssa.BasicBlock
	next  int // instruction
	handle
	flags flags
}

type pointKey struct {
	block   *ssa.BasicBlock
	next    int
	array   access.Key
	emptied bool
	flags   flags
}

// laterWrites finds the loop's writes to the very memory of use that can
// follow the start, on paths where every instruction is open.
func (c *checker) laterWrites(g *goroutine, use access.Access, open func(ssa.Instruction) bool) *search {
	if !g.loop.blocks[g.instr.Block()] || g.wasReplaced(use.Place) {
		return new(search)
	}
	n := len(use.Place.Path)
	if use.Is(access.Contents) {
		for n = len(use.Place.Object().Path); n < len(use.Place.Path) && use.Place.Path[n].Kind == access.Field; {
			n++
		}
	}
	if !g.loop.mayReach(use.Place.Prefix(n)) {
		return new(search)
	}
	s := &search{checker: c, g: g, use: use, part: use.Place.Path[n:], open: open, seen: map[pointKey]bool{}}
	block := g.instr.Block()
	first := point{block, slices.Index(block.Instrs, g.instr) + 1, handle{array: use.Place.Prefix(n)}, flagsAt(g.instr)}

	// Only the arm that sends hands anything over.
	if sel, ok := g.instr.(*ssa.Select); ok && len(g.starts) == 0 {
		for test := range g.loop.blocks {
			if tested, arm := ssaindex.ArmTest(ssaindex.Condition(test)); tested == sel && arm == use.Handed.Index {
				if first.block = test; g.loop.blocks[test.Succs[0]] {
					s.enter(first, test.Succs[0])
				}
				return s.finish()
			}
		}
	}
	// A helper that starts the goroutine may go on to replace the buffer.
	if s.move(first, g.instr) {
		s.add(first)
	}
	return s.finish()
}

func (s *search) finish() *search {
	for len(s.pending) > 0 {
		p := s.pending[0]
		s.pending = s.pending[1:]
		s.run(p)
	}
	return s
}

// wasReplaced reports whether the reference by which the loop found place has
// changed before the start, as in old := buf; buf = fresh(); go use(old).
func (g *goroutine) wasReplaced(place access.Place) bool {
	if place.IsDirect() || place.Via == nil || place.Via.Parent() != g.instr.Parent() {
		return false
	}
	replaced := false
	for _, change := range g.loop.byRoot[place.Root] {
		if change.Place.Redirects(place) && !change.IsGap() && change.Trail.Instr != g.instr {
			ssaindex.Walk(change.Trail.Instr, func(instr ssa.Instruction) bool {
				replaced = replaced || instr == g.instr
				return !replaced && instr != place.Via && g.loop.blocks[instr.Block()]
			})
		}
	}
	return replaced
}

// maxPoints bounds a search per block of the loop, against many flags and names.
const maxPoints = 16

func (s *search) add(p point) {
	key := pointKey{p.block, p.next, p.array.Key(), p.emptied, p.flags}
	if len(s.seen) >= maxPoints*(len(s.g.loop.blocks)+1) {
		s.doubt = "the loop has too many paths"
	} else if !s.seen[key] {
		s.seen[key] = true
		s.pending = append(s.pending, p)
	}
}

func (s *search) run(p point) {
	for ; p.next < len(p.block.Instrs); p.next++ {
		instr := p.block.Instrs[p.next]
		if _, phi := instr.(*ssa.Phi); phi {
			continue // done on the edge
		}
		if value, ok := instr.(ssa.Value); !s.open(instr) || ok && value == p.array.Root {
			return
		}
		p.flags = p.flags.after(instr)
		after := p
		after.next++
		if !s.move(after, instr) {
			return
		}
		s.collect(p.handle, instr)
	}
	for _, next := range p.flags.successors(p.block, s.g.loop) {
		if s.g.loop.blocks[next] && s.takes(p.block, next) {
			s.enter(p, next)
		}
	}
}

// takes reports whether a path goes on along an edge. After a hand-over, it
// ends in an arm of a select that may be the receiver's reply.
func (s *search) takes(from, to *ssa.BasicBlock) bool {
	sel, arm := ssaindex.ArmTest(ssaindex.Condition(from))
	return sel == nil || len(s.g.starts) > 0 || to != from.Succs[0] || !access.MayWaitInArm(sel.States[arm])
}

// enter takes a handle along an edge, and through the φ-nodes at its end.
func (s *search) enter(p point, block *ssa.BasicBlock) {
	edge := slices.Index(p.block.Succs, block)
	if edge >= 0 {
		edge = slices.Index(block.Preds, p.block)
	}
	entry := point{block: block, handle: p.handle, flags: p.flags.entering(block, edge)}
	kept := true
	for _, instr := range block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		kept = kept && phi != p.array.Root
		s.pass(entry, s.storage.Of(phi.Edges[edge]), access.Place{Root: phi})
	}
	// A body's parameters are new each time that the iterator calls it.
	if param, ok := p.array.Root.(*ssa.Parameter); ok && block.Index == 0 && param.Parent() == block.Parent() {
		kept = false
	}
	if kept {
		s.add(entry)
	}
}

// move applies the stores of instr to the handle at p, and reports whether it
// still names the same memory.
func (s *search) move(p point, instr ssa.Instruction) bool {
	kept := true
	for _, change := range s.g.loop.changes[instr] {
		if change.Is(access.Async) && !change.Is(access.Write) || change.Is(access.Lazy) || change.IsGap() {
			continue
		}
		if change.Stored != nil && change.Stored.Root == p.array.Root {
			s.pass(p, *change.Stored, change.Place.Then(access.Step{Kind: access.Follow}))
		}
		// Assigning a whole bytes.Buffer leaves the bytes that it lent behind.
		replaces := p.array.IsLent() && change.Mode == access.Write && change.Place.Overlaps(p.array)
		kept = kept && !replaces && !change.Place.Redirects(p.array)
	}
	return kept
}

// pass gives the array at p the new name to, if slice begins where it does.
func (s *search) pass(p point, slice, to access.Place) {
	if array, window := slice.Array(); s.use.Is(access.Contents) && slice.IsValid() && array.Equal(p.array) && window.Lo == 0 {
		p.handle = handle{to, window.Hi == 0 || p.emptied && window.Hi == access.End}
		s.add(p)
	}
}

// collect notes the writes of instr that collide with the use.
func (s *search) collect(h handle, instr ssa.Instruction) {
	for _, write := range s.g.loop.changes[instr] {
		if write.Place.Root != h.array.Root {
			continue
		}
		place := h.array.Then(s.part...)
		if write.Is(access.Unseen) && !write.Is(access.Async) && (s.use.Is(access.Contents) || isVariable(place)) && write.Place.Overlaps(place) {
			s.doubt = "the loop hands what it uses to code that cannot be followed, and may write it"
		}
		if !isLoopWrite(write) {
			continue
		}
		if s.isOwnWrite(s.g, write, s.use) {
			if write.Place.Overlaps(place) {
				s.doubt = "an object's own methods both change what it uses and start it"
			}
			continue
		}
		if write.Is(access.Append) {
			array, window := write.Place.Array()
			if h.emptied && window.Hi == access.End && array.Equal(h.array) {
				window.Hi = 0
			}
			if window.Hi < 0 {
				continue // it adds to the end, which the goroutine does not see
			}
			write.Place = array.Then(access.Step{Kind: access.Window, Lo: window.Hi, Hi: access.Unknown})
		}
		known := func(other access.Access) bool { return other.Trail == write.Trail }
		if s.g.collides(write, s.use, place) && !isSynchronised(write, s.use) && !slices.ContainsFunc(s.writes, known) && !s.g.initialises(instr) {
			s.writes = append(s.writes, write)
		}
	}
}

// initialises reports whether a write is made only once, ahead of the first start.
func (g *goroutine) initialises(write ssa.Instruction) bool {
	block := write.Block()
	if block.Idom() == nil || block.Dominates(g.instr.Block()) || !block.Idom().Dominates(g.instr.Block()) || g.instr.Block().Dominates(block) {
		return false
	}
	for guard := range ssaindex.Guards(block) {
		if x, y, ok := guard.Equality(); ok {
			counter, counts := ssaindex.CounterOf(x)
			if n, ok := ssaindex.Integer(y); ok && counts && n == counter.First && counter.Phi.Block().Dominates(g.instr.Block()) && !g.loop.blocks[counter.Phi.Block().Idom()] {
				return true
			}
		}
	}
	return !canRepeat(write, g.loop)
}
