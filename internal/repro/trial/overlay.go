package trial

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Overlay is all that a harness's build sees in place of the user's files.
type Overlay struct {
	Base   string  `json:",omitempty"` // the user's own overlay file, from GOFLAGS
	Hidden Hidden  `json:",omitzero"`
	Added  []File  `json:",omitempty"`
	Edited []Patch `json:",omitempty"`
	Copied Module  `json:",omitzero"` // no overlay can touch the module cache, so a module there is copied
}

// Hidden names the test files of a folder that a harness does without.
type Hidden struct {
	Dir                string
	Internal, External bool     `json:",omitempty"`
	Broken             []string `json:",omitempty"`
}

// A File is added at Path. A saved harness keeps its text under Name.
type File struct {
	Path, Name string
	Text       []byte `json:"-"`
}

// A Patch holds the edits to one file, in order, and the Checksum of the text that they fit.
type Patch struct {
	Path, Checksum string
	Edits          []Edit
}

// An Edit replaces the bytes from Start to End.
type Edit struct {
	Line       int // for readers
	Start, End int
	Text       string
}

// A Module is a folder of the module cache, and the go.mod that the go command uses for it.
type Module struct{ Dir, GoMod string }

// CopyDir stands, in an edit to go.mod, for the folder that holds the copied module.
const CopyDir = "${COPY}"

// ErrChanged means that a patch was made for another version of its file.
var ErrChanged = errors.New("the code has changed since the harness was made")

// Checksum identifies a version of a file.
func Checksum(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

// A View maps a path to the file that the go command reads for it, or to "" if it sees none.
type View map[string]string

// ReadView reads a file in the format of go build -overlay, for a go command that runs in dir. The name may be empty.
func ReadView(file, dir string) (View, error) {
	view := View{}
	if file == "" {
		return view, nil
	}
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	text, err := os.ReadFile(absolute(file))
	if err != nil {
		return nil, err
	}
	var overlay struct{ Replace View }
	if err := json.Unmarshal(text, &overlay); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for path, kept := range overlay.Replace {
		view[filepath.Clean(absolute(path))] = absolute(kept)
	}
	return view, nil
}

// ReadFile returns a file as the go command sees it.
func (v View) ReadFile(path string) ([]byte, error) {
	kept, replaced := v[path]
	switch {
	case !replaced:
		return os.ReadFile(path)
	case kept == "":
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return os.ReadFile(kept)
}

// copyIn returns the folder under dir that write copies a module to.
func copyIn(dir string) string { return filepath.Join(dir, "module") }

// write puts the overlay's files in dir, for a go command that runs in workDir.
func (o Overlay) write(dir, workDir string) (View, error) {
	view, err := ReadView(o.Base, workDir)
	if err != nil {
		return nil, err
	}
	files := slices.Clone(o.Added)
	for _, patch := range o.Edited {
		text, err := patch.apply(view, copyIn(dir))
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: patch.Path, Text: text})
	}
	for _, path := range o.Hidden.files(view) {
		view[Rebase(path, o.Copied.Dir, copyIn(dir))] = ""
	}
	for i, file := range files {
		kept := filepath.Join(dir, fmt.Sprint(i, "_", filepath.Base(file.Path)))
		view[Rebase(file.Path, o.Copied.Dir, copyIn(dir))] = kept
		if err := os.WriteFile(kept, file.Text, 0o666); err != nil {
			return nil, err
		}
	}
	return view, o.Copied.copyTo(copyIn(dir))
}

func (p Patch) apply(view View, copyDir string) ([]byte, error) {
	text, err := view.ReadFile(p.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && Checksum(text) != p.Checksum {
		return nil, fmt.Errorf("%s: %w", p.Path, ErrChanged)
	} else if err != nil {
		return nil, err
	}
	var out []byte
	done := 0
	for _, edit := range p.Edits {
		if edit.Start < done || edit.End < edit.Start || edit.End > len(text) {
			return nil, fmt.Errorf("cannot place the probes in %s", p.Path)
		}
		if filepath.Ext(p.Path) == ".mod" {
			edit.Text = strings.ReplaceAll(edit.Text, CopyDir, filepath.ToSlash(copyDir))
		}
		out = append(append(out, text[done:edit.Start]...), edit.Text...)
		done = edit.End
	}
	return append(out, text[done:]...), nil
}

// files reads the folder anew, since a checkout gains tests after a harness is saved.
func (h Hidden) files(view View) (hidden []string) {
	var paths []string
	entries, _ := os.ReadDir(h.Dir) // a folder may exist in the user's overlay alone
	for _, entry := range entries {
		paths = append(paths, filepath.Join(h.Dir, entry.Name()))
	}
	for path := range view {
		paths = append(paths, path)
	}
	for _, path := range paths {
		if filepath.Dir(path) != h.Dir || !strings.HasSuffix(path, "_test.go") {
			continue
		}
		text, _ := view.ReadFile(path) // one that cannot be read does not parse
		header, err := parser.ParseFile(token.NewFileSet(), path, string(text), parser.PackageClauseOnly)
		if err != nil || slices.Contains(h.Broken, filepath.Base(path)) || h.Internal || h.External && strings.HasSuffix(header.Name.Name, "_test") {
			hidden = append(hidden, path)
		}
	}
	return hidden
}

func (m Module) copyTo(dir string) error {
	if m.Dir == "" {
		return nil
	}
	goMod, err := os.ReadFile(m.GoMod) // the go command makes one up for a module that has none
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(m.Dir)); err != nil {
		return fmt.Errorf("copying %s out of the module cache: %w", m.Dir, err)
	}
	return os.WriteFile(filepath.Join(dir, "go.mod"), goMod, 0o666)
}

// Within reports whether path is dir or lies under it.
func Within(path, dir string) bool {
	return dir != "" && (path == dir || strings.HasPrefix(path, dir+string(filepath.Separator)))
}

// Rebase moves a path that is within one folder to another.
func Rebase(path, from, to string) string {
	if Within(path, from) {
		return to + path[len(from):]
	}
	return path
}
