package fix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gmplint.example/gmplint/analyzers/site"
)

func save(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return file
}

// replacing returns a finding whose fix replaces the first old of text.
func replacing(file, text, old, with string) site.Site {
	start := strings.Index(text, old)
	at := site.Span{File: file, Source: file, Offset: start, EndOffset: start + len(old)}
	return site.Site{At: at, Fix: &site.Fix{Edits: []site.Edit{{At: at, NewText: with}}}}
}

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		text  string
		fixes [][2]string
		want  string
		fixed int
	}{
		"formatted stays so": {"package p\n\nvar a = 1\n", [][2]string{{"1", "1+2"}}, "package p\n\nvar a = 1 + 2\n", 1},
		"unformatted too":    {"package p\nvar a=1\n", [][2]string{{"1", "1+2"}}, "package p\nvar a=1+2\n", 1},
		"BOM and CRLF":       {"\uFEFFpackage p\r\n\r\nvar a = 1 // c\r\n", [][2]string{{"1", "1+2"}}, "\uFEFFpackage p\r\n\r\nvar a = 1 + 2 // c\r\n", 1},
		"equal edits":        {"package p\nvar a=1\n", [][2]string{{"1", "2"}, {"1", "2"}}, "package p\nvar a=2\n", 2},
		"overlap":            {"package p\nvar a=1\n", [][2]string{{"a=1", "b=2"}, {"1", "3"}, {"p\n", "q\n"}}, "package q\nvar b=2\n", 2},
	} {
		t.Run(name, func(t *testing.T) {
			file := save(t, test.text)
			var findings []site.Site
			for _, fix := range test.fixes {
				findings = append(findings, replacing(file, test.text, fix[0], fix[1]))
			}
			changes, problems := Plan(findings, time.Now())
			if len(changes) != 1 || problems != nil {
				t.Fatalf("got %d changes and the problems %v", len(changes), problems)
			}
			if got := changes[0]; string(got.New) != test.want || len(got.Fixed) != test.fixed {
				t.Errorf("got %q with %d fixed, want %q with %d", got.New, len(got.Fixed), test.want, test.fixed)
			}
		})
	}
}

func TestPlanRefuses(t *testing.T) {
	const text = "package p\nvar a=1\n"
	for want, test := range map[string]struct {
		with string
		age  time.Duration
	}{"would not parse": {"(", 0}, "changed while it was analyzed": {"2", time.Hour}} {
		finding := replacing(save(t, text), text, "1", test.with)
		changes, problems := Plan([]site.Site{finding}, time.Now().Add(-test.age))
		if changes != nil || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("got %d changes and the problems %v, want only %q", len(changes), problems, want)
		}
	}
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	file := save(t, "old")
	link := file + ".link"
	if err := os.Symlink(file, link); err != nil {
		t.Skip(err)
	}
	if err := os.Chmod(file, 0o764); err != nil {
		t.Fatal(err)
	}
	if err := (Change{File: link, Old: []byte("old"), New: []byte("new")}).Write(); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(file)
	if info, _ := os.Stat(file); string(text) != "new" || info.Mode() != 0o764 {
		t.Errorf("the link's target holds %q with mode %v", text, info.Mode())
	}
}
