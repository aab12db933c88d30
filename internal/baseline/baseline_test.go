package baseline

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gmplint.example/gmplint/analyzers/site"
)

// lint writes a file and makes a finding of each line "function subject code".
func lint(t *testing.T, file string, lines ...string) (findings []site.Site) {
	t.Helper()
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	for i, line := range lines {
		if words := strings.Fields(line); len(words) > 0 {
			at := site.Span{File: file, Line: i + 1, EndLine: i + 1}
			findings = append(findings, site.Site{Check: "tightloop", At: at, Stmt: at, Func: words[0], Subject: words[1], Message: line})
		}
	}
	return findings
}

func record(t *testing.T, dir string, findings []site.Site) *Baseline {
	t.Helper()
	file := filepath.Join(dir, "baseline")
	b, err := Open(file)
	if err != nil {
		t.Fatal(err)
	}
	b.Update(findings, nil, Coverage{Files: []string{filepath.Join(dir, "a.go")}, Ran: func(string, string) bool { return true }})
	if err := b.Write(file); err != nil {
		t.Fatal(err)
	}
	if b, err = Read(file); err != nil {
		t.Fatal(err)
	}
	return b
}

// fresh returns the messages of the findings that b lacks.
func fresh(b *Baseline, findings []site.Site) (texts []string) {
	for i, known := range b.Knows(findings, nil) {
		if !known {
			texts = append(texts, findings[i].Message)
		}
	}
	return texts
}

func TestKnows(t *testing.T) {
	for name, test := range map[string]struct {
		file        string
		lines, want []string
	}{
		"moved down":          {"a.go", []string{"", "", "f done old"}, nil},
		"moved to a new file": {"b.go", []string{"f done old"}, nil},
		"edited":              {"a.go", []string{"f done edited"}, nil},
		"another function":    {"a.go", []string{"g done old"}, []string{"g done old"}},
		"another subject":     {"a.go", []string{"f ready old"}, []string{"f ready old"}},
		"a second one above":  {"a.go", []string{"f done new", "f done old"}, []string{"f done new"}},
		"an exact twin":       {"a.go", []string{"f done old", "f done old"}, []string{"f done old"}},
		"edited and a second": {"a.go", []string{"f done new", "f done edited"}, []string{"f done new", "f done edited"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := record(t, dir, lint(t, filepath.Join(dir, "a.go"), "f done old"))
			if got := fresh(b, lint(t, filepath.Join(dir, test.file), test.lines...)); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// However the old findings are shuffled, exactly the added ones are reported.
func TestOnlyAdditionsShow(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	some := func(n int) (lines []string) {
		for range random.IntN(n) {
			lines = append(lines, string([]byte{"fg"[random.IntN(2)], ' ', "xy"[random.IntN(2)], ' ', "123"[random.IntN(3)]}))
		}
		return lines
	}
	for range 100 {
		old, added, file := some(8), some(4), filepath.Join(dir, "a.go")
		b := record(t, dir, lint(t, file, old...))
		now := slices.Concat(old, added)
		random.Shuffle(len(now), func(i, j int) { now[i], now[j] = now[j], now[i] })
		got := fresh(b, lint(t, file, now...))
		slices.Sort(got)
		if slices.Sort(added); !slices.Equal(got, added) {
			t.Fatalf("with %q known and %q added, got %q", old, added, got)
		}
	}
}

// Users have such files in their repositories: never regenerate this one.
func TestVersion1(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(stored)
	head, body, _ := strings.Cut(clean, "\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for form, text := range map[string]string{
		"clean": clean, "UTF-16": wide, "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"sorted": body + head, "formatted": "\n" + strings.NewReplacer(`{"`, "{\n  \"", `",`, "\",\n  ").Replace(clean),
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "stored")
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		b, err := Read(file)
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		got := fresh(b, lint(t, filepath.Join(dir, "lock.go"), "Lock.Acquire l.held new", "Lock.Acquire l.held old"))
		if want := []string{"Lock.Acquire l.held new"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", form, got, want)
		}
	}
}

func TestReadErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"gmplint_baseline":1}{}`:                 ":1: not a baseline entry",
		"package p":                                "is not a gmplint baseline",
		`{"gmplint_baseline":2}`:                   "upgrade gmplint",
		"{\"gmplint_baseline\":1}\r\n<<<<<<< HEAD": ":2: not a baseline entry",
	} {
		file := filepath.Join(t.TempDir(), "baseline")
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("for %q got %v, want %q", text, err, want)
		}
	}
}

func TestARewordedSubjectStaysKnown(t *testing.T) {
	dir := t.TempDir()
	findings := lint(t, filepath.Join(dir, "a.go"), "f done old")
	b := record(t, dir, findings)
	old, reworded, second := findings[0], findings[0], findings[0]
	reworded.Subject, reworded.Message = "polling done", "reworded"
	second.Subject, second.Message = "ready", "second"
	for _, findings := range [][]site.Site{{reworded, second}, {second, old}} {
		if got := fresh(b, findings); !slices.Equal(got, []string{"second"}) {
			t.Errorf("got %q, want only the second finding", got)
		}
	}
}
