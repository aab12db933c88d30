package go126

import (
	"bytes"
	"io"
	"sync"
	"time"
)

// A swarm's callers hold mu.
type swarm struct {
	mu    sync.Mutex
	peers map[string]bool
}

func (s *swarm) dial(addr string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.peers, addr)
}

func (s *swarm) addLocked(addr string) {
	s.peers[addr] = true
	go s.dial(addr)
}

func (s *swarm) addAllLocked(addrs []string) {
	for _, addr := range addrs {
		s.addLocked(addr)
	}
	for _, addr := range addrs {
		s.peers[addr] = true
		go s.dial(addr)
	}
}

type encoder struct {
	wg               sync.WaitGroup
	filling, current []byte
}

func (e *encoder) flush() {
	e.wg.Wait()
	e.filling, e.current = e.current, e.filling
	e.wg.Go(func() { handle(e.current) })
}

func (e *encoder) show() { handle(e.filling) }

func handleLater(data []byte) { go handle(data) }

func (e *encoder) readFrom(r io.Reader) {
	for range 3 {
		r.Read(e.filling)
		e.flush()
	}
	for range 3 {
		r.Read(e.filling)
		go e.show() // want `handed e, whose contents`
	}
	for range 3 {
		r.Read(e.filling)
		handleLater(e.filling) // want `handed e.filling, whose contents`
	}
}

func fetchThen(replies chan func(), reply func()) {
	go func() { replies <- reply }()
}

func eventLoop(replies, workers chan func()) {
	var changed, raced bool
	for {
		changed, raced = false, false
		fetchThen(replies, func() { changed = true })
		fetchThen(workers, func() { raced = true }) // want `assigns raced`
		(<-replies)()
		use(changed, raced)
	}
}

type client struct{ conn io.Reader }

func (c *client) start() { go func() { use(c.conn) }() }

func (c *client) reconnect(lost chan io.Reader) {
	for conn := range lost {
		c.conn = conn
		c.start()
	}
}

func renewedBuffer(words []string) {
	var buf bytes.Buffer
	for _, word := range words {
		buf.WriteString(word)
		go handle(buf.Bytes())
		buf = bytes.Buffer{}
	}
}

func eachHalf(data []byte, work func([]byte) error) error {
	errs := make(chan error, 2)
	go func() { errs <- work(data[:1]) }()
	go func() { errs <- work(data[1:]) }()
	if err := <-errs; err != nil {
		panic(err)
	}
	return <-errs
}

func showBesideDaemon(n *int) {
	var wg sync.WaitGroup
	wg.Go(func() { use(*n) })
	go report()
	wg.Wait()
}

func helpersThatWait(r io.Reader, buf []byte, work func([]byte) error) {
	var n int
	for n = range 3 {
		r.Read(buf)
		eachHalf(buf, work)
		showBesideDaemon(&n)
	}
}

type session struct {
	started bool
	command string
	lost    chan bool
}

func (s *session) runOnce(commands chan string) {
	for command := range commands {
		if s.started {
			continue
		}
		s.command, s.started = command, true
		go func() { use(s.command) }()
	}
}

func (s *session) runEach(commands chan string) {
	for command := range commands {
		s.command, s.started = command, true
		go func() { use(s.command) }() // want `uses s`
	}
}

func (s *session) runUntilLost(commands chan string) {
	for command := range commands {
		s.command = command
		go func() { use(s.command) }()
		<-s.lost
	}
}

type alarm struct {
	due  bool
	ring func()
}

func (a *alarm) fire() { go a.ring() }

func (a *alarm) fireIfDue() {
	if a.due {
		go a.ring()
	}
}

func inTime(work func()) bool {
	done := make(chan bool)
	go func() {
		work()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(time.Second):
		return false
	}
}

func helpersThatDecide() {
	var n int
	for n = range 3 {
		sure := &alarm{ring: func() { use(n) }} // want `uses n`
		sure.fire()
		unsure := &alarm{ring: func() { use(n) }}
		unsure.fireIfDue()
		inTime(func() { use(n) }) // want `uses n`
		if !inTime(func() { use(n) }) {
			return
		}
	}
}

type replica struct {
	mu      sync.Mutex
	applied int
}

func (r *replica) report() { use(r.applied) }

func objectWithItsOwnLock(entries []int) {
	r := new(replica)
	for _, entry := range entries {
		r.mu.Lock()
		r.applied = entry
		r.mu.Unlock()
		go r.report()
	}
}
