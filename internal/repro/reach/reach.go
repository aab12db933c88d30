// Package reach finds ways to run the code at a site: the user's own main,
// tests and other callers that need no arguments, and calls with generated
// arguments and state. It only proposes entries; a run shows which get there.
package reach

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/passes/knowledge"
)

// Options say which entries an experiment can use.
type Options struct {
	MainOnly bool  // only the main function of a program
	Generate bool  // calls with generated arguments too
	Hold     *Hold // generate state that keeps this loop waiting
	Inline   bool  // let the compiler inline a generated call, as it does the real ones

	Goal    inspector.Cursor   // the statement to get to, if it is not the site's; state is generated for the branches before it
	Stops   []inspector.Cursor // other statements that a run must get to
	Locks   bool               // the verdict depends on the locks that a function's callers hold or release
	Mutex   ast.Expr           // the one that a contended entry locks
	Close   bool               // close the result, or else the receiver, as its user does in the end
	Ordered bool               // start nothing that could race with the call
	Twice   bool               // call the function a second time, on the same values
	Again   bool               // in one entry, call it several times, with other keys
	Keep    bool               // keep the arguments and results alive, as a caller who means to clean up would
}

// A Hold is a loop and the expressions that its exit depends on.
type Hold struct {
	Loop   ast.Node
	Polled []site.Span
	Closed bool // a polled channel may be closed, and a context cancelled
	Fails  bool // a polled call fails at once, after a close or with its context done
	Burns  bool // the question is whether it blocks, and not whether it can be preempted
}

// Each host costs a build and each entry a run.
const (
	maxImporters    = 24 // that are searched for callers
	maxRealHosts    = 3
	maxRealEntries  = 5  // in one host
	cheapExtraDeps  = 60 // what a program and the standard packages under it add to a library
	maxCallerLevels = 2
	maxCallers      = 4
)

// Hosts returns the packages from which the site may be reached, best first:
// real callers come before generated calls, unless they are costly to build.
func Hosts(ctx context.Context, s *lab.Subject, opts Options) iter.Seq[lab.Host] {
	if s.Command != nil {
		return slices.Values([]lab.Host{s.CommandHost()})
	}
	at, ok := s.Node(s.Site.Stmt)
	if !ok {
		return slices.Values([]lab.Host(nil))
	}
	if opts.Goal.Valid() {
		at = opts.Goal
	}
	// Without the importers there are fewer entries, and no wrong ones.
	importers, _ := s.Importers(ctx, s.Listing)
	slices.SortStableFunc(importers, func(a, b *lab.Listing) int { return len(a.Deps) - len(b.Deps) })
	graph := newGraph(s.Source, importers[:min(len(importers), maxImporters)])
	callers := graph.callers(at.Node())

	hosts := realHosts(s, graph, callers, opts)
	if !opts.Generate || opts.MainOnly {
		return slices.Values(hosts)
	}
	generated := generate(s.Source, at, callers, opts)
	own := func(h lab.Host) bool { return h.Package == s.Listing && h.Tests == s.Tests }
	if i := slices.IndexFunc(hosts, own); i >= 0 {
		hosts[i].Entries = append(hosts[i].Entries, generated...)
	} else if len(generated) > 0 {
		place := 0
		if len(hosts) > 0 && hosts[0].Tests == lab.NoTests && len(hosts[0].Package.Deps) <= len(s.Listing.Deps)+cheapExtraDeps {
			place = 1
		}
		hosts = slices.Insert(hosts, place, lab.Host{Package: s.Listing, Tests: s.Tests, Entries: generated})
	}
	return slices.Values(hosts)
}

// realHosts groups the roots among the callers by the harness that can call them.
func realHosts(s *lab.Subject, graph *graph, callers []caller, opts Options) []lab.Host {
	var hosts []lab.Host
	for _, c := range callers {
		entry, ok := graph.rootEntry(c)
		if !ok || c.role == initialiser && c.distance > maxCallerLevels+1 || opts.MainOnly && !entry.Main || (opts.Keep || opts.Locks) && c.role == niladic && c.syntax.(*ast.FuncDecl).Type.Results != nil {
			continue
		}
		tests := c.tests
		if c.pkg == s.Listing {
			tests = max(tests, s.Tests)
		}
		i := slices.IndexFunc(hosts, func(h lab.Host) bool { return h.Package == c.pkg && h.Tests == tests })
		if i < 0 {
			i, hosts = len(hosts), append(hosts, lab.Host{Package: c.pkg, Tests: tests})
		}
		entries := hosts[i].Entries
		switch {
		case entry.Main:
			hosts[i].Entries = slices.Insert(entries, 0, entry)
		case len(entries) < maxRealEntries && !slices.ContainsFunc(entries, func(e lab.Entry) bool { return e.Body == entry.Body }):
			hosts[i].Entries = append(entries, entry)
		}
	}
	cost := func(h lab.Host) int {
		if h.Package == s.Listing {
			return int(h.Tests-s.Tests) * cheapExtraDeps
		}
		return len(h.Package.Deps) - len(s.Listing.Deps)
	}
	slices.SortStableFunc(hosts, func(a, b lab.Host) int { return cmp.Compare(cost(a), cost(b)) })
	return hosts[:min(len(hosts), maxRealHosts)]
}

// rootEntry returns the entry for a declaration that runs with no help: main, a
// test, an initialiser, or a function without parameters that only outsiders can call.
// One that has callers is no root, since it may rely on what they set up.
func (g *graph) rootEntry(c caller) (lab.Entry, bool) {
	d := c.decl
	entry := lab.Entry{Description: d.name, Real: true, Test: d.role == test || d.role == benchmark, Body: d.name + "()"}
	switch d.role {
	case program:
		entry.Main = true
	case test:
		// The outer Run returns only when the test and its parallel subtests have.
		entry.Body = fmt.Sprintf(`t.Run("all", func(t *testing.T) { t.Run(%q, %[1]s) })`, d.name)
		if c.member != "" { // the others of its suite may take long, or wait
			entry.Description += "/" + c.member
			entry.Body = fmt.Sprintf("suiteflag.Set(\"testify.m\", %q)\n%s", "^"+c.member+"$", entry.Body)
			entry.Imports = []lab.Import{{Name: "suiteflag", Path: "flag"}}
		}
	case benchmark:
		entry.Body = "testing.Benchmark(" + d.name + ")"
	case initialiser:
		entry.Description, entry.Body = "package initialisation", "// The site runs before this function does."
	case niladic:
		if slices.ContainsFunc(g.users[d.keys[0]], func(user *decl) bool { return user != d && user.tests == d.tests }) {
			return lab.Entry{}, false
		}
	default:
		return lab.Entry{}, false
	}
	if d.pkg != g.own && d.role != initialiser {
		entry.Description = fmt.Sprintf("%s in %s", d.name, d.pkg.ImportPath)
	}
	return entry, true
}

// InCloser reports whether a statement lies in a method such as Close, and the start of a goroutine does not.
func InCloser(statement, start inspector.Cursor) bool {
	for cur := range statement.Enclosing((*ast.FuncDecl)(nil)) {
		return slices.Contains(knowledge.ClosingMethods(), cur.Node().(*ast.FuncDecl).Name.Name) && !cur.Contains(start)
	}
	return false
}
