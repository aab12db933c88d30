package analyzers_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/loopcapture"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/analyzers/unawaited"
	"gmplint.example/gmplint/passes/passtest"
)

// repeat writes a line n times, with %[1]d counting from 0 and %[2]d from 1.
func repeat(n int, line string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, line+"\n", i, i+1)
	}
	return b.String()
}

// A finding must not depend on how deep, wide or long the code around it is.
func TestNoCliffs(t *testing.T) {
	const (
		main     = "package main\nimport \"example.com/lib\"\n"
		lib      = "package lib\n"
		printing = lib + "import \"fmt\"\n"
		useT     = main + "func main() { var t lib.T; for { lib.F0(&t); go func() { println(t.X59) }() } }"
	)
	wide := "type T struct {\n" + repeat(60, "X%[1]d int") + "}\n"
	for _, test := range []struct {
		name    string
		check   *analysis.Analyzer
		sources []string
		want    int
	}{
		{"wide struct", loopcapture.Analyzer, []string{lib + wide + "func F0(t *T) {\n" + repeat(60, "t.X%[1]d++") + "}", useT}, 1},
		{"deep write", loopcapture.Analyzer, []string{lib + wide + repeat(20, "func F%[1]d(t *T) { F%[2]d(t) }") + "func F20(t *T) { t.X59++ }", useT}, 1},
		{"deep global", loopcapture.Analyzer, []string{lib + "var n int\n" + repeat(20, "func f%[1]d() { f%[2]d() }") + "func f20() { n++ }\nfunc F() { for { f0(); go func() { println(n) }() } }"}, 1},
		{"deep use", loopcapture.Analyzer, []string{lib + repeat(20, "func f%[1]d(b []byte) { f%[2]d(b) }") + "func f20(b []byte) { println(b[0]) }\nfunc F(b []byte) { for { b[0]++; go f0(b) } }"}, 1},
		{"deep starter", loopcapture.Analyzer, []string{lib + repeat(20, "func F%[1]d(f func()) { F%[2]d(f) }") + "func F20(f func()) { go f() }", main + "func main() { n := 0; for { n++; lib.F0(func() { println(n) }) } }"}, 1},
		{"many captures", loopcapture.Analyzer, []string{lib + "func F() {\n" + repeat(300, "var x%[1]d int") + "for {\n" + repeat(300, "x%[1]d++; go func() { println(x%[1]d) }()") + "}}"}, 300},
		{"deep start", unawaited.Analyzer, []string{printing + repeat(20, "func F%[1]d() { F%[2]d() }") + "func F20() { go fmt.Println() }", main + "func main() { lib.F0() }"}, 1},
		{"deep funcs", unawaited.Analyzer, []string{"package main\nfunc main() {\nf0 := func() { go println() }\n" + repeat(20, "f%[2]d := func() { f%[1]d() }") + "f20()\n}"}, 1},
		{"many starts", unawaited.Analyzer, []string{"package main\nimport \"sync\"\nfunc main() { a() }\nfunc a() { b() }\nfunc b() {\nvar wg sync.WaitGroup\n" + repeat(300, "wg.Go(func() { println(%[1]d) })") + "}"}, 300},
		{"many starts elsewhere", unawaited.Analyzer, []string{printing + "func F() {\n" + repeat(300, "go fmt.Println(%[1]d)") + "}", main + "func main() { lib.F() }"}, 1},
		{"many sends", unawaited.Analyzer, []string{printing + "func F(c chan int) {\ngo fmt.Println()\n" + repeat(200, "c <- %[1]d") + "}", main + "func main() { lib.F(make(chan int, 200)) }"}, 1},
		{"many fields", unawaited.Analyzer, []string{printing + "type T struct {\n" + repeat(60, "c%[1]d chan int") + "}\nfunc New() *T { return &T{\n" + repeat(60, "c%[1]d: make(chan int, 1),") + "} }\n" +
			"func (t *T) Start() {\n" + repeat(59, "t.c%[1]d <- 1") + "go func() { fmt.Println(); close(t.c59) }() }", main + "func main() { lib.New().Start() }"}, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, result := passtest.Run[*site.Result](t, test.check, test.sources...)
			got := 0
			for _, s := range result.Sites {
				if s.IsFinding() {
					got++
				}
			}
			if got != test.want {
				t.Errorf("got %d findings, want %d", got, test.want)
			}
		})
	}
}
