package conc

import (
	"reflect"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/passtest"
)

const library = `package lib

import "sync"

type Group struct{ wg sync.WaitGroup }

func (g *Group) Go(f func()) {
	g.wg.Add(1)
	go func() { defer g.wg.Done(); f() }()
}

func (g *Group) Wait() { g.wg.Wait() }
`

const source = `package p

import (
	"fmt"
	"sync"

	"example.com/lib"
)

func announces(done chan bool) { go func() { fmt.Println(); close(done) }() }

func joins() {
	var g lib.Group
	g.Go(func() { fmt.Println() })
	g.Wait()
}

func leaves(g *lib.Group) { g.Go(func() { fmt.Println() }) }

func chooses(in, out chan int) {
	select {
	case <-in:
	case out <- 1:
	default:
	}
}

func maybeWaits(wg *sync.WaitGroup, started bool) {
	if started {
		wg.Wait()
	}
}

func guards(mu *sync.Mutex) { mu.Lock(); mu.Unlock() }

func calls(f func(), c interface{ Close() }) { f(); c.Close() }

func callsTheUnknown(v any) { v.(func())() }
`

func TestSummaries(t *testing.T) {
	_, r := passtest.Run[*Result](t, Analyzer, library, source)
	for _, test := range []struct{ name, want string }{
		{"announces", `0 nop -> 1; 1 start body 2 -> 5; 2 nop -> 3 6 7; 3 signal close p0 -> 4; 4 end; 5 return; 6 enter -> 3; 7 work fmt.Println -> 3`},
		{"joins", `0 nop -> 1 2 3; 1 return; 2 enter -> 1; 3 work fmt.Println -> 1`},
		{"leaves", `0 nop -> 1; 1 add p0.wg -> 2; 2 start body 3 -> 6; 3 nop -> 4 7 8; 4 signal group p0.wg -> 5; 5 end; 6 return; 7 enter -> 4; 8 work fmt.Println -> 4`},
		{"chooses", `0 nop -> 1 2 3; 1 signal message p1 (selected) (polling) -> 2 3; 2 join message p0 (selected) (polling) -> 3; 3 return`},
		{"maybeWaits", `0 nop -> 1 2; 1 join group p0 -> 2; 2 join group p0 (presumed) -> 3; 3 return`},
		{"guards", `0 nop -> 1; 1 return`},
		{"calls", `0 nop -> 1; 1 call p0 -> 2; 2 call p1 Close -> 3; 3 return`},
		{"callsTheUnknown", `0 nop -> 1 2; 1 return; 2 opaque (arbitrary) -> 1`},
	} {
		if got := strings.ReplaceAll(strings.TrimSpace(r.Dump(test.name)), "\n", "; "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

// The garbage collector skips what holds no pointer.
func TestRecordsAreSmallAndHoldNoPointers(t *testing.T) {
	for _, record := range []reflect.Type{reflect.TypeFor[event](), reflect.TypeFor[cell](), reflect.TypeFor[edge]()} {
		if record.Size() > 56 {
			t.Errorf("%v has %d bytes", record, record.Size())
		}
		for i := range record.NumField() {
			if field := record.Field(i); field.Type.Kind() > reflect.Uint64 {
				t.Errorf("%v.%s is a %v", record, field.Name, field.Type.Kind())
			}
		}
	}
}
