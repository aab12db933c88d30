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
