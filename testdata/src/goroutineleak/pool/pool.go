package pool

type Pool struct{ jobs chan func() }

func New() *Pool {
	p := &Pool{jobs: make(chan func())}
	go func() {
		for job := range p.jobs {
			job()
		}
	}()
	return p
}

func (p *Pool) Close() { close(p.jobs) }
