package simulate

import (
	"sync"

	"gmplint.example/gmplint/passes/bytecode"
)

// A slab hands out zeroed memory that is taken back all at once. A package's
// runs make millions of small objects, none of which outlives its run.
type slab[T any] struct {
	chunks [][]T
	chunk  int // in use
	used   int // of that one
}

const chunkLength = 512

func (s *slab[T]) list(n int) []T {
	if n > chunkLength {
		return make([]T, n)
	}
	if s.used+n > chunkLength {
		s.chunk, s.used = s.chunk+1, 0
	}
	if s.chunk == len(s.chunks) {
		s.chunks = append(s.chunks, make([]T, chunkLength))
	}
	s.used += n
	return s.chunks[s.chunk][s.used-n : s.used : s.used]
}

func (s *slab[T]) one() *T { return &s.list(1)[0] }

func (s *slab[T]) reset() {
	if len(s.chunks) > 0 {
		for _, chunk := range s.chunks[:s.chunk] {
			clear(chunk)
		}
		clear(s.chunks[s.chunk][:s.used])
	}
	s.chunk, s.used = 0, 0
}

// A store is the memory of one run after another.
type store struct {
	cells   slab[cell]
	symbols slab[symbol]
	values  slab[value]
	frames  slab[frame]
	lists   slab[*cell]
	points  slab[point]

	derived  map[derivation]*symbol
	globals  map[string]*cell
	leanings map[*bytecode.Instr]int // for each choice, the side that this run prefers
	results  map[derivation]result
}

var stores = sync.Pool{New: func() any {
	return &store{derived: map[derivation]*symbol{}, globals: map[string]*cell{}, leanings: map[*bytecode.Instr]int{}, results: map[derivation]result{}}
}}

func (s *store) reset() {
	s.cells.reset()
	s.symbols.reset()
	s.values.reset()
	s.frames.reset()
	s.lists.reset()
	s.points.reset()
	clear(s.derived)
	clear(s.globals)
	clear(s.leanings)
	clear(s.results)
}

func (s *store) unknown() *symbol { return s.symbols.one() }

func (s *store) nonzero() *symbol {
	made := s.unknown()
	made.not = s.values.list(1)
	return made
}

// inMemory returns a value that was there before the run, or that other code has put there.
func (s *store) inMemory() *symbol {
	made := s.unknown()
	made.stored = true
	return made
}

func (s *store) cell(content value) *cell {
	made := s.cells.one()
	made.content = content
	return made
}
