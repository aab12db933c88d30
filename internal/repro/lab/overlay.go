package lab

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"gmplint.example/gmplint/internal/repro/trial"
)

const probeFolder = "gmplintprobe"

// The paths, in gmplint's own module, of the packages that a probe may import.
var (
	probeImport  = regexp.MustCompile(`"[^"\s]+/internal/repro/[^"\s]+/probe"`)
	stacksImport = regexp.MustCompile(`"[^"\s]+/internal/repro/lab/stacks"`)
)

//go:embed stacks/stacks.go world/world.go world/client.go
var helperFiles embed.FS

func (h *Harness) overlay(ctx context.Context, asProgram bool) (o trial.Overlay, err error) {
	s := h.subject
	o.Base = s.goFlag("overlay")
	home, err := h.home(ctx, &o)
	if err != nil {
		return o, err
	}
	if module := cmp.Or(h.cached, s.Listing.Module); module != nil && trial.Within(module.Dir, s.Toolchain.GOMODCACHE) {
		patch, err := s.useCopy(module, home)
		if err != nil {
			return o, err
		}
		o.Copied, o.Edited = trial.Module{Dir: module.Dir, GoMod: module.GoMod}, append(o.Edited, patch)
	}
	if s.Command == nil {
		// Hiding tests saves compiling them, and keeps their TestMain from running.
		o.Hidden = trial.Hidden{Dir: h.host.Package.Dir, Internal: h.host.Tests < InternalTests, External: h.host.Tests < ExternalTests, Broken: h.broken}
	}
	if h.test != nil {
		o.Added = append(o.Added, *h.test)
		return o, nil
	}

	probePath := path.Join(home.Path, probeFolder)
	if err := h.addProbe(&o, filepath.Join(home.Dir, probeFolder), probePath); err != nil {
		return o, err
	}
	imports := map[string]string{} // more of them, by file
	for file := range h.edits {
		imports[file] = ""
	}
	if s.Command != nil {
		imports[s.Site.Stmt.File] = h.addAnnouncer(&o, home)
	}
	for _, file := range slices.Sorted(maps.Keys(imports)) {
		patch, err := h.patch(file, probePath, imports[file])
		if err != nil {
			return o, err
		}
		o.Edited = append(o.Edited, patch)
	}
	if s.Command != nil {
		return o, nil
	}
	files, err := h.ownFiles(h.drivePath(probePath), asProgram)
	o.Added = append(files, o.Added...)
	return o, err
}

// drivePath returns the path of the package that has func Drive.
func (h *Harness) drivePath(probePath string) string {
	if _, err := fs.Stat(h.probe, "probe/drive"); err == nil {
		return probePath + "/drive"
	}
	return probePath
}

// home returns the module that the probe package joins. Dependencies can import a main module's packages.
func (h *Harness) home(ctx context.Context, o *trial.Overlay) (*Module, error) {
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
	o.Added = append(o.Added, trial.File{Path: filepath.Join(s.Dir, "go.mod"), Name: "go.mod.txt", Text: []byte(goMod)})
	return &Module{Path: "gmplintharness", Dir: s.Dir}, nil
}

// useCopy returns the patch that makes home use the overlay's copy of a module.
func (l *Lab) useCopy(module, home *Module) (trial.Patch, error) {
	text, err := l.Files.ReadFile(home.GoMod)
	if err != nil {
		return trial.Patch{}, err
	}
	goMod, err := modfile.Parse(home.GoMod, text, nil)
	if err != nil {
		return trial.Patch{}, err
	}
	patch := trial.Patch{Path: home.GoMod, Checksum: trial.Checksum(text)}
	for _, replace := range goMod.Replace {
		if line := replace.Syntax; replace.Old.Path == module.Path {
			patch.Edits = append(patch.Edits, trial.Edit{Line: line.Start.Line, Start: line.Start.Byte, End: line.End.Byte})
		}
	}
	replace := fmt.Sprintf("\nreplace %q => %q\n", module.Path, trial.CopyDir)
	patch.Edits = append(patch.Edits, trial.Edit{Line: 1 + strings.Count(string(text), "\n"), Start: len(text), End: len(text), Text: replace})
	return patch, nil
}

func (h *Harness) addProbe(o *trial.Overlay, dir, importPath string) error {
	if h.probe == nil {
		return errors.New("the harness has no probe")
	}
	usesStacks := false
	add := func(files fs.FS, name, kept string) error {
		text, err := fs.ReadFile(files, name)
		usesStacks = usesStacks || stacksImport.Match(text)
		text = probeImport.ReplaceAllLiteral(text, fmt.Appendf(nil, "%q", importPath))
		text = stacksImport.ReplaceAllLiteral(text, fmt.Appendf(nil, "%q", importPath+"/stacks"))
		o.Added = append(o.Added, trial.File{Path: filepath.Join(dir, strings.TrimPrefix(kept, "probe")), Name: kept, Text: text})
		return err
	}
	err := fs.WalkDir(h.probe, "probe", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		return add(h.probe, name, name)
	})
	if h.linksLeakGC() {
		o.Added = append(o.Added, trial.File{Path: filepath.Join(dir, "leakgc.go"), Name: "probe/leakgc.go", Text: []byte(leakGC)})
	}
	if err == nil && usesStacks {
		err = add(helperFiles, "stacks/stacks.go", "probe/stacks/stacks.go")
	}
	edits := slices.Concat(slices.Collect(maps.Values(h.edits))...)
	if err == nil && mentions(edits, WorldName+".") {
		err = add(helperFiles, "world/world.go", "probe/world/world.go")
	}
	if err == nil && mentions(edits, WorldClient) {
		err = add(helperFiles, "world/client.go", "probe/world/client.go")
	}
	return err
}
