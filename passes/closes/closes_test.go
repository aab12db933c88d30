package closes_test

import (
	"testing"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
)

const preamble = `package p
import ("context"; "net"; "time")
var _, _, _ = context.TODO, net.Dial, time.Sleep
func wait[T any](on T, exits ...chan int) {}
type s struct{ data, quit chan int; l net.Listener }
`

// strands asks about the call of wait, which stands for a loop. A second operand is its way out.
func strands(t *testing.T, source string) string {
	_, index := passtest.Run[flow.Views[*closes.Index]](t, closes.Analyzer, preamble+source)
	for _, fn := range index.Without().Flow.Program.Funcs {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if callee := ssaindex.Callee(&call.Call); callee == nil || callee.Name() != "wait" {
				continue
			}
			w := closes.Waiter{At: call, On: call.Call.Args[0]}
			for store := range ssaindex.Instructions[*ssa.Store](fn) {
				if element, ok := store.Addr.(*ssa.IndexAddr); ok && ssaindex.IsVarargs(element.X) {
					w.Ends, w.Exits = true, append(w.Exits, store.Val)
				}
			}
			if got, _ := index.Without().Strands(w); !got.IsUnknown() {
				return got.String()
			}
			return "unknown"
		}
	}
	return "nothing to ask"
}

func TestStrands(t *testing.T) {
	const alone, withExit = `func (v *s) Run() { wait(v.data) }; `, `func (v *s) Run() { wait(v.data, v.quit) }; `
	for _, test := range []struct{ want, source string }{
		{"no", alone},
		{"yes", alone + `func (v *s) Stop() { close(v.data) }`},
		{"no", alone + `func (v *s) Stop() { close(v.data); v.data = make(chan int) }`},
		{"no", alone + `func (v *s) Stop() { old := v.data; v.data = nil; close(old) }`},
		{"no", alone + `func (v *s) Serve() { defer close(v.data); v.Run() }`},
		{"no", alone + `func (v *s) Serve() { v.Run(); func() { close(v.data) }() }`},
		{"yes", alone + `func (v *s) Serve() { defer close(v.data); go v.Run() }`},
		{"no", `func f() { a := &s{data: make(chan int)}; wait(a.data) }; func g() { b := &s{data: make(chan int)}; close(b.data) }`},

		{"yes", withExit + `func (v *s) Stop() { close(v.data) }`},
		{"yes", withExit + `func (v *s) Stop() { close(v.data); time.Sleep(1); close(v.quit) }`},
		{"unknown", withExit + `func (v *s) Stop() { close(v.data); v.tell() }; func (v *s) tell() { close(v.quit) }`},
		{"unknown", withExit + `func (v *s) Stop() { close(v.quit); v.free() }; func (v *s) free() { close(v.data) }`},
		{"unknown", withExit + `func (v *s) Stop(all bool) { if all { close(v.data) } }`},
		{"unknown", withExit + `func (v *s) Feed(ctx context.Context) { defer close(v.data); <-ctx.Done() }`},
		{"yes", withExit + `var off = make(chan bool); func (v *s) Feed() { defer close(v.data); <-off }; func Off() { close(off) }`},

		{"no", `func f() { wait(context.Background()) }`},
		{"yes", `func F(ctx context.Context) { wait(context.WithValue(ctx, 1, 2)) }`},
		{"no", `func f() { ctx, cancel := context.WithCancel(context.TODO()); defer cancel(); wait(ctx) }`},
		{"yes", `func f() { ctx, cancel := context.WithCancel(context.TODO()); defer cancel(); go func() { wait(ctx) }() }`},

		{"no", `func (v *s) Run() { wait(v.l) }`},
		{"yes", `func (v *s) Run() { wait(v.l) }; func (v *s) Stop() { v.l.Close() }`},
	} {
		if got := strands(t, test.source); got != test.want {
			t.Errorf("got %s, want %s:\n%s", got, test.want, test.source)
		}
	}
}
