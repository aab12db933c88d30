package golist

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/build"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver/store"
)

// listed is a package as go list prints it. Only these fields are asked for,
// which spares go the work of embedded files, build stamps and staleness.
type listed struct {
	ImportPath, Name, Dir, ForTest string
	Match                          []string
	Standard                       bool
	GoFiles, CgoFiles, SFiles      []string
	CompiledGoFiles                []string
	Imports                        []string
	ImportMap                      map[string]string
	Module                         *struct{ Path, Version, GoVersion, Dir, GoMod string }
	Error                          *struct {
		Pos, Err    string
		ImportStack []string
	}
}

// Load answers the query, from the cache if nothing that decides the answer has changed.
func (q *Query) Load(ctx context.Context, cache *store.Store) (*Graph, error) {
	settings, err := q.settings(ctx)
	if err != nil {
		return nil, err
	}
	if settings["GOMOD"] == os.DevNull && settings["GOWORK"] == "" && slices.ContainsFunc(q.Patterns, build.IsLocalImport) {
		return nil, fmt.Errorf("no go.mod in %s or above it: run gmplint inside a module, name a module's folder, "+
			"or make one with go mod init", q.Dir)
	}
	key := q.key(settings)
	previous := store.Get[Graph](cache, key)
	overlay, err := q.overlay(settings)
	if err != nil {
		return nil, err
	}
	if previous != nil && len(overlay) == 0 && previous.Snapshot.refresh() {
		return previous, nil
	}
	flags, remove, err := scratchFlags(q.Dir, settings, overlay)
	defer remove()
	if q.flags = flags; err != nil {
		return nil, err
	}

	started := time.Now()
	b, err := q.build(ctx, settings)
	if err != nil {
		return nil, err
	}
	b.graph.Overlay = overlay
	if cache.Usable() {
		b.graph.Snapshot = q.watch(b)
		settled := b.graph.Snapshot.take(previous, started)
		b.graph.Snapshot.cover(overlay)
		if settled && q.watchable(b.graph) {
			store.Put(cache, key, b.graph)
		}
	}
	return b.graph, nil
}

func (q *Query) key(settings Settings) store.Digest {
	h := store.NewHasher().Text("graph", q.Dir, q.Tags).Bool(q.Tests, q.Importers).Text(q.Patterns...).Text(q.optional...).Text(q.Cgo...)
	for _, name := range settingNames {
		h.Text(settings[name])
	}
	for _, entry := range q.Env {
		if strings.HasPrefix(entry, "CGO_") || strings.HasPrefix(entry, "PKG_CONFIG") {
			h.Text(entry)
		}
	}
	return h.Sum()
}

func (q *Query) build(ctx context.Context, settings Settings) (*builder, error) {
	list, err := q.list(ctx, q.searched(), "-deps", fmt.Sprint("-test=", q.Tests))
	if err != nil {
		return nil, err
	}
	matched := slices.Clone(q.optional)
	list = slices.DeleteFunc(list, func(p *listed) bool {
		matched = append(matched, p.Match...)
		return q.excused(p)
	})
	b := newBuilder(q.Dir, settings, list, q.wanted(list))
	for _, pattern := range q.Patterns {
		if !slices.Contains(matched, pattern) && (len(list) == 0 || strings.Contains(pattern, "...")) {
			b.graph.Problems = append(b.graph.Problems, site.Problem{Message: fmt.Sprintf(
				"%s matches no packages in %s: check the pattern, -tags and -target", pattern, q.Dir)})
		}
	}
	return b, q.runCgo(ctx, b)
}

// searched returns the patterns of the packages that may be reported on.
func (q *Query) searched() []string {
	if q.Importers && !q.namesFiles() && findUp(q.Dir, "go.mod") == q.Dir {
		return append(slices.Clip(q.Patterns), "./...")
	}
	return q.Patterns
}

// wanted returns the test for a package that is named, or imports one that is.
func (q *Query) wanted(list []*listed) func(*listed) bool {
	if !q.Importers {
		return func(*listed) bool { return true }
	}
	affected := map[string]bool{} // by path
	for grew := true; grew; {
		grew = false
		for _, p := range list {
			named := slices.ContainsFunc(p.Match, func(pattern string) bool { return slices.Contains(q.Patterns, pattern) })
			imports := slices.ContainsFunc(p.Imports, func(id string) bool { return affected[id] })
			if !affected[p.ImportPath] && (named || imports || affected[p.path()] || affected[strings.TrimSuffix(p.path(), "_test")]) {
				affected[p.ImportPath], grew = true, true
			}
		}
	}
	return func(p *listed) bool { return affected[p.ImportPath] }
}

// excused reports whether p was named only through files, none of which is built for this target.
func (q *Query) excused(p *listed) bool {
	return p.Error != nil && strings.HasPrefix(p.Error.Err, "build constraints exclude all Go files") && p.Error.Pos == "" &&
		len(p.Match) > 0 && !slices.ContainsFunc(p.Match, func(pattern string) bool {
		return slices.Contains(q.Patterns, pattern) && !slices.Contains(q.optional, pattern)
	})
}

func (q *Query) list(ctx context.Context, patterns []string, flags ...string) ([]*listed, error) {
	var fields []string
	for field := range reflect.TypeFor[listed]().Fields() {
		fields = append(fields, field.Name)
	}
	// A profile would give a main package its own copy of every dependency.
	args := append([]string{"list", "-e", "-pgo=off", "-buildvcs=false", "-json=" + strings.Join(fields, ",")}, slices.Concat(flags, q.flags)...)
	if q.Tags != "" {
		args = append(args, "-tags="+q.Tags)
	}
	out, err := q.goCommand(ctx, append(append(args, "--"), patterns...)...)
	if err != nil {
		return nil, err
	}
	var list []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		list = append(list, p)
	}
	return list, nil
}
