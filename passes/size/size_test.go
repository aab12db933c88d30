package size_test

import (
	"fmt"
	"go/token"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/ssaindex"
)

const preamble = `package p
import ("bufio"; "bytes"; "io"; "os"; "runtime"; "strconv"; "strings")
var _, _, _, _, _, _, _ = bufio.NewReader, bytes.Cut, io.Copy, os.Open, runtime.GC, strconv.Atoi, strings.Cut
const debug = false
func use[T any](T) {}
func tick() {}
type s struct{ own, Shared []byte; Body io.Reader }
`

// ask traces the argument of use, or the loop around tick. Sizes up to 100 are small.
func ask(t *testing.T, body, rest string) string {
	pass, _ := passtest.Run[flow.Views[*flow.Index]](t, flow.Analyzer, preamble+rest+"\nfunc F(p []byte, n int, r io.Reader, v *s) {\n"+body+"\n}")
	program := flow.Of(pass, token.NoPos).Program
	for _, fn := range program.Funcs {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			var got size.Iterations
			tracer := size.New(pass, call.Pos(), 100)
			switch callee := ssaindex.Callee(&call.Call); {
			case callee != nil && callee.Name() == "use":
				got.Size = tracer.Of(call.Call.Args[0], call)
			case callee != nil && callee.Name() == "tick":
				got = tracer.Iterations(program.Innermost(call.Block()))
			default:
				continue
			}
			switch {
			case got.Endless:
				return "endless"
			case got.Exact:
				return fmt.Sprint(got.Max)
			case got.Kind == size.Small:
				return fmt.Sprint("<=", got.Max)
			}
			return map[size.Kind]string{size.PerProcessor: "processors", size.Unknown: "unknown", size.Open: "open", size.Large: "large"}[got.Kind]
		}
	}
	return "nothing to ask"
}

// helpers returns f0 to fn, of which each calls the one before as often as given.
func helpers(n int, calls string) string {
	source := "func f0(p []byte) []byte { return p }\n"
	for i := range n {
		source += fmt.Sprintf("func f%d(p []byte) []byte { return %s }\n", i+1, strings.ReplaceAll(calls, "f", fmt.Sprint("f", i)))
	}
	return source
}

