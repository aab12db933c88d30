package sharedwrite

import (
	"sync"
	"time"
)

func ownElements(names []string, load func(string) int) []int {
	all := make([]int, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		wg.Go(func() { all[i] = load(name) })
	}
	wg.Wait()
	return all
}

func oneAtATime(names []string) (n int) {
	slot := make(chan struct{}, 1)
	var wg sync.WaitGroup
	for range names {
		slot <- struct{}{}
		wg.Go(func() { n++; <-slot })
	}
	wg.Wait()
	return n
}

func first(jobs []func() error) (failure error) {
	var once sync.Once
	var wg sync.WaitGroup
	for _, job := range jobs {
		wg.Go(func() {
			if err := job(); err != nil {
				once.Do(func() { failure = err })
			}
		})
	}
	wg.Wait()
	return failure
}

func onlyOneMatches(names []string, wanted string) (found int) {
	var wg sync.WaitGroup
	for i, name := range names {
		wg.Go(func() {
			if name == wanted {
				found = i
			}
		})
	}
	wg.Wait()
	return found
}

type latch interface {
	Open()
	Await()
}

func orderedOutOfSight(l latch) int {
	n := 0
	go func() { n = 1; l.Open() }()
	l.Await()
	return n
}

// The caller holds t.mu.
func (t *table) resetLocked() {
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.hits["a"] = 1
	}()
	t.hits["a"] = 0
}

func namedResult() (done chan struct{}) {
	done = make(chan struct{})
	go func() { close(done) }()
	return done
}

func (t *table) lazily(keys []string) {
	for range keys {
		go func() {
			if t.hits == nil {
				t.hits = map[string]int{}
			}
		}()
	}
}

func rearmed(use func(int)) {
	n := 0
	timer := time.AfterFunc(time.Hour, func() { use(n) })
	timer.Stop()
	n = 1
	timer.Reset(time.Second)
}

func polled(create func(string), exists func(string) bool) int {
	n := 0
	go func() { n = 1; create("done") }()
	for !exists("done") {
		time.Sleep(time.Second)
	}
	return n
}

type tally struct {
	mu         sync.Mutex
	threadSafe bool
	n          int
}

func (t *tally) add() {
	if t.threadSafe {
		t.mu.Lock()
		defer t.mu.Unlock()
	}
	t.n++
}

func lockedBySetting(t *tally) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(t.add)
	}
	wg.Wait()
}

func publishedInMap(m *sync.Map) (sum int) {
	n := 0
	go func() { n = 1; m.Store("n", true) }()
	m.Range(func(_, _ any) bool { sum += n; return true })
	return sum
}

func fedFromMap(m *sync.Map) (keys []any) {
	var wg sync.WaitGroup
	tasks := make(chan any, 8)
	for range 4 {
		wg.Go(func() {
			for key := range tasks {
				keys = append(keys, key) // want `goroutine writes keys while another goroutine of the same start can`
			}
		})
	}
	m.Range(func(key, _ any) bool { tasks <- key; return true })
	close(tasks)
	wg.Wait()
	return keys
}
