package driver

import (
	"context"
	"runtime"
	"slices"
)

// schedule calls process on each node after its imports, on all processors.
// Among the nodes that are ready it takes the first, so that a test's variants
// come and go together.
func schedule(ctx context.Context, nodes []*node, process func(*node), progress func(done, total int)) error {
	s := newScheduler(nodes)
	finished := make(chan int)
	running := 0
	for done := 0; done < len(nodes); done++ {
		for ; running < runtime.GOMAXPROCS(0) && len(s.ready) > 0 && ctx.Err() == nil; running++ {
			next := s.ready[0]
			s.ready = s.ready[1:]
			go func() {
				process(nodes[next])
				finished <- next
			}()
		}
		if running == 0 {
			break
		}
		s.finish(<-finished)
		running--
		if progress != nil {
			progress(done+1, len(nodes))
		}
	}
	return ctx.Err()
}

// A scheduler knows nodes by their index.
type scheduler struct {
	nodes     []*node
	ready     []int   // sorted
	waitsFor  []int   // how many nodes must finish before this one starts
	followers [][]int // the nodes that wait for this one
	users     []int   // the node itself until it is finished, and its importers until they are released
}

func newScheduler(nodes []*node) *scheduler {
	s := &scheduler{nodes: nodes, waitsFor: make([]int, len(nodes)), followers: make([][]int, len(nodes)), users: make([]int, len(nodes))}
	follow := func(first, then int) {
		s.followers[first] = append(s.followers[first], then)
		s.waitsFor[then]++
	}
	for i, n := range nodes {
		s.users[i]++
		for _, edge := range n.Imports {
			follow(edge.Index, i)
			s.users[edge.Index]++
		}
		// A variant can mostly reuse the summary of its original.
		if n.Original >= 0 && !n.Root {
			follow(n.Original, i)
		}
		if s.waitsFor[i] == 0 {
			s.ready = append(s.ready, i)
		}
	}
	return s
}

func (s *scheduler) finish(i int) {
	for _, follower := range s.followers[i] {
		if s.waitsFor[follower]--; s.waitsFor[follower] == 0 {
			at, _ := slices.BinarySearch(s.ready, follower)
			s.ready = slices.Insert(s.ready, at, follower)
		}
	}
	s.release(i)
}

// release frees a node's types once no package that is still to do can reach them.
func (s *scheduler) release(i int) {
	if s.users[i]--; s.users[i] == 0 {
		s.nodes[i].export = nil
		for _, edge := range s.nodes[i].Imports {
			s.release(edge.Index)
		}
	}
}
