package goroutineleak

import "sync/atomic"

type shards struct {
	count int
	parts []func() error
}

// The buffer may well have room for every part.
func (s *shards) each() error {
	errs := make(chan error, s.count)
	var next uint32
	for range 2 {
		go func() {
			for {
				i := int(atomic.AddUint32(&next, 1) - 1)
				if i >= len(s.parts) {
					return
				}
				errs <- s.parts[i]()
			}
		}()
	}
	for range cap(errs) {
		if err := <-errs; err != nil {
			return err
		}
	}
	return nil
}
