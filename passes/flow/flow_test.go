package flow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
)

// probe returns the index of a package, and the last call in its function probe.
func probe(t *testing.T, source string) (*flow.Index, *ssa.CallCommon) {
	if !strings.HasPrefix(source, "package") {
		source = "package p\n" + source
	}
	_, index := passtest.Run[flow.Views[*flow.Index]](t, flow.Analyzer, source+"\nfunc a() {}; func b() {}; func sink[T any](T) {}")
	for _, fn := range index.Without().Program.Funcs {
		if fn.Name() == "probe" {
			calls := slices.Collect(ssaindex.Instructions[*ssa.Call](fn))
			return index.Without(), calls[len(calls)-1].Common()
		}
	}
	t.Fatal("no probe")
	return nil, nil
}

func list(words []string, open bool) string {
	slices.Sort(words)
	if open {
		words = append(words, "...")
	}
	return strings.Join(slices.Compact(words), " ")
}

const methods = `type i interface{ m() }; type t struct{}; type u struct{}; func (*t) m() {}; func (u) m() {};`

func chain(n int) string {
	source := "func f0(f func()) func() { return f };"
	for i := range n {
		source += fmt.Sprintf("func f%d(f func()) func() { return f%d(f) };", i+1, i)
	}
	return source + fmt.Sprintf("func probe() { f%d(a)() }", n)
}

