package lab

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/repro/trial"
)

// CommandHost returns the host whose one entry is the user's own command.
func (s *Subject) CommandHost() Host {
	entry := Entry{Description: strings.Join(s.Command, " "), Real: true, Command: true, Main: s.Listing.Name == "main" && s.Tests == NoTests}
	return Host{Package: s.Listing, Tests: s.Tests, Entries: []Entry{entry}}
}

// RunsCommand reports whether the harness is for the user's own command, which gets no sandbox.
func (h *Harness) RunsCommand() bool { return h.subject.Command != nil }

const announcer = `package announce

import "syscall"

func init() { println("gmplint: ` + trial.Announce + `", syscall.Getpid()) }
`

// addAnnouncer makes every program that holds the site report its process id and
// start the probe's monitors, since no harness calls Drive. It returns the edit
// for the site's file.
func (h *Harness) addAnnouncer(o *trial.Overlay, home *Module) string {
	probePath := path.Join(home.Path, probeFolder)
	o.Added = append(o.Added, trial.File{Path: filepath.Join(home.Dir, probeFolder, "announce", "announce.go"), Name: "probe/announce.go", Text: []byte(announcer)})
	return fmt.Sprintf("; import _ %q; import _ %q", probePath+"/announce", h.drivePath(probePath))
}

// commandBuild returns the build that the user's own command does.
func (l *Lab) commandBuild(env, flags []string, o trial.Overlay) trial.Build {
	// Package by package and verbosely, go test passes output on as it comes.
	flags = slices.Concat(l.goFlags(), flags, []string{"-p=1", "-v", "-count=1", "-vet=off"})
	return trial.Build{Dir: l.Dir, Env: env, Args: flags, Command: l.Command, Overlay: o}
}

// OwnPackages returns those of the user's packages that a host's program may hold.
func (s *Subject) OwnPackages(ctx context.Context, host Host) ([]*Listing, error) {
	all, err := s.ownPackages(ctx)
	if err != nil {
		return nil, err
	}
	roots := []*Listing{host.Package}
	if s.Command != nil {
		importers, _ := s.Importers(ctx, host.Package) // it fails only where ownPackages does
		roots = append(roots, importers...)
	}
	held := slices.Clone(roots)
	for _, p := range all {
		isRoot := func(root *Listing) bool { return root.ImportPath == p.ImportPath }
		imports := func(root *Listing) bool { return slices.Contains(root.Deps, p.ImportPath) }
		if !slices.ContainsFunc(roots, isRoot) && slices.ContainsFunc(roots, imports) {
			held = append(held, p)
		}
	}
	return held, nil
}
