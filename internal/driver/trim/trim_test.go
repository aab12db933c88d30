package trim_test

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"strings"
	"testing"

	"gmplint.example/gmplint/internal/driver/trim"
)

func TestPackage(t *testing.T) {
	for _, test := range []struct{ name, source, want string }{
		{
			"unreachable declarations",
			`import (_ "a"; "b"; "c/v2"; . "d"); func F() int { return f() }; func f() int { return cee.N }; func g() { b.G() }; func init() { g() }; var _ = g`,
			`import ( "c/v2" . "d" ) func F() int { return f() } func f() int { return cee.N }`,
		},
		{
			"a type keeps its method set, but only the bodies that are called",
			`type T struct{ t }; type t int; type u int; func (x t) M() { x.m() }; func (t) m() {}; func (t) n() { g() }; func (u) M() {}; func g() {}`,
			`type T struct{ t } type t int func (x t) M() { x.m() } func (t) m() {} func (t) n() { BadStmt }`,
		},
		{
			"methods declared through an alias",
			`type T int; type a = T; func (*a) M() {}`,
			`type T int type a = T func (*a) M() {}`,
		},
		{
			"constants keep their group",
			`const (a = iota; B); const (c = 1); var (d int; E int)`,
			`const ( a = iota B ) var ( E int )`,
		},
		{
			"tables",
			`var A = [...]int{a, 2}; var B = [...]int{5: 1}; var C = S{m: map[int]int{1: a}}; var D = []func(){func() {}}; const a = 1`,
			`var A = [2]int{} var B = [...]int{5: 1} var C = S{m: map[int]int{}} var D = []func(){func() {}}`,
		},
	} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "", "package p; "+test.source, 0)
		if err != nil {
			t.Fatal(err)
		}
		trim.Package([]*ast.File{file}, map[string]string{"a": "a", "b": "b", "c/v2": "cee", "d": "d"})
		var text strings.Builder
		if err := printer.Fprint(&text, fset, file); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(strings.ReplaceAll(text.String(), "BadDecl", ""))[2:], " "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}
