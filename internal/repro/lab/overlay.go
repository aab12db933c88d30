package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

const probeFolder = "gmplintprobe"

// probeImport matches a probe package's path in gmplint's own module.
var probeImport = regexp.MustCompile(`"[^"\s]+/internal/repro/[^"\s]+/probe"`)

// An overlay collects the files that the go command sees in place of the user's.
type overlay struct {
	dir     string            // where they are written
	Replace map[string]string // the format of go build -overlay
	copies  map[string]string // the copy of each module that the module cache protects
	hasFile map[string]bool   // in dir
}

func (o *overlay) flags(l *Lab) ([]string, error) {
	text, err := json.MarshalIndent(o, "", "\t")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(o.dir, "overlay.json")
	return append(l.buildFlags(), "-overlay="+file), os.WriteFile(file, text, 0o666)
}

func (h *Harness) overlay(ctx context.Context, dir string) (*overlay, error) {
	o := &overlay{dir: dir, Replace: map[string]string{}, copies: map[string]string{}, hasFile: map[string]bool{}}
	home, err := h.home(ctx, o)
	if err != nil {
		return nil, err
	}
	if module := cmp.Or(h.cached, h.subject.Listing.Module); module != nil && within(module.Dir, h.subject.Toolchain.GOMODCACHE) {
		if err := o.copyModule(module, home); err != nil {
			return nil, fmt.Errorf("copying %s out of the module cache: %w", module.Path, err)
		}
	}
	probePath := path.Join(home.Path, probeFolder)
	if err := o.addProbe(h.probe, filepath.Join(home.Dir, probeFolder), probePath); err != nil {
		return nil, err
	}
	imports := map[string]string{} // more of them, by file
	for file := range h.edits {
		imports[file] = ""
	}
	if h.subject.Command != nil {
		if imports[h.subject.Site.Stmt.File], err = h.addAnnouncer(o, home); err != nil {
			return nil, err
		}
	}
	for _, file := range slices.Sorted(maps.Keys(imports)) {
		text, err := h.edited(file, probePath, imports[file])
		if err != nil {
			return nil, err
		}
		if err := o.add(file, filepath.Base(file), text); err != nil {
			return nil, err
		}
	}
	if h.subject.Command != nil {
		return o, nil
	}
	if _, err := fs.Stat(h.probe, "probe/drive"); err == nil {
		probePath += "/drive"
	}
	return o, h.addTests(o, probePath)
}

// home returns the module that the probe package joins. Dependencies can import a main module's packages.
func (h *Harness) home(ctx context.Context, o *overlay) (*Module, error) {
	s := h.subject
	if s.Listing.Standard {
		return &Module{Dir: filepath.Join(s.Toolchain.GOROOT, "src")}, nil
	}
	if module := s.Listing.Module; module != nil && module.Main {
		return module, nil
	}
	modules, err := s.mainModules(ctx)
	if err != nil {
		return nil, err
	}
	if len(modules) > 0 {
		return modules[0], nil
	}
	// Files outside any module get the toolchain's language version.
	release, _, _ := strings.Cut(s.Toolchain.GOVERSION, " ")
	goMod := "module gmplintharness\n\ngo " + strings.TrimPrefix(version.Lang(release), "go") + "\n"
	return &Module{Path: "gmplintharness", Dir: s.Dir}, o.add(filepath.Join(s.Dir, "go.mod"), "go.mod.txt", []byte(goMod))
}

// copyModule makes home use a copy of a module, since an overlay cannot touch the module cache.
func (o *overlay) copyModule(module, home *Module) error {
	target := filepath.Join(o.dir, "module")
	if err := os.CopyFS(target, os.DirFS(module.Dir)); err != nil {
		return err
	}
	o.copies[module.Dir] = target

	// The go command makes up this file for a module that has none.
	own, err := os.ReadFile(module.GoMod)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(target, "go.mod"), own, 0o666); err != nil {
		return err
	}
	text, err := os.ReadFile(home.GoMod)
	if err != nil {
		return err
	}
	goMod, err := modfile.Parse(home.GoMod, text, nil)
	if err != nil {
		return err
	}
	if err := goMod.AddReplace(module.Path, "", target, ""); err != nil {
		return err
	}
	goMod.Cleanup()
	return o.add(home.GoMod, "go.mod.txt", modfile.Format(goMod.Syntax))
}

func (o *overlay) addProbe(files fs.FS, dir, importPath string) error {
	if files == nil {
		return errors.New("the harness has no probe")
	}
	return fs.WalkDir(files, "probe", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		text = probeImport.ReplaceAllLiteral(text, fmt.Appendf(nil, "%q", importPath))
		return o.add(filepath.Join(dir, strings.TrimPrefix(name, "probe")), name, text)
	})
}

// addTests adds the harness's test files and hides those that it does not need,
// which saves compiling them and keeps their TestMain from running.
func (h *Harness) addTests(o *overlay, drivePath string) error {
	pkg := h.host.Package
	var hidden []string
	if h.host.Tests < InternalTests {
		hidden = append(hidden, pkg.TestGoFiles...)
	}
	if h.host.Tests < ExternalTests {
		hidden = append(hidden, pkg.XTestGoFiles...)
	}
	for _, name := range hidden {
		o.Replace[o.copyOf(filepath.Join(pkg.Dir, name))] = ""
	}
	files, err := h.testFiles(drivePath)
	for name, text := range files {
		err = errors.Join(err, o.add(filepath.Join(pkg.Dir, name), name, text))
	}
	return err
}

// add makes the go command read text for file. It is kept under name, or a variant of that.
func (o *overlay) add(file, name string, text []byte) error {
	for o.hasFile[name] {
		name = filepath.Join("other", name)
	}
	o.hasFile[name] = true
	kept := filepath.Join(o.dir, name)
	o.Replace[o.copyOf(file)] = kept
	return errors.Join(os.MkdirAll(filepath.Dir(kept), 0o777), os.WriteFile(kept, text, 0o666))
}

// copyOf returns the path by which the go command knows one of the user's files.
func (o *overlay) copyOf(file string) string {
	for original, copied := range o.copies {
		file = rebase(file, original, copied)
	}
	return file
}

// originalOf is the inverse of copyOf.
func (o *overlay) originalOf(file string) string {
	for original, copied := range o.copies {
		file = rebase(file, copied, original)
	}
	return file
}

func rebase(file, from, to string) string {
	if within(file, from) {
		return to + file[len(from):]
	}
	return file
}

func within(file, dir string) bool {
	return dir != "" && strings.HasPrefix(file, dir+string(filepath.Separator))
}
