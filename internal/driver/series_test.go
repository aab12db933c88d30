package driver_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/driver"
)

var seriesLength = flag.Int("edits", 60, "length of the series of edits")

// A choice is a file and the contents that an edit can give it. "" deletes the file.
type choice struct {
	name     string
	contents []string
}

func variants(template string, fillings ...string) (contents []string) {
	for _, filling := range fillings {
		contents = append(contents, strings.Replace(template, "?", filling, 1))
	}
	return contents
}

// choices make a module in which every way for one package to depend on another is used.
var choices = []choice{
	{"go.mod", variants("module example.com/m\ngo ?\nrequire example.com/dep v1.0.0\nreplace example.com/dep => ./dep\n", "1.21", "1.22")},
	{"dep/go.mod", []string{"module example.com/dep\ngo 1.21\n"}},
	{"dep/dep.go", variants("package dep\nvar n int\ntype D struct{}\nfunc (D) M() { ? }\n", "n++", "n=1", "n++; n++")},

	// Ready is inlined in the first form, and is past the budget in the second.
	{"base/ready.go", variants("package base\nvar Flag bool\nfunc Ready() bool { ?return Flag }\n", "", strings.Repeat("spend(); ", 40))},
	{"base/spend.go", []string{"package base\nvar n int\n//go:noinline\nfunc spend() { spend() }\n"}},
	{"base/const.go", variants("package base\nconst Size = ?\n", "1", "2", "3")},
	{"base/ring.go", variants("package base\ntype A struct{ B *B }\ntype B struct{ A *A; C c }\ntype c ?\n", "int8", "[Size]int32", "struct{ x, y int }")},
	{"base/method.go", variants("package base\nfunc (?) M() { n++ }\nfunc (*c) N() {}\n", "c", "*c")},
	{"base/alias.go", variants("package base\nimport \"example.com/dep\"\nvar _ dep.D\ntype Alias = ?\n", "dep.D", "c", "Box[int]")},
	{"base/generic.go", variants("package base\ntype Box[T any] struct{ v T }\nfunc (Box[T]) M() { ? }\n", "", "n++")},
	{"base/extra.go", append([]string{""}, variants("package base\nfunc Extra() { ? }\n", "", "n++", "n=1", "n++; n++", "gone()", "(")...)},
	{"base/in_test.go", []string{"", "package base\nfunc Helper() {}\n", "package base\nfunc (B) M() { n++; n++; n++ }\n"}},
	{"base/out_test.go", []string{"", "package base_test\nimport \"example.com/m/mid\"\nfunc f() { go mid.Call() }\n"}},

	{"mid/mid.go", variants(`package mid
import "example.com/m/base"
type inner struct{}
func (inner) M() {}
type deep struct{ inner }
type Both struct{ base.B; deep }
func Call() { Both{}.M() }
func Ring() *base.A { return nil }
var V ?
func Ready() bool { return base.Ready() }
`, "base.Alias", "base.Box[string]", "Both")},
	{"app/app.go", []string{`package app
import "example.com/m/mid"
func use(any) {}
func f() {
	go mid.V.M()
	go mid.Ring().B.C.M()
	go use(*mid.Ring().B)
	for !mid.Ready() {
	}
	for i := 0; i < 3; i++ {
		go func() { use(i) }()
	}
}
`}},
	{"app/dot.go", []string{"", "package app\nimport . \"example.com/m/base\"\nfunc g() { go use(Size) }\n", "package app\nimport . \"example.com/m/base\"\nfunc Extra() { _ = Size }\n"}},
	{"app/tagged.go", variants("//go:build ?\n\npackage app\nfunc h() { go use(1) }\n", "never", "!never", "go1.22")},
	{"new/deep/new.go", []string{"", "//go:build never\n\npackage deep\n", "package deep\nimport \"example.com/m/base\"\nfunc f() { go base.Extra() }\n"}},
	{"new/go.mod", []string{"", "module example.com/new\n"}},
}

// dump returns every field of an outcome, with an empty list as no list.
func (tr *tree) dump(pattern string) string {
	cfg := tr.Config
	cfg.Patterns = []string{pattern}
	outcome, err := driver.Run(tr.Context(), cfg)
	tr.check(err)
	text, err := json.Marshal(outcome)
	tr.check(err)
	return strings.ReplaceAll(string(text), ":[]", ":null")
}

// TestEditSeries compares a cached run with an uncached one after each edit of a seeded series.
func TestEditSeries(t *testing.T) {
	beVerbose(t)
	tr := newTree(t, "")
	for _, check := range analyzers.All {
		tr.Analyzers = append(tr.Analyzers, check.Analyzer)
	}
	tr.AllSites = true
	plain := *tr
	plain.useCache("off")
	current := make([]int, len(choices))
	apply := func(i int) {
		if c := choices[i]; c.contents[current[i]] == "" {
			tr.remove(c.name)
		} else {
			tr.write(c.name, c.contents[current[i]])
		}
	}
	for i := range choices {
		apply(i)
	}

	random := rand.New(rand.NewPCG(6, 1))
	outcomes := map[string]bool{}
	var history []string
	var undo []int
	for len(history) < *seriesLength {
		i := random.IntN(len(choices))
		next := random.IntN(len(choices[i].contents))
		if undo != nil { // errors hide findings, so they do not stay
			i, next = undo[0], undo[1]
		}
		before := current[i]
		if next == before {
			continue
		}
		current[i] = next
		apply(i)
		history = append(history, fmt.Sprintf("%s=%d", choices[i].name, next))
		pattern := []string{"./...", "./...", "./app"}[random.IntN(3)]
		cached, uncached := tr.dump(pattern), plain.dump(pattern)
		if cached != uncached {
			t.Fatalf("after %v, %s gave from the cache\n%s\nand without it\n%s", history, pattern, cached, uncached)
		}
		outcomes[cached] = true
		if undo == nil && !strings.Contains(cached, `"Problems":null`) {
			undo = []int{i, before}
		} else {
			undo = nil
		}
	}
	if len(outcomes) < min(*seriesLength, 100)/4 {
		t.Errorf("%d edits gave only %d outcomes", *seriesLength, len(outcomes))
	}
}