func TestCallees(t *testing.T) {
	for name, test := range map[string]struct{ source, want string }{
		"static":            {`func probe() { a() }`, "a"},
		"variable":          {`import "time"; var now = time.Now; func probe() { now() }`, "time.Now"},
		"exported variable": {`var Hook = a; func probe() { Hook() }`, "a ..."},
		"in main":           {`package main; var Hook = a; func probe() { Hook() }`, "a"},
		"address taken":     {`var f = a; func Ref() *func() { return &f }; func probe() { f() }`, "a ..."},
		"field":             {`type s struct{ f func() }; var x, y = s{a}, &s{f: b}; func probe(v s) { v.f() }`, "a b"},
		"option":            {`type s struct{ f func() }; var x = s{a}; func With(f func()) { x.f = f }; func probe() { x.f() }`, "a ..."},
		"converted struct":  {`type s struct{ f func() }; type r struct{ f func() }; var x = s{a}; func probe() { s(r{b}).f() }`, "a ..."},
		"captured":          {`func probe() { f := a; func() { f = b }(); f() }`, "a b"},
		"dead":              {`const debug = false; var f = a; func probe() { if debug { f = b }; f() }`, "a"},
		"parameter":         {`func probe(f func()) { f() }; func g() { probe(a); h := probe; h(b) }`, "a b"},
		"escaping callee":   {`func probe(f func()) { f() }; func G() any { probe(a); return probe }`, "a ..."},
		"never called":      {`func probe(f func()) { f() }`, "..."},
		"results":           {`func g() (int, func()) { return 0, b }; var h = g; func probe() { _, f := h(); f() }`, "b"},
		"library result":    {`import "sync"; func probe() { sync.OnceFunc(a)() }`, "..."},
		"deep":              {chain(40), "a"},
		"too many":          {chain(5100), "..."},
		"calls itself":      {`type f func() f; var g f; func h() f { return h }; func probe() { g = h; g = g(); g() }`, "h ..."},
		"map":               {`var m = map[int]func(){1: a}; func add(f func()) { m[2] = f }; func probe() { add(b); if f, ok := m[1]; ok { f() } }`, "a b"},
		"other map":         {`var m, n = map[int]func(){1: a}, map[int]func(){1: b}; func probe() { for _, f := range m { f() } }`, "a"},
		"escaping map":      {`var m = map[int]func(){1: a}; func All() map[int]func() { return m }; func probe() { m[1]() }`, "a ..."},
		"slice":             {`var s = []func(){a}; func probe() { s = append(s, b); for _, f := range s { f() } }`, "a b"},
		"array":             {`var s = [...]func(){a, b}; func probe(i int) { s[i]() }`, "a b"},
		"table":             {`var s = []struct{ run func() }{{a}, {b}}; func probe() { for _, c := range s { c.run() } }`, "a b"},
		"channel":           {`var c = make(chan func()); func probe(d chan int) { c <- a; select { case <-d: case f := <-c: f() } }`, "a"},
		"interface":         {methods + `var v i = new(t); func probe() { v.m() }`, "(*t).m"},
		"value receiver":    {methods + `func probe() { i(u{}).m() }`, "(u).m+wrapper"},
		"open interface":    {methods + `var V i; func probe() { V.m() }`, "(*t).m (u).m+wrapper ..."},
		"embedded":          {methods + `func probe() { i(struct{ i }{}).m() }`, "..."},
		"method value":      {methods + `var f = new(t).m; func probe() { f() }`, "(*t).m+wrapper"},
		"type parameter":    {methods + `func probe[T i](v T) { v.m() }; func g[U i](v U) { probe(v) }; var _ = g[*t]`, "(*t).m"},
		"generic method":    {methods + `type g[T i] struct{ v T }; func (x g[U]) probe() { x.v.m() }; var _ g[*t]`, "(*t).m"},
		"exported generic":  {methods + `type G[T i] struct{ v T }; func (x G[U]) probe() { x.v.m() }; var _ G[*t]`, "(*t).m ..."},
		"invoked":           {`type t int; func (t) probe(f func()) { f() }; func g() { interface{ probe(func()) }(t(0)).probe(b) }`, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			x, call := probe(t, test.source)
			targets, open := x.Callees(call)
			var names []string
			for _, target := range targets {
				name := strings.NewReplacer("example.com/p.", "", "example.com/main.", "").Replace(target.Func.FullName())
				if target.Wrapped {
					name += "+wrapper"
				}
				names = append(names, name)
			}
			if got := list(names, open); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOrigins(t *testing.T) {
	table := "var s = []struct{ n int }{" + strings.Repeat("{2},", 100) + "};"
	for name, test := range map[string]struct{ source, want string }{
		"constants":     {`func probe(n int) { sink(n) }; func g() { probe(1); probe(2) }`, "1:int 2:int"},
		"always set":    {`type s struct{ n int }; func g(b bool) *s { return &s{n: 1} }; func probe(v *s) { sink(v.n) }`, "1:int"},
		"left out":      {`type s struct{ n int }; var v, w = &s{n: 1}, new(s); func probe() { sink(v.n) }`, "1:int zero"},
		"set sometimes": {`type s struct{ n int }; func probe(b bool) { v := new(s); if b { v.n = 1 }; sink(v.n) }`, "1:int zero"},
		"nested":        {`type s struct{ n int }; func probe() { v := &struct{ in [2]s }{}; sink(v.in[0].n) }`, "zero"},
		"global":        {`var n int; func probe() { n = 1; sink(n) }`, "1:int zero"},
		"decoded":       {`package main; type s struct{ N int }; func probe() { v := &s{1}; sink(v.N) }`, "1:int ..."},
		"table":         {table + `func probe() { s[0].n = 1; sink(s[1].n) }`, "1:int ..."},
	} {
		t.Run(name, func(t *testing.T) {
			x, call := probe(t, test.source)
			origins := x.Origins(call.Args[0])
			var names []string
			for _, v := range origins.Values {
				names = append(names, v.Name())
			}
			if x.MayBeZero(origins) {
				names = append(names, "zero")
			}
			if got := list(names, origins.Open); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestUses(t *testing.T) {
	const source = `type s struct{ %s chan int }
		func made() chan int { return make(chan int) }
		func stop(c chan int) { close(c) }
		func probe(v *s) { c := made(); v.%[1]s = c; go func() { stop(v.%[1]s) }(); sink(c) }`
	for field, want := range map[string]bool{"done": false, "Done": true} {
		x, call := probe(t, fmt.Sprintf(source, field))
		uses, escapes := x.Uses(x.Origins(call.Args[0]).Values[0])
		closed := slices.ContainsFunc(uses, func(use flow.Use) bool {
			call, ok := use.Instr.(*ssa.Call)
			return ok && ssaindex.Builtin(&call.Call) == "close"
		})
		if !closed || escapes != want {
			t.Errorf("%s: closed %v, escapes %v; want true, %v", field, closed, escapes, want)
		}
	}
}
