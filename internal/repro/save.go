package repro

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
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
	RegressionFor       string   // the folder that it belongs in
	NoRegression        string   // why the experiment's test was not kept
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

func save(ctx context.Context, dir string, subject *lab.Subject, proof Proof) (*Saved, error) {
	saved, err := writeModule(ctx, dir, subject, proof)
	if err != nil {
		return nil, fmt.Errorf("keeping the harness of %s: %w", proof.Site.At, err)
	}
	return saved, nil
}

func writeModule(ctx context.Context, dir string, subject *lab.Subject, proof Proof) (saved *Saved, err error) {
	if _, err := os.Stat(filepath.Join(dir, stamp)); err == nil {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	saved = &Saved{Dir: dir}
	p := packer{subject, dir, map[string][]byte{}}
	instead := ""
	if proof.Regression != nil && subject.Command == nil { // a test cannot stand for a command
		test, err := subject.Test(ctx, proof.Regression)
		if err != nil {
			saved.NoRegression = err.Error()
		} else {
			saved.Regression, saved.RegressionFor = filepath.Join(dir, p.keep(regression, filepath.Base(test.Path), test.Text)), filepath.Dir(test.Path)
		}
		ctx = context.WithoutCancel(ctx) // the test may have used up the budget, and the rest takes no time
		if err == nil && test.Replay != nil {
			instead = regression
			if _, err := p.plan(ctx, regression, test.Replay, ""); err != nil {
				return nil, err
			}
		}
	}
	if saved.Experiment, err = p.plan(ctx, "experiment", proof.Experiment, instead); err != nil {
		return nil, err
	}
	if proof.Control != nil {
		if saved.Control, err = p.plan(ctx, "control", proof.Control, ""); err != nil {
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
		err = errors.Join(err, file.Execute(&text, proof))
		// Nothing that is handed on names a folder of this machine.
		p.files[strings.TrimSuffix(file.Name(), ".tmpl")] = []byte(strings.NewReplacer(dir+string(filepath.Separator), "", subject.Checkout()+string(filepath.Separator), "", subject.Checkout(), ".").Replace(text.String()))
	}
	for name, text := range p.files {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, 0o666))
	}
	return saved, err
}

// regression names the plan and the folder of a regression test.
const regression = "regression"

// A packer collects the files of a saved harness.
type packer struct {
	*lab.Subject
	dir   string
	files map[string][]byte // by their names in dir
}

// keep adds a file of a plan, unless the experiment has the same, and returns its name.
// The underscore hides it from the go command.
func (p packer) keep(plan, name string, text []byte) string {
	if shared := path.Join("_experiment", name); bytes.Equal(p.files[shared], text) {
		return shared
	}
	name = path.Join("_"+plan, name)
	p.files[name] = text
	return name
}

// plan adds one run and returns its command.
func (p packer) plan(ctx context.Context, name string, replay *lab.Replay, instead string) ([]string, error) {
	build, err := replay.Harness.Only(replay.Spec.Entry).Describe(ctx)
	if err != nil {
		return nil, err
	}
	plan := trial.Plan{Instead: instead, Spec: replay.Spec, Build: build.MapPaths(p.portable)}
	plan.Spec.Entry = 0
	for i, file := range plan.Build.Overlay.Added {
		plan.Build.Overlay.Added[i].Name = p.keep(name, file.Name, file.Text)
	}
	here, hereErr := filepath.EvalSymlinks(p.dir)
	checkout, checkoutErr := filepath.EvalSymlinks(p.Checkout())
	if err := errors.Join(hereErr, checkoutErr); err != nil {
		return nil, err
	}
	plan.Checkout = relative(here, checkout)

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "\t")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plan)
	p.files[name+".json"] = text.Bytes()
	return []string{"go", "run", ".", name}, err
}

// portable returns an absolute path in terms of the roots that a plan has.
func (p packer) portable(file string) string {
	root, dir := trial.RootCheckout, p.Checkout()
	switch {
	case !filepath.IsAbs(file):
		return file
	case trial.Within(file, p.Toolchain.GOROOT):
		root, dir = trial.RootGo, p.Toolchain.GOROOT
	case trial.Within(file, p.Toolchain.GOMODCACHE):
		root, dir = trial.RootModules, p.Toolchain.GOMODCACHE
	}
	if file = relative(dir, file); filepath.IsAbs(file) {
		return file
	}
	return strings.TrimSuffix(root+"/"+file, "/.")
}

// relative returns file as it is if no relative path leads there, as to another volume.
func relative(dir, file string) string {
	if way, err := filepath.Rel(dir, file); err == nil {
		return filepath.ToSlash(way)
	}
	return file
}
