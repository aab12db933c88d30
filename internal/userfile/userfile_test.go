package userfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A cramped file stops growing at a limit, as on a full disk.
type cramped struct {
	*os.File
	limit int
}

func (c cramped) WriteAt(content []byte, at int64) (int, error) {
	n, err := c.File.WriteAt(content[:min(len(content), c.limit)], at)
	if n < len(content) {
		err = errors.New("no space left")
	}
	return n, err
}

func TestFailedWriteLosesNothing(t *testing.T) {
	const old = "old text"
	for limit, restored := range map[int]bool{10: true, 4: false} {
		t.Setenv("TMPDIR", t.TempDir())
		name := filepath.Join(t.TempDir(), "file")
		if err := Write(name, []byte(old)); err != nil {
			t.Fatal(err)
		}
		f, err := os.OpenFile(name, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		if err = rewrite(cramped{f, limit}, []byte("much longer text")); err == nil {
			t.Fatal("the write succeeded")
		}
		if !restored {
			_, name, _ = strings.Cut(err.Error(), "its old content is in ")
		}
		if text, _ := os.ReadFile(name); string(text) != old {
			t.Errorf("after %q, %s holds %q", err, name, text)
		}
	}
}
