package golist

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/internal/source"
)

// A Snapshot is the state of the files and folders that decide a graph. It is
// empty when there is no cache.
type Snapshot struct {
	Entries map[string]*Entry // by absolute path
}

type entryKind int8

const (
	wholeFile entryKind = iota // any change may change the graph
	goFile                     // only a change of its header may
	listing                    // a folder, of which the names count
)

// An Entry is the state of one file or folder, which need not exist.
type Entry struct {
	Kind   entryKind
	Sum    string // of the content; "" if unreadable
	Header string // of a goFile, the sum of the part that go list reads

	// An installed file counts as unchanged while its size and time are. The
	// user's files are always read.
	Installed     bool
	Size, ModTime int64
}

// Sum returns a text that identifies the content of a file, or "" if it was not recorded.
func (s Snapshot) Sum(path string) string {
	if entry := s.Entries[path]; entry != nil {
		return entry.Sum
	}
	return ""
}

// Matches reports whether content is what the file held when the snapshot was taken.
func (s Snapshot) Matches(path string, content []byte) bool {
	entry := s.Entries[path]
	return entry != nil && entry.Sum == sum(content)
}

func sum(content []byte) string {
	digest := store.Sum(content)
	return string(digest[:])
}

// take records the state of every entry. It reports whether all had settled
// before go list started, and so are what go list saw.
func (s Snapshot) take(previous *Graph, started time.Time) (settled bool) {
	var unsettled atomic.Bool
	s.each(func(path string, entry *Entry) {
		if previous != nil {
			if old := previous.Snapshot.Entries[path]; old != nil && old.untouched(path) {
				*entry = *old
				return
			}
		}
		content := entry.read(path)
		if entry.Kind == goFile {
			entry.Header = headerSum(content)
		}
		if info, err := os.Stat(path); err == nil {
			entry.Size, entry.ModTime = info.Size(), info.ModTime().UnixNano()
			if !isSettled(info.ModTime(), started) {
				unsettled.Store(true)
			}
		}
	})
	return !unsettled.Load()
}

// cover replaces the sums of the files that an overlay replaces.
func (s Snapshot) cover(overlay source.Overlay) {
	for path, content := range overlay {
		s.Entries[path] = &Entry{Sum: sum(content)}
	}
}

// isSettled allows for the clock of a file system being coarser than ours.
func isSettled(modified, started time.Time) bool {
	tick := 20 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return modified.Add(tick).Before(started)
}

// refresh brings the sums up to date, and reports whether go list would still give the same graph.
func (s Snapshot) refresh() bool {
	var stale atomic.Bool
	s.each(func(path string, entry *Entry) {
		if stale.Load() || entry.untouched(path) {
			return
		}
		before := entry.Sum
		content := entry.read(path)
		// An installed file that was touched is listed again, to record its new time.
		if entry.Installed && before != "" || entry.Sum != before && (entry.Kind != goFile || headerSum(content) != entry.Header) {
			entry.ModTime = 0
			stale.Store(true)
		}
	})
	return !stale.Load()
}

func (e *Entry) untouched(path string) bool {
	if !e.Installed {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() == e.Size && info.ModTime().UnixNano() == e.ModTime
}

// read sets the entry's sum, and returns a file's content.
func (e *Entry) read(path string) []byte {
	if e.Kind == listing {
		digest := store.NewHasher().Text(folderNames(path)...).Sum()
		e.Sum = string(digest[:])
		return nil
	}
	content, err := os.ReadFile(path)
	if e.Sum = ""; err == nil {
		e.Sum = sum(content)
	}
	return content
}

// headerSum identifies the build constraints, package clause and imports of a
// Go file. All of the file counts if it is input to cgo, or is malformed.
func headerSum(content []byte) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil || slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value[1:len(spec.Path.Value)-1] == "C" }) {
		return sum(content)
	}
	return sum(content[:file.End()-file.FileStart])
}

// each visits the entries in parallel.
func (s Snapshot) each(visit func(path string, entry *Entry)) {
	paths := slices.Collect(maps.Keys(s.Entries))
	var group sync.WaitGroup
	for chunk := range slices.Chunk(paths, len(paths)/runtime.GOMAXPROCS(0)+1) {
		group.Go(func() {
			for _, path := range chunk {
				visit(path, s.Entries[path])
			}
		})
	}
	group.Wait()
}
