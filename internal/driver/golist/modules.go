package golist

import (
	"cmp"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// modulesBelow returns the modules strictly below dir, leaving out the folders that a wildcard skips.
func modulesBelow(dir string) (roots []string) {
	ignored := ignoredBy(findUp(dir, "go.mod"))
	var search func(string)
	search = func(parent string) {
		for _, name := range folderNames(parent) {
			folder := filepath.Join(parent, name)
			switch {
			case !strings.HasSuffix(name, "/") || name == "vendor/" || ignored(folder):
			case findUp(folder, "go.mod") == folder:
				roots = append(append(roots, folder), modulesBelow(folder)...)
			default:
				search(folder)
			}
		}
	}
	search(dir)
	return roots
}

// ignoredBy returns the test of a module's ignore directives.
func ignoredBy(root string) func(folder string) bool {
	content, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	mod, err := modfile.Parse("go.mod", content, nil)
	return func(folder string) bool {
		return err == nil && slices.ContainsFunc(mod.Ignore, func(ignore *modfile.Ignore) bool {
			// "./a" is one folder, and "a" is every folder of that name.
			return strings.HasSuffix(relative(root, folder), strings.TrimSuffix(ignore.Path, "/")) &&
				strings.HasSuffix(filepath.ToSlash(folder), path.Clean("/"+ignore.Path))
		})
	}
}

// OwnModules returns the folders of the modules whose source a go command in dir takes from the user's own trees.
func OwnModules(dir string) []string {
	var roots []string
	if root := findUp(dir, "go.mod"); root != "" {
		roots = append(roots, root)
	}
	if work := cmp.Or(os.Getenv("GOWORK"), filepath.Join(findUp(dir, "go.work"), "go.work")); filepath.IsAbs(work) {
		roots = slices.Concat(roots, workspaceMembers(work), localReplacements(work))
	}
	for _, root := range slices.Clone(roots) {
		roots = append(roots, localReplacements(filepath.Join(root, "go.mod"))...)
	}
	if roots == nil {
		return []string{dir}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots)))
}

// IsBuildInput reports whether a file's name makes it one that decides what go compiles.
func IsBuildInput(name string) bool {
	return slices.Contains(sourceExtensions, filepath.Ext(name)) ||
		slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}, filepath.Base(name))
}
