package goroutineleak

import (
	"io/fs"
	"path/filepath"
	"sync"
)

// The goroutine that closes the channel waits for the workers, and is no bug of its own.
func firstFailure(jobs []func() error) error {
	failures := make(chan error)
	var wg sync.WaitGroup
	for _, job := range jobs {
		wg.Go(func() { failures <- job() }) // want `sending on failures`
	}
	go func() { wg.Wait(); close(failures) }()
	for err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

func firstMatch(root string, matches func(string) bool) string {
	paths := make(chan string)
	go func() { // want `sending on paths`
		defer close(paths)
		filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error { paths <- path; return err })
	}()
	for path := range paths {
		if matches(path) {
			return path
		}
	}
	return ""
}
