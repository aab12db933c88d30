package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/driver/store"
)

// A Survey is what a host can come to read besides Go files. Hosts cache results
// without knowing of these inputs, so their keys must be given the digests.
type Survey struct {
	Roots    []string             // the user's modules
	Checks   []*analysis.Analyzer // all that may be on somewhere
	Settings store.Digest         // of the config files and their baselines
	Build    store.Digest         // of go.mod files and assembly
}

// Survey reads all config files that can apply to a host that runs in dir.
func (s *Settings) Survey(dir string) (*Survey, error) {
	survey := &Survey{Roots: golist.OwnModules(dir)}
	settings, build := store.NewHasher(), store.NewHasher()
	add := func(h *store.Hasher, path string) {
		content, err := os.ReadFile(path)
		h.Text(path, string(content)).Bool(err == nil)
	}
	var folders []string
	for _, root := range survey.Roots {
		folders = append(folders, root)
		// A folder that cannot be read holds no package either.
		filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			switch name := filepath.Base(path); {
			case err != nil:
			case entry.IsDir() && name == ".git":
				return filepath.SkipDir
			case name == FileName:
				folders = append(folders, filepath.Dir(path))
			case name == "go.mod" || filepath.Ext(name) == ".s":
				add(build, path)
			}
			return nil
		})
	}
	var faulty error
	for _, folder := range folders {
		f, err := s.Nearest(folder)
		if err != nil {
			// It is an error only for the packages under it, and may be a test's fixture.
			if slices.Contains(survey.Roots, folder) {
				faulty = err
			}
			settings.Text(err.Error())
			continue
		}
		add(settings, f.Path)
		add(settings, f.Baseline)
		survey.Checks = append(survey.Checks, s.checksOf(f, "")...)
		for _, rule := range f.Paths {
			added, _ := analyzers.Change(nil, rule.Checks)
			survey.Checks = append(survey.Checks, added...)
		}
	}
	survey.Checks = analyzers.InOrder(survey.Checks)
	survey.Settings, survey.Build = settings.Sum(), build.Sum()
	return survey, faulty
}
