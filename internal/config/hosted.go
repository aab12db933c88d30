package config

import (
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/site"
)

// Hosted returns a copy of a check that obeys the settings by itself, for a host that knows nothing of them.
func (s *Settings) Hosted(check *analysis.Analyzer) *analysis.Analyzer {
	hosted := *check
	hosted.Run = func(pass *analysis.Pass) (any, error) {
		dir, files := userFiles(pass)
		checks, options, err := s.Choose(dir, files)
		if err != nil || !slices.Contains(checks, check) {
			return new(site.Result), err
		}
		quiet := *pass
		quiet.Analyzer, quiet.Report = options.Apply(check), func(analysis.Diagnostic) {}
		found, err := check.Run(&quiet)
		if err != nil {
			return nil, err
		}
		result := found.(*site.Result)
		s.SwitchOff(result.Sites)
		if err := s.HideKnown(result.Sites, nil); err != nil {
			return nil, err
		}
		result.Report(pass)
		return result, nil
	}
	return &hosted
}

// userFiles sees through cgo's copies, and leaves out the files that cgo adds.
func userFiles(pass *analysis.Pass) (dir string, files []string) {
	for _, file := range pass.Files {
		name, err := filepath.Abs(site.NewSpan(pass.Fset, file.Package, file.Package).UserFile())
		if base := filepath.Base(name); err == nil && filepath.Ext(base) == ".go" && base[0] != '_' {
			dir, files = filepath.Dir(name), append(files, name)
		}
	}
	return dir, files
}
