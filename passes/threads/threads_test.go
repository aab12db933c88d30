package threads_test

import (
	"fmt"
	"go/types"
	"testing"

	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/threads"
)

const library = `package lib
import "os"
func Load() { os.ReadFile("") }
func TakeName(s string) string { return s }
func Enter(slots chan int) { slots <- 1 }`

const preamble = `package p
import ("os"; "sync"; "example.com/lib")
var _, _ = os.Open, lib.Load
var mu sync.RWMutex
type door struct{ shut int }
func (d *door) Lock() { d.shut = 1 }
`

func TestHolds(t *testing.T) {
	chain := `func f0() { os.Stat("") }`
	for i := range 30 {
		chain += fmt.Sprintf("; func f%d() { f%d() }", i+1, i)
	}
	for _, test := range []struct{ want, body, rest string }{
		{"nothing", `println()`, ""},
		{"os.Stat", `os.Stat("")`, ""},
		{"os.ReadFile", `lib.Load()`, ""},
		{"os.Stat", `f30()`, chain},
		{"os.Stat", `a()`, `func a() { b() }; func b() { os.Stat(""); a() }`},
		{"os.Stat", `stat("")`, `var stat = os.Stat`},
		{"open", `Hook()`, `var Hook func()`},
		{"open", `rarely()`, `func rarely() { if len(os.Args) > 9 { os.Stat("") } }`},

		// What lets only a few through is told by its body, not by its name.
		{"gated", `mu.Lock(); os.Stat("")`, ""},
		{"gated", `lib.Enter(nil); os.Stat("")`, ""},
		{"gated", `l.Acquire(); os.Stat("")`, `var l interface{ Acquire() }`},
		{"os.Stat", `mu.Lock(); mu.Unlock(); os.Stat("")`, ""},
		{"os.Stat", `mu.RLock(); os.Stat("")`, ""},
		{"os.Stat", `new(door).Lock(); os.Stat("")`, ""},
		{"os.Stat", `os.Stat(lib.TakeName(takeName("")))`, `func takeName(s string) string { return s }`},
	} {
		pass, r := passtest.Run[*threads.Result](t, threads.Analyzer, library, preamble+test.rest+"\nfunc F() { "+test.body+" }")
		got := "nothing"
		switch holds, open := r.Holds(ssaindex.Of(pass).Program().Func(pass.Pkg.Scope().Lookup("F").(*types.Func))); {
		case len(holds) > 0 && holds[0].Gate != nil:
			got = "gated"
		case len(holds) > 0:
			got = holds[0].Name
		case open:
			got = "open"
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.body, got, test.want)
		}
	}
}
