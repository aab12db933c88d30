package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gmplint": main})
}

// TestScripts replays transcripts of the command, which need only Go.
func TestScripts(t *testing.T) { testscript.Run(t, scripts(t, "testdata")) }

// TestWaysIn runs gmplint through the real programs that users reach it by.
func TestWaysIn(t *testing.T) { testscript.Run(t, scripts(t, "testdata/ways")) }

func scripts(t *testing.T, dir string) testscript.Params {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	gmplint, err := exec.LookPath("gmplint")
	if err != nil {
		t.Fatal(err)
	}
	// A script has no home folder, and so no caches unless it is told of them.
	vars := []string{"ROOT=" + root, "GMPLINT=" + gmplint, "GMPLINT_CACHE=" + t.TempDir(), "GOLANGCI_LINT_CACHE=" + t.TempDir(),
		"GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOPROXY=off",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@gmplint.example", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@gmplint.example"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		vars = append(vars, name+"="+strings.TrimSpace(string(value)))
	}
	return testscript.Params{
		Dir:           dir,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "need": need, "slow": slow, "quoted": quoted,
			"windows": windows, "gather": gather, "unpack": unpack, "marked": marked, "snapshot": snapshot, "publish": publish, "rehome": rehome,
		},
	}
}

type testKey struct{}

func inCI() bool { return os.Getenv("CI") != "" }

// status N PROGRAM ARGS... runs a program, which must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// need PROGRAM... skips the script if an outside program is missing. In CI that is a failure.
func need(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && inCI() {
			ts.Fatalf("%s is not on PATH", program)
		} else if err != nil {
			ts.Value(testKey{}).(testscript.T).Skip(program + " is not on PATH; .ci/run installs it and runs this test")
		}
	}
}

// slow skips the script outside CI.
func slow(ts *testscript.TestScript, _ bool, _ []string) {
	if !inCI() {
		ts.Value(testKey{}).(testscript.T).Skip("this test builds gmplint anew; set CI=true to run it")
	}
}

// quoted FILE checks that FILE holds the last command's stdout, word for word.
func quoted(ts *testscript.TestScript, _ bool, args []string) {
	if !strings.Contains(ts.ReadFile(args[0]), filepath.ToSlash(ts.ReadFile("stdout"))) {
		ts.Fatalf("%s does not show this output", args[0])
	}
}

// The probes are linked in for their constants, and one that started watching would slow every run.
func TestNoProbeRuns(t *testing.T) {
	var stacks strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil || strings.Contains(stacks.String(), "/internal/repro/") {
		t.Errorf("%v\n%s", err, &stacks)
	}
}
