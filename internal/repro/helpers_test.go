package repro_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/sandbox"
)

// unpack writes a module, given as txtar text, to a new folder.
func unpack(t testing.TB, archive string) string {
	t.Helper()
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sitesOf returns every site of the packages, safe ones too.
func sitesOf(t testing.TB, cfg lab.Config, patterns ...string) []site.Site {
	t.Helper()
	checks, err := analyzers.Select([]string{"all"})
	if err != nil {
		t.Fatal(err)
	}
	env := cfg.Env
	if env == nil {
		env = os.Environ()
	}
	outcome, err := driver.Run(t.Context(), driver.Config{
		Dir: cfg.Dir, Env: slices.Concat(env, []string{"GMPLINT_CACHE=" + cacheDir}), Target: cfg.Target,
		Patterns: patterns, Tests: true, Analyzers: checks, AllSites: true,
	})
	if err != nil || len(outcome.Problems) > 0 {
		t.Fatalf("analysis failed: %v, %+v", err, outcome)
	}
	return outcome.Sites
}

// cacheDir saves the tests from analysing the standard library more than once.
var cacheDir string

func TestMain(m *testing.M) {
	var err error
	if cacheDir, err = os.MkdirTemp("", "gmplint-cache-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cacheDir)
	m.Run()
}

// siteOf returns the only site of a check.
func siteOf(t testing.TB, cfg lab.Config, check string, patterns ...string) site.Site {
	t.Helper()
	sites := slices.DeleteFunc(sitesOf(t, cfg, patterns...), func(s site.Site) bool { return s.Check != check })
	if len(sites) != 1 {
		t.Fatalf("got %d sites of %s, want 1", len(sites), check)
	}
	return sites[0]
}

func prove(t testing.TB, cfg repro.Config, sites ...site.Site) (proofs []repro.Proof) {
	t.Helper()
	if err := repro.Prove(t.Context(), cfg, sites, func(p repro.Proof) { proofs = append(proofs, p) }); err != nil {
		t.Fatal(err)
	}
	// They come as they are ready.
	index := func(p repro.Proof) int {
		return slices.IndexFunc(sites, func(s site.Site) bool { return s.At == p.Site.At && s.Check == p.Site.Check })
	}
	slices.SortFunc(proofs, func(a, b repro.Proof) int { return index(a) - index(b) })
	return proofs
}

// expect checks a proof's verdict, and that its reason or its entry has some words.
func expect(t testing.TB, proof repro.Proof, verdict lab.Verdict, words string) {
	t.Helper()
	if said := proof.Reason + " / " + proof.Reached; proof.Verdict != verdict || !strings.Contains(said, words) {
		t.Errorf("%s: %s: %s\nwant %s and %q", proof.Site.At, proof.Verdict, said, verdict, words)
	}
}

var wantComment = regexp.MustCompile(`// want (\w+) (\w+) ?(.*)`)

// checkWants proves the site on each line of a module that says "// want CHECK VERDICT WORDS".
func checkWants(t *testing.T, archive string, cfg lab.Config) {
	t.Helper()
	cfg.Dir = unpack(t, archive)
	var (
		sites []site.Site
		wants [][]string
	)
	for _, s := range sitesOf(t, cfg) {
		line := strings.Split(readFile(t, s.At.File), "\n")[s.At.Line-1]
		if want := wantComment.FindStringSubmatch(line); want != nil && want[1] == s.Check {
			sites, wants = append(sites, s), append(wants, want)
		}
	}
	if marked := len(wantComment.FindAllString(archive, -1)); len(sites) != marked {
		t.Errorf("%d lines are marked, but %d of them have a site", marked, len(sites))
	}
	for i, proof := range prove(t, repro.Config{Config: cfg}, sites...) {
		expect(t, proof, lab.Verdict(wants[i][2]), wants[i][3])
	}
}

// runSaved runs a command in a folder and checks its exit status.
func runSaved(t *testing.T, dir string, command []string, want int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		t.Errorf("%s: exit status %d, want %d\n%s", strings.Join(command, " "), got, want, output)
	}
}
