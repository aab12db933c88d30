package golist

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// workspaceMembers returns the folders of the modules that a go.work uses. Here
// and below, a malformed file has no content: go list reports it.
func workspaceMembers(goWork string) []string {
	content, _ := os.ReadFile(goWork)
	work, err := modfile.ParseWork(goWork, content, nil)
	if err != nil {
		return nil
	}
	var members []string
	for _, use := range work.Use {
		members = append(members, resolve(filepath.Dir(goWork), use.Path))
	}
	return members
}

// localReplacements returns the folders that a go.mod or go.work puts in place of modules.
func localReplacements(path string) []string {
	content, _ := os.ReadFile(path)
	var replaces []*modfile.Replace
	if mod, err := modfile.Parse(path, content, nil); err == nil {
		replaces = mod.Replace
	} else if work, err := modfile.ParseWork(path, content, nil); err == nil {
		replaces = work.Replace
	}
	var folders []string
	for _, replace := range replaces {
		if replace.New.Version == "" {
			folders = append(folders, resolve(filepath.Dir(path), replace.New.Path))
		}
	}
	return folders
}

// resolve returns the clean, absolute form of a path that is relative to dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// moduleOf returns the root of the module that holds folder, and the folder's
// name under that root: another name if it is a symbolic link into the module.
func moduleOf(folder string) (root, within string) {
	root = findUp(folder, "go.mod")
	real, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return root, folder
	}
	if realRoot, err := filepath.EvalSymlinks(root); root != "" && err == nil && relative(realRoot, real) == relative(root, folder) {
		return root, folder
	}
	if realRoot := findUp(real, "go.mod"); realRoot != "" {
		return realRoot, real
	}
	return root, folder
}

// findUp returns the nearest folder, from dir upwards, that holds the named file, or "".
func findUp(dir, name string) string {
	for {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// relative returns path as a pattern for a go command that runs in dir.
func relative(dir, path string) string {
	rel, err := filepath.Rel(dir, path)
	if err != nil {
		return path
	}
	if rel = filepath.ToSlash(rel); build.IsLocalImport(rel) {
		return rel
	}
	return "./" + rel
}

func contains(dir, path string) bool {
	return dir != "" && (path == dir || strings.HasPrefix(path, dir+string(filepath.Separator)))
}
