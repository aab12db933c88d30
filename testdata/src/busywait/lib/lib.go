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

type Service struct{ quit chan struct{} }

func (s *Service) Quit() <-chan struct{} { return s.quit }

func (s *Service) Stop() { close(s.quit) }
