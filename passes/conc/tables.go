package conc

import (
	"go/types"
	"iter"
	"math/bits"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// A package can make millions of events and cells. They hold no pointers, so
// that a copy is cheap and the garbage collector need not read them. This file
// has what they hold instead.

// A list is a sequence in a pool, and never changes. Zero is the empty list.
type list int32

// A pool stores each of its lists as a length and then the items.
type pool[T ~int32] []T

func (p *pool[T]) put(items ...T) list { return p.with(0, items...) }

// with returns a new list of the items of l, and more.
func (p *pool[T]) with(l list, more ...T) list {
	if len(more) == 0 {
		return l
	}
	old := p.get(l)
	at := len(*p) + 1
	*p = append(append(append(*p, T(len(old)+len(more))), old...), more...)
	return list(at)
}

// get returns the items of l. Only the maker of a list that is not yet shared may change them.
func (p pool[T]) get(l list) []T {
	if l == 0 {
		return nil
	}
	end := l + list(p[l-1])
	return p[l:end:end]
}

// A set has a bit for each node or object.
type set[T ~int32] []uint64

func newSet[T ~int32](size int, members ...T) set[T] {
	s := make(set[T], size/64+1)
	for _, member := range members {
		s.add(member)
	}
	return s
}

func (s set[T]) add(n T)        { s[n/64] |= 1 << (n % 64) }
func (s set[T]) Has(n T) bool   { return int(n/64) < len(s) && s[n/64]&(1<<(n%64)) != 0 }
func (s set[T]) Lacks(n T) bool { return !s.Has(n) }

func (s set[T]) addAll(other set[T]) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s set[T]) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(T(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// An inverse lists the sources of the edges into each node or object.
type inverse[T ~int32] struct {
	ends    []int32
	sources []T
}

func invert[T ~int32](size int, edges iter.Seq2[T, T]) inverse[T] {
	v := inverse[T]{ends: make([]int32, size+2)}
	for _, to := range edges {
		v.ends[to+2]++
	}
	for i := range size {
		v.ends[i+2] += v.ends[i+1]
	}
	v.sources = make([]T, v.ends[size+1])
	for from, to := range edges {
		v.sources[v.ends[to+1]] = from
		v.ends[to+1]++
	}
	return v
}

func (v inverse[T]) of(to T) []T {
	if int(to)+2 >= len(v.ends) {
		return nil // it is newer than v
	}
	return v.sources[v.ends[to]:v.ends[to+1]]
}

// closure returns some nodes or objects, and all that lead to them.
func (v inverse[T]) closure(work []T) set[T] {
	found := newSet[T](len(v.ends))
	for len(work) > 0 {
		last := work[len(work)-1]
		if work = work[:len(work)-1]; last != 0 && found.Lacks(last) {
			found.add(last)
			work = append(work, v.of(last)...)
		}
	}
	return found
}

// An interner numbers values, so that equal ones have equal numbers.
type interner[V comparable, N ~int32] struct {
	values  []V
	numbers map[V]N
}

func newInterner[V comparable, N ~int32](first ...V) *interner[V, N] {
	in := &interner[V, N]{numbers: map[V]N{}}
	for _, v := range first {
		in.number(v)
	}
	return in
}

func (in *interner[V, N]) number(v V) N {
	n, ok := in.numbers[v]
	if !ok {
		n = N(len(in.values))
		in.values, in.numbers[v] = append(in.values, v), n
	}
	return n
}

// A label stands for a string: the name of a field, a type, a function or a global.
type label int32

const (
	_        label = iota
	pointee        // what the pointer, channel or func in a variable refers to
	elements       // of an array, slice, map or channel
	feeder         // the write end of a pipe, from its read end
	outer          // the parent of a context
	canceled       // the context that a func ends
)

func newLabels() *interner[string, label] {
	return newInterner[string, label]("", "*", "[]", "|", "^", "!")
}

func (p *program) label(s string) label { return p.labels.number(s) }
func (p *program) text(l label) string  { return p.labels.values[l] }

func (p *program) typeLabel(t types.Type) label {
	l, ok := p.typeLabels[t]
	if !ok {
		l = p.label(types.TypeString(t, nil))
		p.typeLabels[t] = l
	}
	return l
}

// funcLabel tells a function from all others, with no position.
func (p *program) funcLabel(fn *ssa.Function) label {
	f := p.function(fn)
	if f.label != 0 {
		return f.label
	}
	if parent := fn.Parent(); parent != nil {
		f.label = p.label(p.text(p.funcLabel(parent)) + "$" + strconv.Itoa(slices.Index(parent.AnonFuncs, fn)))
	} else {
		f.label = p.label(fn.String())
	}
	return f.label
}

func (p *program) bindingLabel(fn *ssa.Function, index int) label {
	return p.label(p.text(p.funcLabel(fn)) + "#" + strconv.Itoa(index))
}

// An instrID numbers an instruction of the package. Those of a block are consecutive. Zero is none.
type instrID int32

// A numbering gives out instrIDs, a function at a time.
type numbering struct {
	blocks []*ssa.BasicBlock
	firsts []instrID // of each block
	last   instrID
}

// firstIDs returns the number of the first instruction of each block of fn.
func (p *program) firstIDs(fn *ssa.Function) []instrID {
	f, n := p.function(fn), &p.numbering
	if !f.numbered {
		f.numbered, f.firstBlock = true, len(n.blocks)
		for _, block := range fn.Blocks {
			n.blocks, n.firsts = append(n.blocks, block), append(n.firsts, n.last+1)
			n.last += instrID(len(block.Instrs))
		}
	}
	return n.firsts[f.firstBlock:][:len(fn.Blocks)]
}

func (p *program) idOf(instr ssa.Instruction) instrID {
	block := instr.Block()
	return p.firstIDs(block.Parent())[block.Index] + instrID(slices.Index(block.Instrs, instr))
}

// from returns an instruction and the rest of its block.
func (n *numbering) from(id instrID) []ssa.Instruction {
	i, _ := slices.BinarySearch(n.firsts, id+1)
	return n.blocks[i-1].Instrs[id-n.firsts[i-1]:]
}

func (n *numbering) instr(id instrID) ssa.Instruction {
	if id == 0 {
		return nil
	}
	return n.from(id)[0]
}
