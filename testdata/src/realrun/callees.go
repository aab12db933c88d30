package main

import (
	"bytes"
	"container/list"
	"context"
	"errors"
	"iter"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
	_ "unsafe"
)

// What the loops read and write. prepare sets it, so that none is a constant.
var (
	never, ok       bool
	n, one          int
	word            int32
	f, half         float64
	text, twin      string
	foreign         string
	raw, raw2       []byte
	ints            []int
	boxed, sink     any
	pointer         *int
	err, sameErr    error
	array, other    [8]int
	named, alike    struct{ a, b string }
	triple, triple2 struct{ a, b, c string }
	wide, wide2     struct{ a, b, c, d, e, f int }

	counter       atomic.Int64
	shared        atomic.Pointer[int]
	value         atomic.Value
	mu, held      sync.Mutex
	rw, heldRW    sync.RWMutex
	locker        sync.Locker
	once          sync.Once
	onceValue     func() int
	syncMap       sync.Map
	pool          sync.Pool
	cond          = sync.NewCond(&mu)
	group         sync.WaitGroup
	open, closed  chan int
	buffered      chan int
	nilChan       chan int
	table, nilMap map[int]int
	now           time.Time
	buffer        bytes.Buffer
	queue         list.List

	cancelCtx, timeoutCtx, valueCtx, background, detached context.Context

	leafValue, checkedValue, leafMethodValue func()
	leafDoer, smallDoer, checkedDoer         doer
	heldIterator                             iter.Seq[int]
)

func prepare() {
	one, half = 1, 0.5
	text, twin, foreign = string(bytes.Repeat([]byte("ab"), 20)), string(bytes.Repeat([]byte("ab"), 20)), "größe"
	raw, raw2, ints = []byte(text), []byte(text), make([]int, 4, 16)
	boxed, pointer = 1000, new(int)
	err, sameErr = errors.New("a"), errors.New("a")
	named.a, alike.a = text, twin
	value.Store(pointer)
	held.Lock()
	heldRW.Lock()
	locker = new(sync.Mutex)
	once.Do(empty)
	onceValue = sync.OnceValue(func() int { return 1 })
	open, closed, buffered = make(chan int), make(chan int), make(chan int, 1)
	close(closed)
	table = map[int]int{1: 1}
	background = context.Background()
	var cancel [2]context.CancelFunc
	cancelCtx, cancel[0] = context.WithCancel(background)
	timeoutCtx, cancel[1] = context.WithTimeout(background, time.Hour)
	valueCtx, detached = context.WithValue(cancelCtx, &n, 1), context.WithoutCancel(cancelCtx)
	leafValue, checkedValue, leafMethodValue = leaf, checked, new(pointerLeaf).do
	leafDoer, smallDoer, checkedDoer = new(pointerLeaf), smallValue{1, 2}, checkedType{1, 2}
	heldIterator = three
}

func empty() {}
func chain() { empty() }

func coldCall() {
	if never {
		checked()
	}
}

//go:noinline
func coldCallNotInlined() { coldCall() }

//go:noinline
func leaf() { n++ }

//go:noinline
func checked() { leaf() }

func overBudget() {
	n = n*3 + n>>1 + n>>2 + n>>3 + n>>4 + n>>5 + n>>6 + n>>7 + n>>8 + n>>9 + n>>10 + n>>11
	n = n*5 + n>>1 + n>>2 + n>>3 + n>>4 + n>>5 + n>>6 + n>>7 + n>>8 + n>>9 + n>>10 + n>>11
}

//go:noinline
func leafAtomic() { counter.Add(1) }

//go:noinline
func leafNilCheck() { n = *pointer }

//go:noinline
func leafCommaOK() { n, ok = boxed.(int) }

//go:noinline
func leafConstantString() { ok = text == "const" }

//go:noinline
func leafIndex() { n = ints[one] }

//go:noinline
func leafSlice() { n = len(ints[one:]) }

//go:noinline
func leafDivide() { n /= one }

//go:noinline
func leafShift() { n <<= one }

//go:noinline
func leaf112() {
	var b [112]byte
	b[one&63] = 1
	n = int(b[n&63])
}

//go:noinline
func leaf120() {
	var b [120]byte
	b[one&63] = 1
	n = int(b[n&63])
}

//go:noinline
func leafPanic() {
	if never {
		panic("never")
	}
}

//go:noinline
func leafAssert() { n = boxed.(int) }

//go:noinline
func leafPointerStore() { pointer = &n }

//go:noinline
func leafStrings() { ok = text == twin }

//go:noinline
func leafCopy() { copy(raw, raw2) }

//go:noinline
func leafOnesCount() { n = bits.OnesCount64(uint64(one)) }

//go:noinline
func leafFloor() { f = math.Floor(half) }

func deferring()  { defer empty() }
func recovering() { _ = recover() }
func twoCalls()   { leaf(); leaf() }
func oneCall()    { leaf() }

func looping() {
	for i := 0; i < one; i++ {
		n++
	}
}

func defaultSelect() {
	select {
	default:
	}
}

func recursing(depth int) {
	if depth > 0 {
		recursing(depth - 1)
	}
}

//go:nosplit
//go:noinline
func nosplitLeaf() { n++ }

//go:nosplit
//go:noinline
func nosplitCallsLeaf() { leaf() }

//go:nosplit
//go:noinline
func nosplitSkipsCall() { coldCall() }

//go:nosplit
//go:noinline
func nosplitCallsChecked() { checked() }

type doer interface{ do() }

type pointerLeaf struct{ n int }

//go:noinline
func (p *pointerLeaf) do() { p.n++ }

type smallValue struct{ a, b int }

func (v smallValue) do() { n += v.a }

type checkedType struct{ a, b int }

//go:noinline
func (v checkedType) do() { n += v.a }

func genericInlined[T ~int](x T) { n += int(x) }

//go:noinline
func genericLeaf[T ~int](x T) { n += int(x) }

func genericMethod[T doer](x T) { x.do() }

var aLeaf pointerLeaf

func three(yield func(int) bool) {
	for i := range 3 {
		if !yield(i) {
			return
		}
	}
}

func getter() int {
	mu.Lock()
	v := n
	mu.Unlock()
	return v
}

//go:linkname procyield runtime.procyield
func procyield(cycles uint32)

//go:linkname nanotime runtime.nanotime
func nanotime() int64
