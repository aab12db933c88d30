// Package userfile reads and writes the files that users keep.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText returns a file's text as UTF-8, without a byte order mark.
func ReadText(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	return text, err
}

// CheckWritable refuses what is no plain file or is marked read-only, though
// the system would let root write it. The file need not exist.
func CheckWritable(name string) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Mode()&0o222 == 0:
		return errors.New("it is read-only")
	}
	return nil
}

// Write gives a file new content in place, which keeps its owner, mode,
// attributes and links. Until that has succeeded, a copy holds the old content.
func Write(name string, content []byte) error {
	if err := CheckWritable(name); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(rewrite(file, content), file.Close())
}

// A file is the part of [os.File] that rewrite needs.
type file interface {
	io.Reader
	io.WriterAt
	Truncate(size int64) error
}

func rewrite(f file, content []byte) error {
	old, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	backup, err := os.CreateTemp("", "gmplint-backup-")
	if err != nil {
		return err
	}
	_, err = backup.Write(old)
	if err = errors.Join(err, backup.Close()); err == nil {
		if err = fill(f, content); err != nil && fill(f, old) != nil {
			return fmt.Errorf("%w; its old content is in %s", err, backup.Name())
		}
	}
	os.Remove(backup.Name())
	return err
}

// fill truncates last, so that a full disk still has the blocks for the old content.
func fill(f file, content []byte) error {
	if _, err := f.WriteAt(content, 0); err != nil {
		return err
	}
	return f.Truncate(int64(len(content)))
}