func TestSizes(t *testing.T) {
	for _, test := range []struct{ want, body, rest string }{
		{"large", `use(p)`, ""},
		{"8", `use(p[:8])`, ""},
		{"<=8", `use(p[:min(len(p), 8)])`, ""},
		{"large", `use(p[:max(len(p), 8)])`, ""},
		{"<=64", `use(p[:len(p)%64])`, ""},
		{"large", `use(p[:len(p)&^63])`, ""},
		{"large", `use(p[:n])`, ""},
		{"8", `use(p[n : n+8])`, ""},
		{"unknown", `use(p[n:])`, ""},
		{"5000", `use(make([]byte, 5*1000))`, ""},
		{"processors", `use(2 * runtime.NumCPU())`, ""},

		// Guards.
		{"<=8", `if len(p) <= 8 { use(p) }`, ""},
		{"large", `if len(p) > 8 { use(p) }`, ""},
		{"unknown", `if fits(p) { use(p) }`, `func fits(q []byte) bool { if len(q) > 8 { return false }; return true }`},
		{"unknown", `if fits(p) { use(p) }`, `func fits(q []byte) bool { return len(q) <= 8 }`},
		{"unknown", `if vet(p) != nil { return }; use(p)`, `func vet(q []byte) error { return below(len(q)) }; func below(n int) error { if n > 8 { return io.EOF }; return nil }`},
		{"unknown", `if !fits(len(p)) { return }; use(p)`, `var fits func(int) bool`},
		{"large", `if some(p) { use(p) }`, `func some(q []byte) bool { if len(q) == 0 { return false }; return true }`},
		{"large", `if bytes.HasPrefix(p, nil) { use(p) }`, ""},
		{"large", `if fits(p) { tock() }; use(p)`, `var fits func([]byte) bool; func tock() {}`},
		{"<=8", `for len(p) > 8 { p = p[8:] }; use(p)`, ""},
		{"large", `if len(p) > 8 { p = p[8:] }; use(p)`, ""},
		{"<=20", `if n > 20 { n = 20 }; use(n)`, ""},
		{"large", `for i := 0; i < len(p); i++ {}; for range p {}; for range len(p) {}; use(p)`, ""},

		// Calls, variables and fields.
		{"8", `g(p[:8]); if debug { g(p) }`, `func g(q []byte) { use(q) }`},
		{"large", `g(p[:8]); h(p)`, `var h = g; func g(q []byte) { use(q) }`},
		{"open", `g(p[:8]); _ = any(g)`, `func g(q []byte) { use(q) }`},
		{"unknown", `for q := range pieces { use(q) }`, `var pieces func(func([]byte) bool)`},
		{"8", `_ = f0(p); use(f0(p[:8]))`, helpers(0, "")},
		{"large", `use(f30(p))`, helpers(30, "f(p)")},
		{"unknown", `use(f30(p[:8]))`, helpers(30, "f(f(p))")},
		{"unknown", `use(g(8))`, `func g(n int) int { if n > 1 { return g(n-1) }; return 1 }`},
		{"8", `v.own = p[:8]; use(v.own)`, ""},
		{"open", `v.Shared = p[:8]; use(v.Shared)`, ""},
		{"open", `use(bytes.ToUpper(p))`, ""},
		{"unknown", `use(table)`, "var table = []int{" + strings.Repeat("1,", 80) + "}"},

		// Lists and maps that grow.
		{"open", `v.own = append(v.own, 1); use(v.own)`, ""},
		{"12", `var q []int; for range 3 { for range 4 { q = append(q, 1) } }; use(q)`, ""},
		{"open", `var q []byte; for _, b := range p { q = append(q, b) }; use(q)`, ""},
		{"unknown", `var q []byte; for _, b := range p { if q = append(q, b); len(q) == 8 { q = nil } }; use(q)`, ""},
		{"<=2", `use(map[int]int{1: 1, 2: 2})`, ""},
		{"open", `m := map[byte]int{}; for _, b := range p { m[b]++ }; use(m)`, ""},

		// The library.
		{"large", `q, _ := os.ReadFile(""); use(q)`, ""},
		{"large", `q, _ := io.ReadAll(bufio.NewReader(r)); use(q)`, ""},
		{"<=50", `q, _ := io.ReadAll(io.LimitReader(r, 50)); use(q)`, ""},
		{"6", `q, _ := io.ReadAll(strings.NewReader("little")); use(q)`, ""},
		{"<=50", `v.Body = io.LimitReader(v.Body, 50); q, _ := io.ReadAll(v.Body); use(q)`, ""},
		{"large", `var b bytes.Buffer; io.Copy(&b, r); use(b.Bytes())`, ""},
		{"unknown", `var b bytes.Buffer; b.WriteString("magic"); use(b.Bytes())`, ""},
		{"large", `i, _ := strconv.Atoi(""); use(make([]byte, i))`, ""},
		{"<=4", `use(strings.Split("a,b", ","))`, ""},

		// Loops.
		{"large", `for range p { tick() }`, ""},
		{"large", `for range string(p) { tick() }`, ""},
		{"250", `for range 250 { tick() }`, ""},
		{"250", `for i := 1; i <= 250; i++ { tick() }`, ""},
		{"125", `for i := 0; i < 250; i += 2 { tick() }`, ""},
		{"250", `for i := 250; i > 0; i-- { tick() }`, ""},
		{"250", `for i := 0; i != 250; i++ { go func() { _ = i }(); tick() }`, ""},
		{"large", `for len(p) != 0 { tick(); p = p[8:] }`, ""},
		{"16", `for i := range p { if i == 16 { break }; tick() }`, ""},
		{"large", `for _, b := range p { if b > 127 { break }; tick() }`, ""},
		{"unknown", `for i := 1; i < n; i *= 2 { tick() }`, ""},
		{"unknown", `for i := 0; i < len(p); i += n { tick() }`, ""},
		{"large", `for lines := bufio.NewScanner(r); lines.Scan(); { tick() }`, ""},
		{"open", `for range bytes.Lines(p) { tick() }`, ""},
		{"endless", `for range make(chan int) { tick() }`, ""},
	} {
		if got := ask(t, test.body, test.rest); got != test.want {
			t.Errorf("%s: got %s, want %s", test.body, got, test.want)
		}
	}
}
