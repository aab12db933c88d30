package source

import (
	"io/fs"
	"os"
)

// An Overlay holds, by absolute path, content that stands in for the disk's.
// A nil content hides the file. The nil Overlay is just the disk.
type Overlay map[string][]byte

// ReadFile is [os.ReadFile] with the overlay in place.
func (o Overlay) ReadFile(name string) ([]byte, error) {
	content, replaced := o[name]
	switch {
	case !replaced:
		return os.ReadFile(name)
	case content == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return content, nil
}

// IsFile reports whether there is a regular file of that name.
func (o Overlay) IsFile(name string) bool {
	if content, replaced := o[name]; replaced {
		return content != nil
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
