package bodies_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/bodies"
)

func TestMayLackStackCheck(t *testing.T) {
	calls := strings.Repeat("x.write(a, b);", 6)
	sums := func(n int) string { return strings.Repeat("a += b * 3;", n) }
	for _, test := range []struct {
		name, doc, body string
		want            bool
	}{
		{"wrapper", "", "x.write(a, b)", true},
		{"many calls", "", calls, false},
		{"nosplit", "//go:nosplit", calls, true},
		{"calls that a constant may remove", "", "if race.Enabled && a > 0 {" + calls + "}", true},
		{"calls that a variable guards", "", "if a > 0 {" + calls + "}", false},
		{"defer", "", "defer x.close()", false},
		{"leaf over the budget", "", sums(30), true},
		{"leaf with conversions and intrinsics", "", strings.Repeat("a = word(bits.RotateLeft64(uint64(b), 7));", 20), true},
		{"over the budget with a send", "", sums(30) + "x <- a", false},
		{"very long leaf", "", sums(200), false},
	} {
		source := "package p\n" + test.doc + "\nfunc f(x T, a, b int) {" + test.body + "}"
		file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if got := bodies.MayLackStackCheck(file.Decls[0].(*ast.FuncDecl)); got != test.want {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestIdleTests(t *testing.T) {
	for _, test := range []struct {
		name, version, decl string
		idle                bool
	}{
		{"plain calls", "go1.22", "func TestA(t *T) { t.Parallel(); check(t) }", true},
		{"counted loops", "go1.22", "func (s suite) TestA() { for i := 0; i < n; i++ { for range x {} } }", true},
		{"table", "go1.22", "func TestA(t *T) { for _, c := range cases { t.Run(c.name, func(t *T) { c.run() }) } }", true},
		{"specs", "go1.22", `var _ = Describe("a", func() { It("b", func() {}) })`, true},
		{"table with one variable", "go1.21", "func TestA(t *T) { for _, c := range cases { t.Run(c.name, func(t *T) { c.run() }) } }", false},
		{"helper", "go1.22", "func check(t *T) {}", false},
		{"go statement", "go1.22", "func TestA(t *T) { go f() }", false},
		{"group", "go1.22", "func TestA(t *T) { wg.Go(f) }", false},
		{"runner", "go1.22", "func TestA(t *T) { var g run.Group; g.Add(f, h) }", false},
		{"wait", "go1.22", "func TestA(t *T) { for !done() {} }", false},
		{"goto", "go1.22", "func TestA(t *T) { again: goto again }", false},
		{"parallel subtest", "go1.22", `func TestA(t *T) { t.Run("", func(t *T) { t.Parallel() }) }`, false},
		{"lent variable", "go1.22", "func TestA(t *T) { for range 3 { n++; submit(func() { use(n) }) } }", false},
		{"directive", "go1.22", "func TestA(t *T) {\n//lint:ignore tightloop why\nfor range 3 {} }", false},
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\nimport \"github.com/oklog/run\"\n"+test.decl, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(bodies.IdleTests(file, test.version)) > 0; got != test.idle {
			t.Errorf("%s: idle is %v, want %v", test.name, got, test.idle)
		}
	}
}
