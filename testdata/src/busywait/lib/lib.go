package lib

import "sync"

type Server struct {
	mu    sync.Mutex
	ready bool
}

func (s *Server) Ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ready
}
