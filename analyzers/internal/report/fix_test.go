package report

import (
	"go/ast"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// fixEach gives each N of text a fix of its own, and applies them all.
func fixEach[N ast.Node](t *testing.T, text string, edit func(*Fix, N)) string {
	t.Helper()
	pass := load(t, text)
	r := New(pass)
	var edits []udiff.Edit
	for _, node := range nodes[N](pass) {
		fix := r.Fix("change it")
		if edit(fix, node); fix.Done() == nil {
			continue
		}
		for _, e := range fix.Done().Edits {
			if edit := (udiff.Edit{Start: e.At.Offset, End: e.At.EndOffset, New: e.NewText}); !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	fixed, err := udiff.Apply(text, edits)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return fixed
}

func callRuntime(fix *Fix, loop *ast.ForStmt) {
	fix.Append(loop.Body, fix.Qualified(loop.Body.Rbrace, "runtime", "F")+"()")
}

// inBothEndings checks that change turns before into after, with LF and with CRLF.
func inBothEndings(t *testing.T, before, after string, change func(string) string) {
	t.Helper()
	for _, newline := range []string{"\n", "\r\n"} {
		if got, want := change(strings.ReplaceAll(before, "\n", newline)), strings.ReplaceAll(after, "\n", newline); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestQualified(t *testing.T) {
	for name, test := range map[string]struct{ head, params, wantHead, wantCall string }{
		"no imports":   {"", "", "\nimport \"runtime\"\n", "runtime.F"},
		"imported":     {"import \"runtime\"\nvar _ = runtime.F\n", "", "", "runtime.F"},
		"alias":        {"import rt \"runtime\"\nvar _ = rt.F\n", "", "", "rt.F"},
		"dot":          {"import . \"runtime\"\nvar _ = F\n", "", "", "F"},
		"blank":        {"import _ \"runtime\"\n", "", "import (\n\t_ \"runtime\"\n\t\"runtime\"\n)\n", "runtime.F"},
		"lone before":  {"import _ \"fmt\" // why\n", "", "import (\n\t_ \"fmt\" // why\n\t\"runtime\"\n)\n", "runtime.F"},
		"lone after":   {"import _ \"sync\"\n", "", "import (\n\t\"runtime\"\n\t_ \"sync\"\n)\n", "runtime.F"},
		"group":        {"import (\n\t_ \"fmt\"\n\t// why\n\t_ \"sync\"\n)\n", "", "import (\n\t_ \"fmt\"\n\t\"runtime\"\n\t// why\n\t_ \"sync\"\n)\n", "runtime.F"},
		"others only":  {"import (\n\t_ \"a.example/a\"\n)\n", "", "import (\n\t\"runtime\"\n\n\t_ \"a.example/a\"\n)\n", "runtime.F"},
		"shadowed":     {"import \"runtime\"\nvar _ = runtime.F\n", "runtime int", "import (\n\t\"runtime\"\n\tgoruntime \"runtime\"\n)\nvar _ = runtime.F\n", "goruntime.F"},
		"namesake":     {"import \"k.example/runtime\"\nvar _ = runtime.F\n", "", "import (\n\tgoruntime \"runtime\"\n\n\t\"k.example/runtime\"\n)\nvar _ = runtime.F\n", "goruntime.F"},
		"both in use":  {"var runtime int\n", "goruntime int", "\nimport goruntime2 \"runtime\"\nvar runtime int\n", "goruntime2.F"},
		"dot shadowed": {"import . \"runtime\"\nvar _ = F\n", "F int", "import (\n\t. \"runtime\"\n\t\"runtime\"\n)\nvar _ = F\n", "runtime.F"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.wantHead == "" {
				test.wantHead = test.head
			}
			before := "package p\n" + test.head + "func f(" + test.params + ") {\n\tfor {\n\t}\n}\n"
			after := "package p\n" + test.wantHead + "func f(" + test.params + ") {\n\tfor {\n\t\t" + test.wantCall + "()\n\t}\n}\n"
			inBothEndings(t, before, after, func(text string) string { return fixEach(t, text, callRuntime) })
		})
	}
}

func TestStatementEdits(t *testing.T) {
	before := func(f *Fix, s *ast.GoStmt) { f.InsertBefore(s, "a()\nb()") }
	after := func(f *Fix, s *ast.GoStmt) { f.InsertAfter(s, "a()") }
	for name, test := range map[string]struct {
		edit       func(*Fix, *ast.GoStmt)
		body, want string
	}{
		"before":           {before, "\tgo f()\n", "\ta()\n\tb()\n\tgo f()\n"},
		"above a comment":  {before, "\t// why\n\tgo f()\n", "\ta()\n\tb()\n\t// why\n\tgo f()\n"},
		"under a trailer":  {before, "\tf() // why\n\tgo f()\n", "\tf() // why\n\ta()\n\tb()\n\tgo f()\n"},
		"spaces":           {before, "    go f()\n", "    a()\n    b()\n    go f()\n"},
		"line directive":   {after, "//line x.y:90\n\tgo f()\n", "//line x.y:90\n\tgo f()\n\ta()\n"},
		"after a trailer":  {after, "\tgo f() // why\n", "\tgo f() // why\n\ta()\n"},
		"after, one line":  {after, "\tfunc() { go f() }()\n", "\tfunc() { go f(); a() }()\n"},
		"under a label":    {before, "L:\n\tgo f()\n\tgoto L\n", "L:\n\tgo f()\n\tgoto L\n"},
		"delete":           {func(f *Fix, s *ast.GoStmt) { f.Delete(s) }, "\tgo f()\n\tf()\n", "\tf()\n"},
		"delete, comment":  {func(f *Fix, s *ast.GoStmt) { f.Delete(s) }, "\tgo f() // why\n", "\t// why\n"},
		"delete, one line": {func(f *Fix, s *ast.GoStmt) { f.Delete(s) }, "\tgo f(); f()\n", "\tf()\n"},
		"wrap":             {func(f *Fix, s *ast.GoStmt) { f.Wrap(s.Call, "func() { ", " }()") }, "\tgo /* a */ f( /* b */ )\n", "\tgo /* a */ func() { f( /* b */ ) }()\n"},
		"comment inside":   {func(f *Fix, s *ast.GoStmt) { f.Delete(s) }, "\tgo f( /* why */ )\n", "\tgo f( /* why */ )\n"},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(body string) string { return "package p\nfunc f() {\n" + body + "}\n" }
			inBothEndings(t, file(test.body), file(test.want), func(text string) string { return fixEach(t, text, test.edit) })
		})
	}
}

func TestNoFixInCgoCopy(t *testing.T) {
	text := "// Code generated by cmd/cgo; DO NOT EDIT.\n\n//line /user/p.go:1:1\npackage p\nfunc f() { for {} }\n"
	if got := fixEach(t, text, callRuntime); got != text {
		t.Errorf("the copy was edited:\n%s", got)
	}
}

// However a file is laid out, its fixes combine, and each call reaches its package.
func TestFixesCombine(t *testing.T) {
	heads := []string{"\n", "; ", " // c\n", "\nimport _ \"fmt\"\n", "\nimport _ \"unicode\"\n", "\nimport ()\n", "\nimport (_ \"fmt\")\n",
		"\nimport (\n\t_ \"fmt\"\n)\n", "\nimport _ \"fmt\"; ", "\nimport \"sync\"\nvar _ = sync.F\n", "\nimport `runtime`\nvar _ = runtime.F\n"}
	bodies := []string{"{}", "{ /* c */ }", "{ x++ }", "{ x++; }", "{\n}", "{ // c\n}", "{\n\tx++ // c\n}", "{ x++ /* c\n */ }", "{\n\t/* c\n */ x++\n}", "{ for {} }", "{ L: for { break L } }"}
	params := []string{"x int", "x, runtime int", "x, sync, gosync int"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 1000 {
		text := pick("", "\uFEFF") + "package p" + pick(heads...)
		for range 1 + random.IntN(3) {
			text += "func _(" + pick(params...) + ") { for x > 0 " + pick(bodies...) + " }\n"
		}
		text = strings.ReplaceAll(text, "\n", pick("\n", "\r\n"))
		var want, got []string
		fixed := fixEach(t, text, func(fix *Fix, loop *ast.ForStmt) {
			want = append(want, pick("runtime", "sync"))
			add := []func(*ast.BlockStmt, string){fix.Append, fix.Prepend}[random.IntN(2)]
			add(loop.Body, fix.Qualified(loop.Body.Lbrace, want[len(want)-1], "F")+"()")
		})
		pass := load(t, fixed)
		for _, call := range nodes[*ast.CallExpr](pass) {
			got = append(got, pass.TypesInfo.Uses[call.Fun.(*ast.SelectorExpr).Sel].Pkg().Path())
		}
		slices.Sort(want)
		slices.Sort(got)
		mixed := strings.Contains(text, "\r") && strings.Count(fixed, "\r\n") != strings.Count(fixed, "\n")
		if !slices.Equal(got, want) || mixed {
			t.Fatalf("calls into %v, want %v, in\n%q", got, want, fixed)
		}
	}
}
