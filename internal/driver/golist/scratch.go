package golist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gmplint.example/gmplint/internal/source"
	"gmplint.example/gmplint/passes/target"
)

// overlayFile is the file that go's -overlay flag names.
type overlayFile struct{ Replace map[string]string }

// overlay returns the overlay of GOFLAGS, under the query's own.
func (q *Query) overlay(settings Settings) (source.Overlay, error) {
	name := target.GoFlags(settings["GOFLAGS"]).Get("overlay")
	if name == "" {
		return q.Overlay, nil
	}
	var file overlayFile
	text, err := os.ReadFile(resolve(q.from, name))
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	overlay := source.Overlay{}
	for path, replacement := range file.Replace {
		if overlay[resolve(q.from, path)] = nil; replacement != "" && err == nil {
			overlay[resolve(q.from, path)], err = os.ReadFile(resolve(q.from, replacement))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the overlay of GOFLAGS: %w", err)
	}
	maps.Copy(overlay, q.Overlay)
	return overlay, nil
}

// scratchFlags returns flags that show go list the overlay, and that keep it from
// editing the user's go.mod. The files that they name last until remove is called.
func scratchFlags(dir string, settings Settings, overlay source.Overlay) (flags []string, remove func(), err error) {
	goFlags := target.GoFlags(settings["GOFLAGS"])
	editsModFile := goFlags.Get("mod") == "mod" && filepath.Base(settings["GOMOD"]) == "go.mod" && !filepath.IsAbs(settings["GOWORK"])
	if len(overlay) == 0 && !editsModFile {
		return nil, func() {}, nil
	}
	scratch, err := os.MkdirTemp("", "gmplint-")
	if err != nil {
		return nil, func() {}, err
	}
	write := func(name string, content []byte) string {
		path := filepath.Join(scratch, name)
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
		return path
	}
	if len(overlay) > 0 {
		file := overlayFile{map[string]string{}}
		for path, content := range overlay {
			if file.Replace[path] = ""; content != nil {
				file.Replace[path] = write(strconv.Itoa(len(file.Replace))+filepath.Ext(path), content)
			}
		}
		text, _ := json.Marshal(file) // strings always encode
		flags = append(flags, "-overlay="+write("overlay.json", text))
	}
	if editsModFile {
		stem := strings.TrimSuffix(resolve(dir, cmp.Or(goFlags.Get("modfile"), settings["GOMOD"])), ".mod")
		for _, ext := range []string{".mod", ".sum"} {
			content, unread := overlay.ReadFile(stem + ext)
			if write("copy"+ext, content); !errors.Is(unread, fs.ErrNotExist) {
				err = errors.Join(err, unread)
			}
		}
		flags = append(flags, "-modfile="+filepath.Join(scratch, "copy.mod"))
	}
	return flags, func() { os.RemoveAll(scratch) }, err
}
