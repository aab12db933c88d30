package go126

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/go126/model"
)

func nextChunk(r io.Reader, buf []byte) []byte { n, _ := r.Read(buf); return buf[:n] }
func nextCopy(r io.Reader, buf []byte) []byte  { return slices.Clone(nextChunk(r, buf)) }

func throughResults(r io.Reader) {
	buf := make([]byte, 8)
	for {
		go handle(nextChunk(r, buf)) // want `whose contents the loop can overwrite`
		go handle(nextCopy(r, buf))
	}
}

func step(r io.Reader, buf []byte) bool {
	n, err := r.Read(buf)
	if err != nil {
		return false
	}
	if n > 0 {
		go handle(buf[:n])
	}
	return true
}

func bodyInHelper(r io.Reader) {
	buf := make([]byte, 8)
	for step(r, buf) { // want `handed buf, whose contents`
	}
	for step(r, make([]byte, 8)) {
	}
}

type filler interface{ fill([]byte) }

type zeros struct{}

func (zeros) fill(b []byte) { clear(b) }

func throughInterface(f filler) {
	buf := make([]byte, 8)
	for range 3 {
		f.fill(buf)
		go handle(buf) // want `handed buf, whose contents`
	}
}

func init() { throughInterface(zeros{}) }

func each[T any](items []T, f func(T)) {
	for _, item := range items {
		f(item)
	}
}

func first[T any](items []T, f func(T)) { f(items[0]) }

func callbacks(items []int) {
	var current, only, joined int
	var last string
	each(items, func(item int) {
		current = item
		go func() { use(current) }() // want `uses current, which the loop goes on changing`
		go func() { use(item) }()
	})
	first(items, func(item int) {
		only = item
		go func() { use(only) }()
	})
	each(items, func(item int) {
		var wg sync.WaitGroup
		defer wg.Wait()
		joined = item
		wg.Go(func() { use(joined) })
	})
	filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		last = path
		go func() { use(last) }() // want `uses last`
		return nil
	})
}

func reusedChunks(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for buf := make([]byte, 8); yield(nextChunk(r, buf)); {
		}
	}
}

func freshChunks(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for yield(nextChunk(r, make([]byte, 8))) {
		}
	}
}

func iterators(r io.Reader, out chan []byte) {
	for b := range reusedChunks(r) {
		go handle(b) // want `handed b, whose contents`
		go handle(slices.Clone(b))
	}
	for b := range freshChunks(r) {
		go handle(b)
	}
	model.EachLine(r, func(line []byte) {
		out <- line // want `receiver is handed line`
	})
	for key := range model.Keys(3) {
		go handle(key) // want `handed key, whose contents`
	}
}

func offers(ctx context.Context, sc *bufio.Scanner, out chan []byte, quit, ack chan struct{}) {
	for sc.Scan() {
		select {
		case out <- sc.Bytes(): // want `receiver is handed sc.Bytes\(\)`
		case <-ctx.Done():
		}
		select {
		case <-quit:
			return
		case <-time.After(time.Second):
		}
	}
	for sc.Scan() {
		out <- sc.Bytes()
		select {
		case <-quit:
			return
		case <-ack:
		}
	}
}

func replacesIfTaken(r io.Reader, out chan []byte) {
	buf := make([]byte, 8)
	for {
		r.Read(buf)
		select {
		case out <- buf:
			buf = make([]byte, 8)
		default:
		}
	}
}

type outbox struct {
	frames chan []byte
	done   chan struct{}
}

func (o *outbox) post(frame []byte)    { o.frames <- frame }
func (o *outbox) deliver(frame []byte) { o.frames <- frame; <-o.done }

func sendsInHelper(r io.Reader, o *outbox) {
	buf := make([]byte, 8)
	for range 3 {
		r.Read(buf)
		o.post(buf) // want `receiver is handed buf`
	}
	for range 3 {
		r.Read(buf)
		o.deliver(buf)
	}
}

type (
	keeping  struct{ outbox }
	starting struct{}
	cloning  struct{ outbox }
	waiting  struct{ outbox }
)

func (w *keeping) Write(p []byte) (int, error) {
	select {
	case w.frames <- p: // want `receiver is handed p, whose contents the caller of Write can overwrite`
	default:
	}
	return len(p), nil
}

func (starting) Write(p []byte) (int, error) {
	go handle(p) // want `goroutine is handed p, whose contents the caller of Write`
	return len(p), nil
}

func (w *cloning) Write(p []byte) (int, error) { w.post(slices.Clone(p)); return len(p), nil }
func (w *waiting) Write(p []byte) (int, error) { w.deliver(p); return len(p), nil }

func lentBatches(x *model.Index) {
	b := model.NewBatch()
	for range 3 {
		b.Put("a")
		x.Apply(b) // want `handed b, whose contents`
	}
	for range 3 {
		fresh := model.NewBatch()
		fresh.Put("a")
		x.Apply(fresh)
	}
}

func joinsThroughInterface(w interface{ Wait() }, wg *sync.WaitGroup) {
	var current int
	for i := range 3 {
		current = i
		wg.Go(func() { use(current) })
		w.Wait()
	}
}

// A Lock is one by its body.
type door struct{ shut bool }

func (d *door) Lock()   { d.shut = true }
func (d *door) Unlock() { d.shut = false }

func lockInNameOnly(d *door) {
	var current int
	for i := range 3 {
		d.Lock()
		current = i
		d.Unlock()
		go func() {
			d.Lock()
			defer d.Unlock()
			use(current) // want `uses current`
		}()
	}
}

type link struct {
	r       io.Reader
	buf     []byte
	out     chan packet
	idle    chan struct{}
	onFrame func([]byte)
}

func (l *link) next() []byte { n, _ := l.r.Read(l.buf); return l.buf[:n] }

func (l *link) nextWhenIdle() []byte { <-l.idle; return l.next() }

func (l *link) step() { n, _ := l.r.Read(l.buf); go handle(l.buf[:n]) }

func (l *link) stepAfresh() {
	n, _ := l.r.Read(l.buf)
	go handle(l.buf[:n])
	l.buf = make([]byte, 8)
}

func (l *link) ownBuffer() {
	for range 3 {
		frame := l.next()
		l.out <- packet{frame} // want `receiver is handed frame`
	}
	for range 3 {
		l.out <- packet{l.nextWhenIdle()}
	}
	for range 3 {
		l.step() // want `whose contents the loop can overwrite`
	}
	for range 3 {
		l.stepAfresh()
	}
}

func later(frame []byte) { go handle(frame) }

func funcField(r io.Reader) { (&link{r: r, onFrame: later}).pump() }

func (l *link) pump() {
	for buf := make([]byte, 8); ; {
		l.r.Read(buf)
		l.onFrame(buf) // want `handed buf, whose contents`
	}
}

func (l *link) keepLine(line []byte) {
	l.out <- packet{line} // want `receiver is handed line, whose contents the caller of keepLine can overwrite`
}

func (l *link) copyLine(line []byte) { l.out <- packet{slices.Clone(line)} }

func (l *link) declaredCallbacks() {
	model.EachLine(l.r, l.keepLine)
	model.EachLine(l.r, l.copyLine)
}
