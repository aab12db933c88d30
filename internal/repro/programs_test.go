package repro_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

const programsDir = "../../testdata/programs"

var (
	programFolders = flag.String("programs", "", "prove the programs in these comma-separated `folders` of testdata/programs")
	asLibraries    = flag.Bool("library", false, "take main away from each of those programs")

	// Every program is labelled for these and for its folder's check. A wait that is safe from them may well be a busy wait.
	firstChecks = []string{"tightloop", "nosplitloop", "loopcapture", "unawaited"}

	hazardMarker = regexp.MustCompile(`(?m)// want (\w+)$`)
	targetHeader = regexp.MustCompile(`(?m)^target: (\S+)`)
	mainNames    = strings.NewReplacer("\npackage main\n", "\npackage lib\n", "\nfunc main()", "\nfunc Run()")
)

// A program is one archive of testdata/programs, whose README gives the format.
type program struct {
	folder, name, archive, target string
	hazards                       []string // the checks that its markers name
}

func readPrograms(t testing.TB, folder string) (programs []program) {
	files, err := filepath.Glob(filepath.Join(programsDir, folder, "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no programs in %s (%v)", folder, err)
	}
	for _, file := range files {
		p := program{folder: folder, name: strings.TrimSuffix(filepath.Base(file), ".txtar"), archive: readFile(t, file)}
		if header := targetHeader.FindStringSubmatch(p.archive); header != nil {
			p.target = header[1]
		}
		for _, marker := range hazardMarker.FindAllStringSubmatch(p.archive, -1) {
			p.hazards = append(p.hazards, marker[1])
		}
		programs = append(programs, p)
	}
	return programs
}

// verdict proves the findings of a hazard program, each of whose checks must be
// confirmed, or every site of a safe one, of which one confirmed is too many.
func (p program) verdict(t *testing.T) lab.Verdict {
	cfg := lab.Config{Dir: unpack(t, p.archive), Target: p.target}
	sites := slices.DeleteFunc(sitesOf(t, cfg), func(s site.Site) bool {
		return s.Check != p.folder && !slices.Contains(firstChecks, s.Check) || p.hazards != nil && !s.IsFinding()
	})
	checks := map[lab.Verdict][]string{}
	for _, proof := range prove(t, repro.Config{Config: cfg}, sites...) {
		t.Logf("%s:%d: %s %s: %s", filepath.Base(proof.Site.At.File), proof.Site.At.Line, proof.Site.Check, proof.Verdict, proof.Reason)
		checks[proof.Verdict] = append(checks[proof.Verdict], proof.Site.Check)
	}
	unconfirmed := func(check string) bool { return !slices.Contains(checks[lab.Confirmed], check) }
	switch {
	case checks[lab.Confirmed] != nil && !slices.ContainsFunc(p.hazards, unconfirmed):
		return lab.Confirmed
	case checks[lab.Refuted] != nil:
		return lab.Refuted
	}
	return lab.Inconclusive
}

// TestPrograms gives the figures of docs/accuracy.md.
func TestPrograms(t *testing.T) {
	if *programFolders == "" {
		t.Skip("slow; run with -programs=FOLDER,...")
	}
	for folder := range strings.SplitSeq(*programFolders, ",") {
		var (
			mu            sync.Mutex
			hazards, safe = map[lab.Verdict]int{}, map[lab.Verdict]int{}
		)
		t.Run(folder, func(t *testing.T) {
			for _, p := range readPrograms(t, folder) {
				if *asLibraries {
					if slices.Contains(p.hazards, "unawaited") {
						continue // without a main nothing exits
					}
					p.archive = mainNames.Replace(p.archive)
				}
				t.Run(p.name, func(t *testing.T) {
					t.Parallel()
					verdict := p.verdict(t)
					mu.Lock()
					defer mu.Unlock()
					if p.hazards != nil {
						t.Log("hazard:", verdict)
						hazards[verdict]++
					} else if safe[verdict]++; verdict == lab.Confirmed {
						t.Error("a safe program was confirmed")
					}
				})
			}
		})
		t.Logf("%s: hazards %s; safe %s", folder, counts(hazards), counts(safe))
		const mostMissed = 4 // confirmed for each one that is not
		if hazards[lab.Confirmed] < mostMissed*(hazards[lab.Refuted]+hazards[lab.Inconclusive]) {
			t.Errorf("%s: fewer than 80%% of the hazards were confirmed", folder)
		}
	}
}

func counts(verdicts map[lab.Verdict]int) string {
	var parts []string
	for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
		parts = append(parts, fmt.Sprint(verdicts[verdict], " ", verdict))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// BenchmarkFinding measures one finding from the analysis to its verdict, taking
// the hazard programs of the four checks in turn. Each round has a new module,
// so only the standard library is in the caches.
func BenchmarkFinding(b *testing.B) {
	programs := map[string][]program{}
	for _, check := range firstChecks {
		programs[check] = slices.DeleteFunc(readPrograms(b, check), func(p program) bool { return !slices.Contains(p.hazards, check) || p.target != "" })
	}
	var times []time.Duration
	for round := 0; b.Loop(); round++ {
		check := firstChecks[round%len(firstChecks)]
		p := programs[check][round/len(firstChecks)%len(programs[check])]
		cfg := lab.Config{Dir: unpack(b, p.archive)}
		start := time.Now()
		sites := sitesOf(b, cfg)
		i := slices.IndexFunc(sites, func(s site.Site) bool { return s.IsFinding() && s.Check == check })
		if i < 0 {
			b.Fatalf("%s/%s has no finding", check, p.name)
		}
		prove(b, repro.Config{Config: cfg}, sites[i])
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds(), "median-s/finding")
	b.ReportMetric(times[len(times)-1].Seconds(), "max-s/finding")
}
