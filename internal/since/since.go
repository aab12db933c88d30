// Package since shows the work tree as an earlier revision had it, without changing any file.
package since

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/source"
)

// A Revision is a commit of the repository that holds a folder.
type Revision struct{ root, commit string }

// Resolve finds a revision by any name that git knows.
func Resolve(ctx context.Context, dir, name string) (*Revision, error) {
	up, err := git(ctx, dir, "", "rev-parse", "--show-cdup")
	if err != nil {
		return nil, fmt.Errorf("-since needs a git repository: %w", err)
	}
	// Findings are named through the symbolic links that the user came by, and git's own root is not.
	r := &Revision{root: filepath.Join(dir, strings.TrimSpace(up))}
	commit, err := git(ctx, dir, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if r.commit = strings.TrimSpace(commit); err == nil {
		return r, nil
	}
	if shallow, _ := git(ctx, dir, "", "rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" {
		return nil, fmt.Errorf("-since: this shallow clone lacks the revision %q; run git fetch --unshallow, or check out with fetch-depth: 0", name)
	}
	return nil, fmt.Errorf("-since: unknown revision %q", name)
}

// Overlay returns the content that turns the work tree's sources into the revision's.
func (r *Revision) Overlay(ctx context.Context) (source.Overlay, error) {
	// Unlike git diff, diff-index never refreshes the index.
	changed, err := git(ctx, r.root, "", "diff-index", "-z", "--name-only", "--no-renames", r.commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, r.root, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	return r.read(ctx, r.root, changed+untracked)
}

// Export writes the revision's sources into a folder, without vendored ones.
func (r *Revision) Export(ctx context.Context, dir string) error {
	listed, err := git(ctx, r.root, "", "ls-tree", "-r", "-z", "--name-only", r.commit)
	if err != nil {
		return err
	}
	files, err := r.read(ctx, dir, regexp.MustCompile(`(?:^|\x00)vendor/[^\x00]*`).ReplaceAllString(listed, ""))
	for path, content := range files {
		if content != nil {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
		}
	}
	return err
}

// read returns the content of the build inputs among names that end in NUL, by their paths under dir.
func (r *Revision) read(ctx context.Context, dir, listed string) (source.Overlay, error) {
	names := slices.DeleteFunc(strings.Split(listed, "\x00"), func(name string) bool {
		return !golist.IsBuildInput(name) || strings.Contains(name, "\n")
	})
	var requests strings.Builder
	for _, name := range names {
		requests.WriteString(r.commit + ":" + name + "\n")
	}
	objects, err := git(ctx, r.root, requests.String(), "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	overlay, in := source.Overlay{}, bufio.NewReader(strings.NewReader(objects))
	for _, name := range names {
		if overlay[filepath.Join(dir, name)], err = readBlob(in); err != nil {
			return nil, fmt.Errorf("reading %s from git: %w", name, err)
		}
	}
	return overlay, nil
}

// readBlob reads one answer of git cat-file, which is nil for what is no file.
func readBlob(in *bufio.Reader) ([]byte, error) {
	header, err := in.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return nil, err
	}
	kind, length, _ := strings.Cut(strings.TrimSpace(header), " ")
	size, err := strconv.Atoi(length)
	if err != nil {
		return nil, err
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(in, content); err != nil || kind != "blob" {
		return nil, err
	}
	return content[:size], nil
}

func git(ctx context.Context, dir, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(out), nil
}
