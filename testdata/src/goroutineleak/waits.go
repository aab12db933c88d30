package goroutineleak

import (
	"context"
	"io"
	"sync"
	"time"

	"example.com/goroutineleak/pool"
)

func unclosed(next func() (int, error), use func(int)) error {
	items := make(chan int)
	go func() { // want `ranging over items, because unclosed can return without closing it`
		for item := range items {
			use(item)
		}
	}()
	item, err := next()
	if err != nil {
		return err
	}
	items <- item
	close(items)
	return nil
}

func dropped(check func() error) (*pool.Pool, error) {
	p := pool.New() // want `receiving from a channel in pool.New, because dropped can return`
	if err := check(); err != nil {
		return nil, err
	}
	return p, nil
}

func closedOnError(check func() error) (*pool.Pool, error) {
	p := pool.New()
	if err := check(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func skipsDone(jobs []func() error) {
	var wg sync.WaitGroup
	for _, job := range jobs {
		wg.Add(1)
		go func() { // want `goroutine can return without waking skipsDone, which then blocks for ever in wg.Wait`
			if job() != nil {
				return
			}
			wg.Done()
		}()
	}
	wg.Wait()
}

type flusher struct {
	ticker *time.Ticker
	flush  func()
}

func (f *flusher) Start() {
	f.ticker = time.NewTicker(time.Second)
	go func() { // want `stopping a timer or ticker does not close its channel`
		for range f.ticker.C {
			f.flush()
		}
	}()
}

func (f *flusher) Close() { f.ticker.Stop() }

func daemon(flush func()) {
	go func() {
		for range time.Tick(time.Second) {
			flush()
		}
	}()
}

func uncancelled(check func() error, undo func()) error {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { <-ctx.Done(); undo() }() // want `without cancelling its context`
	if err := check(); err != nil {
		return err
	}
	cancel()
	return nil
}

func unread(from io.Reader, open func() (io.Writer, error)) error {
	r, w := io.Pipe()
	go func() { // want `writing to a pipe`
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	to, err := open()
	if err != nil {
		return err
	}
	_, err = io.Copy(to, r)
	return err
}

func readerClosed(from io.Reader, open func() (io.Writer, error)) error {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	_, err := open()
	return err
}

// A builder is finished by another method than Close.
type builder struct{ blocks chan int }

func newBuilder() *builder {
	b := &builder{blocks: make(chan int)}
	go func() {
		for range b.blocks {
		}
	}()
	return b
}

func (b *builder) Finish() { close(b.blocks) }
func (b *builder) Close()  {}

func firstOfAll(asks []func() int) int {
	answers := make(chan int)
	exhausted := make(chan bool)
	var asking sync.WaitGroup
	asking.Add(len(asks))
	for _, ask := range asks {
		go func() { // want `sending on answers`
			defer asking.Done()
			answers <- ask()
		}()
	}
	go func() { // want `goroutine can block for ever`
		asking.Wait()
		exhausted <- true
	}()
	select {
	case answer := <-answers:
		return answer
	case <-exhausted:
		return 0
	}
}
