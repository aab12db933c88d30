package commands

import "context"

type store struct{ closed bool }

func (s *store) Close() { s.closed = true }

// An index has a Close by embedding, and its own Stop.
type index struct {
	*store
	cancel context.CancelFunc
}

func newIndex(updates chan string) *index {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { <-ctx.Done() }()
	return &index{new(store), cancel}
}

func (i *index) Stop() { i.cancel() }

type sampler struct{ done chan bool }

func newSampler() *sampler {
	s := &sampler{make(chan bool)}
	go func() { <-s.done }()
	return s
}

func (s *sampler) Close() {}

func (s *sampler) EndSampling() { s.done <- true }
