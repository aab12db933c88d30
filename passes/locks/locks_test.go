package locks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/locks"
	"gmplint.example/gmplint/passes/passtest"
)

func TestAnswers(t *testing.T) {
	var chain strings.Builder
	for i := range 20 {
		fmt.Fprintf(&chain, "func (s *S) down%d() { s.down%d() }\n", i, i+1)
	}
	_, of := passtest.Run[func() []locks.Acquisition](t, locks.Analyzer, `package p
		import "sync"
		type S struct{ mu sync.Mutex; n int; next *S; Hook func() }
		func (s *S) down20()        { s.mu.Lock(); s.n++; s.mu.Unlock() }
		func (s *S) yesDeep()       { s.mu.Lock(); defer s.mu.Unlock(); s.down0() }
		func (s *S) noAfter()       { s.mu.Lock(); s.mu.Unlock(); s.down0() }
		func (s *S) unknownOther()  { s.mu.Lock(); defer s.mu.Unlock(); s.next.down20() }
		func (s *S) unknownHook()   { s.mu.Lock(); defer s.mu.Unlock(); s.Hook() }
		func (s *S) unknownKept()   { s.mu.Lock() }
		func (s *S) unknownPassed() { s.mu.Lock(); go s.mu.Unlock() }
		func (s *S) unknownWait(c chan int) { s.mu.Lock(); <-c; s.mu.Unlock() }
		`+chain.String())
	seen := 0
	for _, a := range of() {
		got := "no"
		if a.Stuck.IsUnknown() {
			got = "unknown"
		} else if a.Stuck.Holds {
			got = "yes"
		}
		if name := a.Instr.Parent().Name(); name != "down20" {
			if seen++; !strings.HasPrefix(name, got) {
				t.Errorf("%s: got %v", name, a.Stuck)
			}
		}
	}
	if seen != 7 {
		t.Errorf("got %d acquisitions, want 7", seen)
	}
}

func TestTooManyMutexes(t *testing.T) {
	var body strings.Builder
	for i := range 130 {
		fmt.Fprintf(&body, "var m%d sync.Mutex; m%[1]d.Lock(); m%[1]d.Unlock()\n", i)
	}
	_, of := passtest.Run[func() []locks.Acquisition](t, locks.Analyzer, "package p; import \"sync\"; func f() {"+body.String()+"}")
	all := of()
	if judged := slices.DeleteFunc(slices.Clone(all), func(a locks.Acquisition) bool { return a.Stuck.IsUnknown() }); len(all) != 130 || len(judged) != 100 {
		t.Errorf("judged %d of %d acquisitions, want 100 of 130", len(judged), len(all))
	}
}
