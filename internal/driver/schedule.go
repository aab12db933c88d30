package driver

import (
	"context"
	"runtime"
	"slices"
)

// schedule works through the graph on all processors. From the roots down, it
// plans each node that an importer needs; from the leaves up, it processes
// them. Of the steps that are ready it takes that of the first node, which
// keeps few packages in memory at once.
func schedule(ctx context.Context, nodes []*node, plan, process func(*node), progress func(done, total int)) error {
	s := newScheduler(nodes)
	returned := make(chan *task, len(nodes))
	for running := 0; ; running-- {
		for ; running < runtime.GOMAXPROCS(0) && len(s.ready) > 0 && ctx.Err() == nil; running++ {
			next, step := &s.tasks[s.ready[0]], plan
			if s.ready = s.ready[1:]; next.planned {
				step = process
			}
			go func() {
				step(next.node)
				returned <- next
			}()
		}
		if running == 0 {
			return ctx.Err()
		}
		before := s.done
		select {
		case <-ctx.Done():
			return ctx.Err() // an analyzer cannot be interrupted, so it is left to finish alone
		case t := <-returned:
			if t.planned {
				s.finish(t)
			} else {
				s.follow(t)
			}
		}
		if progress != nil && s.done > before {
			progress(s.done, len(nodes))
		}
	}
}

// A task is the state of a node in the schedule.
type task struct {
	*node
	wanted, planned, finished bool

	undecided int     // importers that may yet want it
	waitsFor  int     // tasks that must finish before it is processed
	followers []*task // tasks that wait for it
	users     int     // itself until it is finished, and its importers until they are released
}

type scheduler struct {
	tasks []task
	ready []int // sorted
	done  int
}

func newScheduler(nodes []*node) *scheduler {
	s := &scheduler{tasks: make([]task, len(nodes))}
	for i, n := range nodes {
		s.tasks[i].node = n
		s.tasks[i].users++
		for _, index := range n.below {
			s.tasks[index].undecided++
			s.tasks[index].users++
		}
		if n.Root || n.variant != nil {
			s.want(&s.tasks[i])
		}
	}
	return s
}

func (s *scheduler) want(t *task) {
	if !t.wanted {
		t.wanted = true
		s.enqueue(t)
	}
}

func (s *scheduler) enqueue(t *task) {
	at, _ := slices.BinarySearch(s.ready, t.index)
	s.ready = slices.Insert(s.ready, at, t.index)
}

// follow acts on a task's plan.
func (s *scheduler) follow(t *task) {
	t.planned = true
	for _, dep := range t.imports {
		s.waitFor(t, &s.tasks[dep.index])
	}
	// A variant can mostly reuse the summary of its original.
	if t.Original >= 0 {
		s.waitFor(t, &s.tasks[t.Original])
	}
	if t.variant != nil {
		s.waitFor(t, &s.tasks[t.variant.index])
	}
	if t.waitsFor == 0 {
		s.enqueue(t)
	}
	s.decided(t)
}

func (s *scheduler) waitFor(t, other *task) {
	s.want(other)
	if !other.finished {
		t.waitsFor++
		other.followers = append(other.followers, t)
	}
}

// decided notes that t will want no more imports, and skips those that nobody can want now.
func (s *scheduler) decided(t *task) {
	for _, index := range t.below {
		dep := &s.tasks[index]
		if dep.undecided--; dep.undecided == 0 && !dep.wanted {
			s.decided(dep)
			s.finish(dep)
		}
	}
}

func (s *scheduler) finish(t *task) {
	t.finished = true
	s.done++
	for _, follower := range t.followers {
		if follower.waitsFor--; follower.waitsFor == 0 {
			s.enqueue(follower)
		}
	}
	s.release(t)
}

// release frees a node's types once no package that is still to do can reach them.
func (s *scheduler) release(t *task) {
	if t.users--; t.users == 0 {
		t.export = nil
		for _, index := range t.below {
			s.release(&s.tasks[index])
		}
	}
}
