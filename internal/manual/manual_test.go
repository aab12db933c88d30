package manual

import (
	"flag"
	"fmt"
	"go/doc/comment"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/imports"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
)

var update = flag.Bool("update", false, "rewrite the pages in docs/checks")

const pages = "../../docs/checks"

func TestPagesAreCurrent(t *testing.T) {
	for _, check := range analyzers.All {
		file := filepath.Join(pages, check.Name+".md")
		want := fmt.Sprintf("<!-- Generated from analyzers/%s/doc.go by `go test ./internal/manual -update`. -->\n\n%s", check.Name, Markdown(check.Analyzer))
		if *update {
			write(t, file, []byte(want))
		}
		if got, _ := os.ReadFile(file); string(got) != want {
			t.Errorf("%s is out of date; run go test ./internal/manual -update", file)
		}
		if !strings.Contains(want, "\n## Limits\n") {
			t.Errorf("the page of %s has no Limits", check.Name)
		}
	}
	if files, _ := os.ReadDir(pages); len(files) != len(analyzers.All) {
		t.Errorf("%s has %d pages for %d checks", pages, len(files), len(analyzers.All))
	}
}

func TestExamples(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "go.mod"), []byte("module examples\n\ngo 1.26\n"))
	wanted := map[string]string{} // by package, the check that must report; "" if none may
	for _, check := range analyzers.All {
		for section, reporter := range map[string]string{"Wrong": check.Name, "Right": ""} {
			blocks := examples(check.Analyzer, section)
			if len(blocks) == 0 {
				t.Errorf("the page of %s has no example under %s", check.Name, section)
			}
			for i, code := range blocks {
				name := fmt.Sprintf("%s/%s%d", check.Name, section, i+1)
				write(t, filepath.Join(root, name, "main.go"), program(t, name, code))
				wanted["examples/"+name] = reporter
			}
		}
	}
	all, _ := analyzers.Select([]string{"all"})
	outcome, err := driver.Run(t.Context(), driver.Config{Dir: root, Analyzers: all, Env: append(os.Environ(), "GMPLINT_CACHE=off")})
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range outcome.Problems {
		t.Errorf("%s: %s", problem.At, problem.Message)
	}
	for pkg, check := range wanted {
		i := slices.IndexFunc(outcome.Sites, func(s site.Site) bool { return s.Package == pkg && (check == "" || s.Check == check) })
		if check != "" && i < 0 {
			t.Errorf("%s is not reported by %s", pkg, check)
		} else if check == "" && i >= 0 {
			t.Errorf("%s is reported: %s (%s)", pkg, outcome.Sites[i].Message, outcome.Sites[i].Check)
		}
	}
}

// examples returns the code blocks under a heading.
func examples(check *analysis.Analyzer, section string) (blocks []string) {
	current := ""
	for _, block := range body(check) {
		switch block := block.(type) {
		case *comment.Heading:
			current = heading(block)
		case *comment.Code:
			if current == section {
				blocks = append(blocks, block.Text)
			}
		}
	}
	return blocks
}

// program completes an example with a package clause, imports and a main.
func program(t *testing.T, name, code string) []byte {
	constraint := ""
	if strings.HasPrefix(code, "//go:build") {
		constraint, code, _ = strings.Cut(code, "\n")
	}
	if !strings.Contains(code, "func main()") {
		code += "\nfunc main() {}\n"
	}
	text, err := imports.Process(filepath.Join(t.TempDir(), "main.go"), []byte(constraint+"\n\npackage main\n\n"+code), nil)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return text
}

func write(t *testing.T, file string, text []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, text, 0o666); err != nil {
		t.Fatal(err)
	}
}
