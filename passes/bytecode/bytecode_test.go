package bytecode_test

import (
	"slices"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
)

const library = `package lib
	import "os"
	func Later(f func()) { start(f) }
	func start(f func()) { go f() }
	func Die() { os.Exit(1) }
	func Sum(xs []int) (n int) {
		for _, x := range xs { n += x*x + x/2 + x%3; n += x*x + x/4 + x%5; n += x*x + x/6 + x%7; n += x*x + x/8 + x%9; n += x*x + x/10 + x%11; n += x*x + x/12 + x%13 }
		return n
	}`

func TestCodeCrossesPackages(t *testing.T) {
	pass, of := passtest.Run[func() *bytecode.Library](t, bytecode.Analyzer, library, `package p
		import "example.com/lib"
		func starts() { lib.Later(nil) }
		func dies() { lib.Die() }
		func sums() { lib.Sum(nil) }
		func waits(c chan int) (n int) { if c != nil { n = <-c }; return n }`)
	l, traits := of(), map[string]bytecode.Traits{}
	for _, fn := range ssaindex.Of(pass).Program().Funcs {
		traits[fn.Name()] = l.Traits(fn)
		l.Body(l.Callee(fn).Name)
	}
	if got := traits["starts"]; got.Launch != 3 || !got.Coordinates || got.Halts {
		t.Errorf("starts has %+v", got)
	}
	if !traits["dies"].Halts || traits["sums"].Coordinates {
		t.Errorf("got %+v", traits)
	}
	if code := l.Body("example.com/lib.start"); code == nil || code.Func() != nil || code.Source(0) != nil {
		t.Errorf("the unexported callee must come along, without its source: %v", code)
	}
	if l.Body("example.com/lib.Sum") != nil {
		t.Error("a function that neither coordinates nor is small must be left out")
	}
	want := "0: binary [0 -1]\n1: if 2 4 [1]\n2: receive [0]\n3: jump 4 []\n4: return [2]\n"
	if got := l.Body("example.com/p.waits").String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, strings.TrimSpace(want))
	}
}

func TestLocksOnSomePaths(t *testing.T) {
	pass, of := passtest.Run[func() *bytecode.Library](t, bytecode.Analyzer, `package p
		import "sync"
		var mu sync.Mutex
		func deferred(safe bool, c chan int) { if safe { mu.Lock(); defer mu.Unlock() }; <-c }
		func paired(safe bool, c chan int) { if safe { mu.Lock() }; <-c; if safe { mu.Unlock() } }
		func always(c chan int) { mu.Lock(); <-c; mu.Unlock() }
		func before(safe bool, c chan int) { if safe { mu.Lock(); mu.Unlock() }; <-c }`)
	l, want := of(), map[string]bool{"deferred": true, "paired": true}
	for _, fn := range ssaindex.Of(pass).Program().Funcs {
		if fn.Synthetic != "" {
			continue
		}
		code := l.Body(l.Callee(fn).Name)
		receive := slices.IndexFunc(code.Instrs, func(in bytecode.Instr) bool { return in.Op == bytecode.Receive })
		if got := code.LocksOnSomePaths(receive); got != want[fn.Name()] {
			t.Errorf("%s: got %t", fn.Name(), got)
		}
	}
}
