package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	modpath "golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"
)

func fixture(ts *testscript.TestScript, name string) *txtar.Archive {
	archive, err := txtar.ParseFile(filepath.Join(ts.Getenv("ROOT"), "cmd/gmplint/testdata/fixtures", name+".txtar"))
	ts.Check(err)
	return archive
}

// unpack FIXTURE DIR writes out the files of a fixture.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	files, err := txtar.FS(fixture(ts, args[0]))
	ts.Check(err)
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), files))
}

var (
	// The check is last in our own format, and first in golangci-lint's.
	findingLine = regexp.MustCompile(`(?m)^(?:\./)?(\S+\.go:\d+)(?::\d+)?: (?:(\w+): .* \(gmplint\)|.* \((\w+)\))\r?$`)
)

// marked FIXTURE FILE [WORD] checks that FILE, which may be stdout or stderr, shows
// each finding that the fixture marks with "// WORD CHECK" once, and no other. WORD defaults to "want".
func marked(ts *testscript.TestScript, _ bool, args []string) {
	marker := regexp.MustCompile(`// ` + append(args, "want")[2] + ` (\w+)`)
	var want, got []string
	for _, file := range fixture(ts, args[0]).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := marker.FindStringSubmatch(line); match != nil {
				want = append(want, fmt.Sprintf("%s:%d %s", file.Name, i+1, match[1]))
			}
		}
	}
	for _, match := range findingLine.FindAllStringSubmatch(ts.ReadFile(args[1]), -1) {
		got = append(got, filepath.ToSlash(match[1])+" "+match[2]+match[3])
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || len(want) == 0 {
		ts.Fatalf("got the findings\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// gather FILE FROM [DIR] adds the findings of an output to FILE, with paths that start at DIR.
func gather(ts *testscript.TestScript, _ bool, args []string) {
	text, _ := os.ReadFile(ts.MkAbs(args[0]))
	for _, line := range findingLine.FindAllString(ts.ReadFile(args[1]), -1) {
		text = fmt.Appendln(text, strings.Join(append(args[2:len(args):len(args)], strings.TrimPrefix(line, "./")), "/"))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}

// windows FILE saves a file again with a byte order mark and CRLF.
func windows(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\uFEFF"+strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")), 0o666))
}

const release = "v0.1.0"

// moduleZip packs the checkout as the go command would, without its nested modules.
func moduleZip(ts *testscript.TestScript) []byte {
	var packed bytes.Buffer
	ts.Check(modzip.CreateFromDir(&packed, modpath.Version{Path: module, Version: release}, ts.Getenv("ROOT")))
	return packed.Bytes()
}

// publish DIR makes DIR a module proxy that serves the checkout as a release.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(filepath.Join(args[0], module, "@v"))
	ts.Check(os.MkdirAll(dir, 0o777))
	for name, text := range map[string]string{
		"list":            release + "\n",
		release + ".info": `{"Version": "` + release + `"}`,
		release + ".mod":  ts.ReadFile(filepath.Join(ts.Getenv("ROOT"), "go.mod")),
		release + ".zip":  string(moduleZip(ts)),
	} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

// snapshot DIR copies the checkout, uncommitted changes included.
func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	packed := moduleZip(ts)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	ts.Check(err)
	files, err := fs.Sub(archive, module+"@"+release)
	ts.Check(err)
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), files))
	// In a linked work tree .git is a file, through which git would act on the real repository.
	ts.Check(os.RemoveAll(filepath.Join(ts.MkAbs(args[0]), ".git")))
}

// rehome DIR PATH gives a snapshot another module path.
func rehome(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(file, []byte(strings.ReplaceAll(ts.ReadFile(file), module, args[1])), 0o666)
	}))
}
