package accuracy_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
)

const programsDir = "../../testdata/programs"

var (
	marker     = regexp.MustCompile(`\s*// want (\w+)\s*$`)
	modulePath = regexp.MustCompile(`(?m)(^module |^(?:import |\t)(?:\S+ )?")c(/|$)`)
)

// A program is one archive of testdata/programs, whose README gives the format.
type program struct {
	name    string // FOLDER/NAME
	archive *txtar.Archive
}

func TestPrograms(t *testing.T) {
	cache := t.TempDir()
	byTarget := readPrograms(t)
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		// One workspace for all the programs loads the standard library once.
		root := tempDir(t)
		work := "go 1.26\n"
		wants := make(map[string][]string)
		for _, p := range byTarget[target] {
			wants[p.name] = p.unpack(t, root)
			work += "use ./" + p.name + "\n"
		}
		writeFile(t, filepath.Join(root, "go.work"), work)

		out := lint(t, cache, driver.Config{Dir: root, Patterns: []string{"work"}, Target: target})
		for _, problem := range out.Problems {
			t.Errorf("%s: %s", problem.At.File, problem.Message)
		}
		for _, p := range byTarget[target] {
			t.Run(p.name, func(t *testing.T) {
				if got, want := p.findings(root, out.Sites), wants[p.name]; !slices.Equal(got, want) {
					t.Errorf("%s\nfound  %q\nmarked %q", p.archive.Comment, got, want)
				}
			})
		}
	}
}

// readPrograms returns the programs by their target.
func readPrograms(t *testing.T) map[string][]program {
	files, err := filepath.Glob(programsDir + "/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no programs in %s (%v)", programsDir, err)
	}
	byTarget := make(map[string][]program)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(filepath.Dir(file)) + "/" + strings.TrimSuffix(filepath.Base(file), ".txtar")
		p := program{name, txtar.Parse(data)}
		target := cmp.Or(p.header("target"), "linux/amd64")
		byTarget[target] = append(byTarget[target], p)
	}
	return byTarget
}

func (p program) header(key string) string {
	for line := range strings.Lines(string(p.archive.Comment)) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// unpack writes the program below root, without its markers and with a module
// path of its own, and returns the findings that the markers ask for.
func (p program) unpack(t *testing.T, root string) (wants []string) {
	for _, file := range p.archive.Files {
		lines := strings.Split(string(file.Data), "\n")
		for i, line := range lines {
			if m := marker.FindStringSubmatch(line); m != nil {
				wants = append(wants, finding(file.Name, i+1, m[1]))
				lines[i] = strings.TrimSuffix(line, m[0])
			}
		}
		text := modulePath.ReplaceAllString(strings.Join(lines, "\n"), "${1}c/"+p.name+"${2}")
		writeFile(t, filepath.Join(root, p.name, file.Name), text)
	}
	slices.Sort(wants)
	return wants
}

// findings returns what was reported in the program by the checks that it was
// labelled for. A wait that is safe from tightloop may well be a busy wait.
func (p program) findings(root string, sites []site.Site) (found []string) {
	labelled := []string{"tightloop", "nosplitloop", "loopcapture", "unawaited", path.Dir(p.name)}
	dir := filepath.Join(root, p.name) + string(filepath.Separator)
	for _, s := range sites {
		if file, ok := strings.CutPrefix(s.At.File, dir); ok && slices.Contains(labelled, s.Check) {
			found = append(found, finding(filepath.ToSlash(file), s.At.Line, s.Check))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func finding(file string, line int, check string) string {
	return fmt.Sprintf("%s:%d %s", file, line, check)
}
