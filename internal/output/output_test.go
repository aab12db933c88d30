package output

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"honnef.co/go/tools/sarif"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
)

// awkward returns a finding whose path, line and message all need care.
func awkward(t *testing.T) (*Stream, *strings.Builder, []site.Site) {
	t.Helper()
	const text = "package p\r\n\t/* 世😀 */ for x {} // \x1b[2J\r\n"
	dir, out := t.TempDir(), new(strings.Builder)
	file := filepath.Join(dir, "a b,é%.go")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	at := site.Span{File: file, Line: 2, Column: 16, EndLine: 2, EndColumn: 21}
	brace := site.Span{Source: file, Offset: strings.Index(text, "}"), EndOffset: strings.Index(text, "}")}
	return NewStream(out, dir), out, []site.Site{{
		Check: "tightloop", Verdict: site.Hazard, At: at, Message: "fns[i](0) and T{} wait 100%\n::stop-commands::x",
		Reasons: []site.Reason{{At: site.Span{File: file, Line: 1, Column: 1}, Text: "first"}, {Text: "second"}},
		Remedy:  "block", Fix: &site.Fix{Message: "yield", Edits: []site.Edit{{At: brace, NewText: "y()"}}},
	}}
}

func TestText(t *testing.T) {
	const headline = "a b,é%.go:2:16: fns[i](0) and T{} wait 100% ::stop-commands::x (tightloop)\n"
	const detail = "" +
		"   2 │ /* 世😀 */ for x {} // \uFFFD[2J\n" +
		"     │            ^~~~~\n" +
		"     · first (line 1)\n" +
		"     → second\n" +
		"     remedy: block\n" +
		"     -fix: yield\n\n"
	for terminal, want := range map[bool]string{false: headline, true: headline + detail} {
		s, out, findings := awkward(t)
		s.Terminal = terminal
		if err := Text(s, findings); err != nil || out.String() != want {
			t.Errorf("got %v and\n%swant\n%s", err, out, want)
		}
	}
}

func TestGitHub(t *testing.T) {
	const want = "::error file=a b%2Cé%25.go,line=2,col=11,title=gmplint (tightloop)::" +
		"a b,é%25.go:2:16: fns[i](0) and T{} wait 100%25%0A::stop-commands::x (tightloop)%0A- first%0A- second%0ARemedy: block\n"
	s, out, findings := awkward(t)
	if err := GitHub(s, findings); err != nil || out.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, out, want)
	}
}

func TestSARIF(t *testing.T) {
	s, out, findings := awkward(t)
	if err := SARIF(s, findings, Run{}); err != nil {
		t.Fatal(err)
	}
	var log sarif.Log
	if err := json.Unmarshal([]byte(out.String()), &log); err != nil {
		t.Fatal(err)
	}
	result := log.Runs[0].Results[0]
	if want := `fns\[i\](0) and T{{}} wait 100%`; !strings.HasPrefix(result.Message.Text, want) {
		t.Errorf("the message is %q, want it to start with %q", result.Message.Text, want)
	}
	want := sarif.PhysicalLocation{
		ArtifactLocation: sarif.ArtifactLocation{URI: "a%20b,%C3%A9%25.go", URIBaseID: sourceRoot},
		Region:           sarif.Region{StartLine: 2, StartColumn: 12, EndLine: 2, EndColumn: 17},
	}
	if got := result.Locations[0].PhysicalLocation; got != want {
		t.Errorf("the location is %+v, want %+v", got, want)
	}
	if got := result.Fixes[0].ArtifactChanges[0].Replacements[0].DeletedRegion; got != (sarif.Region{StartLine: 2, StartColumn: 19, EndLine: 2, EndColumn: 19}) {
		t.Errorf("the fix replaces %+v", got)
	}
	if len(result.RelatedLocations) != 2 {
		t.Errorf("got %d related locations for 2 reasons", len(result.RelatedLocations))
	}
}

// The fields and limits are those of GitHub's "SARIF support for code scanning".
func TestSARIFSuitsGitHub(t *testing.T) {
	s, out, findings := awkward(t)
	link := filepath.Join(s.Dir, "link.go")
	if err := os.Symlink(findings[0].At.File, link); err != nil {
		t.Skip(err)
	}
	findings[0].At = site.Span{File: link, Line: 2}
	findings[0].Reasons = slices.Repeat(findings[0].Reasons, 600)
	var about Run
	for _, check := range analyzers.All {
		about.Checks = append(about.Checks, check.Analyzer)
	}
	var log struct{ Runs []sarifRun }
	if err := SARIF(s, findings, about); err != nil || json.Unmarshal([]byte(out.String()), &log) != nil {
		t.Fatalf("got %v and\n%s", err, out)
	}
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		for _, text := range []string{rule.ShortDescription.Text, rule.FullDescription.Text} {
			if text == "" || len(text) > 1024 || rule.Help.Text == "" {
				t.Errorf("the summary and first paragraph of %s's page must have 1 to 1024 characters: %q", rule.ID, text)
			}
		}
	}
	result := log.Runs[0].Results[0]
	want := sarif.PhysicalLocation{
		ArtifactLocation: sarif.ArtifactLocation{URI: "a%20b,%C3%A9%25.go", URIBaseID: sourceRoot},
		Region:           sarif.Region{StartLine: 2, StartColumn: 1, EndLine: 2, EndColumn: 28},
	}
	if got := result.Locations[0].PhysicalLocation; got != want {
		t.Errorf("the location is %+v, want %+v", got, want)
	}
	if result.Fingerprints["primaryLocationLineHash"] == "" || len(result.RelatedLocations) != 99 || len(result.CodeFlows) != 1 {
		t.Errorf("got the fingerprints %v, %d related locations and %d flows", result.Fingerprints, len(result.RelatedLocations), len(result.CodeFlows))
	}
}

// The values are what the upload-sarif action computes.
func TestLineHashes(t *testing.T) {
	abcd := []string{"271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"}
	for text, want := range map[string][]string{"": {"c129715d7a2bc9a3:1"}, " a\nb\n  \t\tc\n d": abcd, "a\r\nb\rc \r\nd": abcd} {
		if got := lineHashes(text); !slices.Equal(got, want) {
			t.Errorf("for %q got %q, want %q", text, got, want)
		}
	}
	if got := lineHashes(strings.Repeat("x++\n", 40)); got[1] != strings.TrimSuffix(got[0], "1")+"2" {
		t.Errorf("equal lines got %q", got[:2])
	}
}
