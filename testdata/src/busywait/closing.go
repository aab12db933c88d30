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
