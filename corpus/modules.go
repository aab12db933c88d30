package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// resolve returns the name that findings in a folder will have for it.
func resolve(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

// outermostModules returns the modules at or below root that lie in no other one.
func outermostModules(root string) ([]string, error) {
	var modules []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Stat(filepath.Join(path, "go.mod")); err == nil {
			modules = append(modules, path)
			return filepath.SkipDir
		}
		return nil
	})
	if err == nil && len(modules) == 0 {
		err = fmt.Errorf("no go.mod at or below %s", root)
	}
	return modules, err
}
