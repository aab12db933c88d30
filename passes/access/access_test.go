package access_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
)

// changes returns what the calls in function f may write.
func changes(t *testing.T, sources ...string) string {
	pass, r := passtest.Run[*access.Result](t, access.Analyzer, sources...)
	var found []string
	for call := range ssaindex.Instructions[ssa.CallInstruction](ssaindex.Of(pass).Program().Pkg.Func("f")) {
		for _, change := range r.Changes(call) {
			text := fmt.Sprint(change.Place, " ", change.Mode)
			if len(change.Locks) > 0 {
				text += " locked"
			}
			found = append(found, text)
		}
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), "; ")
}

const library = `package lib

import "sync"

type T struct {
	mu sync.Mutex
	n  int
}

func (t *T) Set() { t.mu.Lock(); t.n = 1; t.mu.Unlock() }
func (t *T) Get() int { return t.n }
`

func TestChanges(t *testing.T) {
	for _, test := range []struct{ name, source, want string }{
		{"field", `type T struct{ a, b int }; func set(t *T) { t.b = t.a }; func f(t *T) { set(t) }`, "t.1 write"},
		{"copy", `type T struct{ a int }; func set(t T) { t.a = 1 }; func f(t T) { set(t) }`, ""},
		{"window", `func set(b []byte) { b[0] = 1 }; func f(b []byte) { set(b[4:]) }`, "b[4..5] write+contents"},
		{"contract", `import "io"; func f(r io.Reader, b []byte) { r.Read(b) }`, "b write+contents+library"},
		{"name", `func f(d interface{ Decode([]byte) }, b []byte) { d.Decode(b) }`, "b opaque+unseen+contents; d opaque+unseen"},
		{"fact", `import "example.com/lib"; func f(t *lib.T) { t.Get(); t.Set() }`, "t.1 write locked"},
		{"lazy", `func set(p *int) { if *p == 0 { *p = 1 } }; func f(p *int) { set(p) }`, "p write+lazy"},
		{"goroutine", `func set(p *int) { go func() { *p = 1 }() }; func f(p *int) { set(p) }`, "p write+async"},
		{"sent", `func post(c chan []byte, b []byte) { c <- b }; func f(c chan []byte, b []byte) { post(c, b) }`, "b opaque+contents+sent"},
		{"replied", `func post(c chan []byte, b []byte) { c <- b; <-c }; func f(c chan []byte, b []byte) { post(c, b) }`, ""},
		{"global", `var n int; func a() { b() }; func b() { c() }; func c() { n++ }; func f() { a() }`, "n write"},
		{"wrapped lock", `import "sync"; var mu sync.Mutex; func take() { mu.Lock() }; func set(p *int) { take(); *p = 1; mu.Unlock() }; func f(p *int) { set(p) }`, "p write locked"},
		{"lock by name", `type D int; func (D) Lock() {}; func set(p *int) { D(0).Lock(); *p = 1 }; func f(p *int) { set(p) }`, "p write"},
		{"recursion", `func walk(p *int) { *p--; if *p > 0 { walk(p) } }; func f(p *int) { walk(p) }`, "? unseen; p unseen; p write"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := changes(t, library, "package p; "+test.source); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOverflowLeavesAGap(t *testing.T) {
	var fields, stores strings.Builder
	for i := range 400 {
		fmt.Fprintf(&fields, "f%d int; ", i)
		fmt.Fprintf(&stores, "t.f%d = 1; ", i)
	}
	got := changes(t, fmt.Sprintf("package lib; type T struct{ %s }; func Set(t *T) { %s }", &fields, &stores),
		`package p; import "example.com/lib"; func f(t *lib.T) { lib.Set(t) }`)
	if !strings.Contains(got, "t.59 write") || !strings.Contains(got, "t unseen") || strings.Contains(got, "t.399") {
		t.Errorf("got %s; want the first fields, and a gap for the last", got)
	}
}
