package busywait

import "sync/atomic"

type stream struct {
	packets chan []byte
	failure error
	ended   atomic.Bool
}

func (s *stream) end(err error) {
	s.failure = err
	s.ended.Store(true)
	close(s.packets)
}

func (s *stream) next() ([]byte, error) {
	packet, ok := <-s.packets
	if !ok {
		return nil, s.failure
	}
	return packet, nil
}

func (s *stream) discardsUntilFailure() {
	for {
		if _, err := s.next(); err != nil {
			return
		}
	}
}

func (s *stream) discardsUntilEnded() {
	for !s.ended.Load() {
		<-s.packets
	}
}

func (s *stream) discardsForEver() {
	for { // want `loop does not end when s.packets is closed`
		<-s.packets
	}
}

type feed struct {
	news, alerts, stop chan int
	seen               int
}

func (f *feed) shutDown() {
	close(f.news)
	close(f.stop)
}

func (f *feed) silence() { close(f.alerts) }

func (f *feed) closedWithItsExit() {
	for {
		select {
		case n := <-f.news:
			f.seen += n
		case <-f.stop:
			return
		}
	}
}

func (f *feed) closedAlone() {
	for { // want `loop does not end when f.alerts is closed`
		select {
		case n := <-f.alerts:
			f.seen += n
		case <-f.stop:
			return
		}
	}
}

func (f *feed) closedAfterwards() {
	own := make(chan int)
	defer close(own)
	for {
		select {
		case n := <-own:
			f.seen += n
		case <-f.stop:
			return
		}
	}
}

func (f *feed) guardsOnly(others <-chan int) {
	for {
		select {
		case n, ok := <-others:
			if ok {
				f.seen += n
			}
		case <-f.stop:
			return
		}
	}
}

func (f *feed) meansToLeave(others <-chan int) {
	for { // want `loop does not end when others is closed`
		select {
		case _, ok := <-others:
			if !ok {
				break
			}
			f.seen++
		case <-f.stop:
			return
		}
	}
}

type throttle struct {
	slots    chan struct{}
	failures chan error
}

func (t *throttle) finish() {
	close(t.slots)
	close(t.failures)
}

func (t *throttle) closedWithItsSlots() error {
	for {
		select {
		case t.slots <- struct{}{}:
			return nil
		case err := <-t.failures:
			if err != nil {
				return err
			}
		}
	}
}

func leavesByFlag(sum *int) {
	amounts, finished := make(chan int), make(chan bool)
	go func() {
		finished <- true
		close(amounts)
	}()
	for over := false; !over; {
		select {
		case amount := <-amounts:
			*sum += amount
		case <-finished:
			over = true
		}
	}
}

func closedBeforeItsFlag(sum *int, finished chan bool) {
	amounts := make(chan int)
	go func() { close(amounts) }()
	over := false
	for { // want "loop does not end when amounts is closed"
		if over {
			break
		}
		select {
		case amount := <-amounts:
			*sum += amount
		case <-finished:
			over = true
		}
	}
}

type session struct{ events chan int }

func dial() (*session, error) { return &session{make(chan int)}, nil }
func (s *session) hangUp()    { close(s.events) }

func usesItsOwnSession() {
	s, _ := dial()
	defer s.hangUp()
	for seen := 0; seen < 10; {
		select {
		case _, ok := <-s.events:
			if !ok {
				break
			}
			seen++
		case s.events <- 0:
		}
	}
}

func sharesItsSession(quit chan bool, sum *int) {
	s, _ := dial()
	go s.hangUp()
	for { // want "loop does not end when s.events is closed"
		select {
		case n := <-s.events:
			*sum += n
		case <-quit:
			return
		}
	}
}

func closedOnlyIfBroken(broken func() bool, quit chan bool, sum *int) {
	amounts := make(chan int)
	go func() {
		if broken() {
			close(amounts)
		}
	}()
	for {
		select {
		case n := <-amounts:
			*sum += n
		case <-quit:
			return
		}
	}
}

func answeredBeforeTheClose(misses *int) {
	answer := make(chan bool, 1)
	go func() {
		answer <- true
		close(answer)
	}()
	for {
		if _, ok := <-answer; ok {
			break
		}
		*misses++
	}
}

func closedWithNoAnswer(misses *int) {
	answer := make(chan bool, 1)
	go func() { close(answer) }()
	for { // want "loop does not end when answer is closed"
		if _, ok := <-answer; ok {
			break
		}
		*misses++
	}
}

type results struct {
	rows   chan string
	errors chan error
}

func query(next func() (string, error)) *results {
	r := &results{make(chan string), make(chan error)}
	go func() {
		if row, err := next(); err != nil {
			r.errors <- err
		} else {
			r.rows <- row
		}
		close(r.rows)
		close(r.errors)
	}()
	return r
}

func (r *results) drain() {
	rowsEnded, errorsEnded := false, false
	for {
		select {
		case _, ok := <-r.rows:
			if !ok {
				rowsEnded = true
			}
		case _, ok := <-r.errors:
			if !ok {
				errorsEnded = true
			}
		}
		if errorsEnded && rowsEnded {
			return
		}
	}
}
