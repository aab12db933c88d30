package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/baseline"
	"gmplint.example/gmplint/internal/source"
)

// Settings are a host's flags, laid over the config files. The zero value has no flags.
type Settings struct {
	Checks   []string // a list that only takes checks away changes the file's; any other replaces it
	Options  analyzers.Options
	Baseline string

	mu        sync.Mutex
	files     map[string]*File // by folder
	baselines map[string]*baseline.Baseline
}

// Nearest returns the config file at or above a folder, or an empty one.
func (s *Settings) Nearest(dir string) (*File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nearest(dir)
}

func (s *Settings) nearest(dir string) (f *File, err error) {
	if f := s.files[dir]; f != nil {
		return f, nil
	}
	path := filepath.Join(dir, FileName)
	switch _, absent := os.Lstat(path); {
	case absent == nil:
		f, err = Read(path)
	case dir == filepath.Dir(dir):
		f = new(File)
	default:
		f, err = s.nearest(filepath.Dir(dir))
	}
	if s.files == nil {
		s.files = map[string]*File{}
	}
	s.files[dir] = f
	return f, err
}

// Choose returns the checks that run on some file of a package, and their options.
func (s *Settings) Choose(dir string, files []string) ([]*analysis.Analyzer, analyzers.Options, error) {
	f, err := s.Nearest(dir)
	if err != nil {
		return nil, nil, err
	}
	var checks []*analysis.Analyzer
	for _, file := range files {
		for _, check := range s.checksOf(f, file) {
			if !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
	}
	options := analyzers.Options{}
	maps.Copy(options, f.Options)
	maps.Copy(options, s.Options)
	return checks, options, nil
}

// checksOf ignores errors: the lists were checked when they were read.
func (s *Settings) checksOf(f *File, file string) []*analysis.Analyzer {
	if analyzers.Adds(s.Checks) {
		checks, _ := analyzers.Select(s.Checks)
		return checks
	}
	checks, _ := analyzers.Select(f.Checks)
	name, _ := filepath.Rel(filepath.Dir(f.Path), file)
	for _, rule := range f.Paths {
		if rule.matches(filepath.ToSlash(name)) {
			checks, _ = analyzers.Change(checks, rule.Checks)
		}
	}
	checks, _ = analyzers.Change(checks, s.Checks)
	return checks
}

// Runs reports whether a check is on for a file. It is not if the config file is faulty.
func (s *Settings) Runs(check, file string) bool {
	checks, _, _ := s.Choose(filepath.Dir(file), []string{file})
	return slices.ContainsFunc(checks, func(a *analysis.Analyzer) bool { return a.Name == check })
}

// SwitchOff marks the sites in files for which their check is off.
func (s *Settings) SwitchOff(sites []site.Site) {
	for i, found := range sites {
		if !found.Ignored && !s.Runs(found.Check, found.UserFile()) {
			sites[i].Ignored, sites[i].IgnoredBy = true, site.ConfigFile
		}
	}
}

// HideKnown marks the findings that their baseline has.
func (s *Settings) HideKnown(sites []site.Site, overlay source.Overlay) error {
	indexes := map[string][]int{} // by baseline
	for i, found := range sites {
		f, err := s.Nearest(filepath.Dir(found.UserFile()))
		if err != nil {
			return err
		}
		if path := cmp.Or(s.Baseline, f.Baseline); path != "" && found.IsFinding() {
			indexes[path] = append(indexes[path], i)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(indexes)) {
		known, err := s.ReadBaseline(path)
		if err != nil {
			return err
		}
		var findings []site.Site
		for _, i := range indexes[path] {
			findings = append(findings, sites[i])
		}
		for n, old := range known.Knows(findings, overlay) {
			if i := indexes[path][n]; old {
				sites[i].Ignored, sites[i].IgnoredBy = true, site.Baseline
			}
		}
	}
	return nil
}

// ReadBaseline reads a baseline once.
func (s *Settings) ReadBaseline(path string) (*baseline.Baseline, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.baselines[path] == nil {
		known, err := baseline.Read(path)
		if err != nil {
			return nil, fmt.Errorf("baseline: %w", err)
		}
		if s.baselines == nil {
			s.baselines = map[string]*baseline.Baseline{}
		}
		s.baselines[path] = known
	}
	return s.baselines[path], nil
}
