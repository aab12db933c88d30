package repro

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/sandbox"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Saved is a harness on disk: a module that needs nothing but the go command and the user's code.
type Saved struct {
	Dir                 string
	Experiment, Control []string // commands to run in Dir; Control may be nil
	Regression          string   // a test file to commit, if there is one
}

// stamp is the file by which a saved harness is told from a folder of the user's.
const stamp = "experiment.json"

//go:embed saved/*.tmpl
var savedFiles embed.FS

var savedTemplates = template.Must(template.ParseFS(savedFiles, "saved/*.tmpl"))

// keepFolders names a folder under keep for each site. All are empty if keep is.
func keepFolders(keep string, sites []site.Site) ([]string, error) {
	folders := make([]string, len(sites))
	if keep == "" {
		return folders, nil
	}
	keep, err := filepath.Abs(keep)
	if err != nil {
		return nil, err
	}
	uses := map[string]int{}
	for i, s := range sites {
		name := fmt.Sprintf("%s-%s-%s-%d", s.Check, filepath.Base(s.Package), strings.TrimSuffix(filepath.Base(s.At.File), ".go"), s.At.Line)
		if uses[name]++; uses[name] > 1 {
			name += fmt.Sprintf(".%d", uses[name])
		}
		folders[i] = filepath.Join(keep, name)
	}
	return folders, os.MkdirAll(keep, 0o777)
}

func save(ctx context.Context, dir string, proof Proof) (*Saved, error) {
	saved, err := writeModule(ctx, dir, proof)
	if err != nil {
		return nil, fmt.Errorf("keeping the harness of %s: %w", proof.Site.At, err)
	}
	return saved, nil
}

func writeModule(ctx context.Context, dir string, proof Proof) (saved *Saved, err error) {
	if _, err := os.Stat(filepath.Join(dir, stamp)); err == nil {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	saved = &Saved{Dir: dir}
	if saved.Experiment, err = writePlan(ctx, dir, "experiment", proof.Experiment); err != nil {
		return nil, err
	}
	if proof.Control != nil {
		if saved.Control, err = writePlan(ctx, dir, "control", proof.Control); err != nil {
			return nil, err
		}
	}
	if test := proof.Regression; test != nil {
		saved.Regression = filepath.Join(dir, "_regression", test.Name)
		if err := writeFile(saved.Regression, test.Text); err != nil {
			return nil, err
		}
	}
	for name, source := range map[string]fs.FS{"sandbox": sandbox.Source, "trial": trial.Source} {
		if err := os.CopyFS(filepath.Join(dir, "internal", "repro", name), source); err != nil {
			return nil, err
		}
	}
	proof.Saved = saved
	for _, file := range savedTemplates.Templates() {
		var text strings.Builder
		err = errors.Join(err, file.Execute(&text, proof), writeFile(filepath.Join(dir, strings.TrimSuffix(file.Name(), ".tmpl")), []byte(text.String())))
	}
	return saved, err
}

// writePlan saves one run and returns its command. The underscore hides the overlay files from the go command.
func writePlan(ctx context.Context, dir, name string, replay *lab.Replay) ([]string, error) {
	build, err := replay.Harness.Only(replay.Spec.Entry).Write(ctx, filepath.Join(dir, "_"+name))
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(trial.Plan{Build: build, Spec: replay.Spec}, "", "\t")
	if err != nil {
		return nil, err
	}
	return []string{"go", "run", ".", name}, writeFile(filepath.Join(dir, name+".json"), text)
}

func writeFile(name string, text []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, 0o666))
}
