package preempt_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/target"
)

// A place identifies a function in the compiler's output.
type place struct {
	file    string // below GOROOT/src
	line    int
	literal bool
}

// A verdict is what the compiler did with one function.
type verdict struct {
	decided, compiled     bool
	inlinable, stackCheck bool
	cost                  int // 0 if the compiler gave none
}

var (
	inlineLine = regexp.MustCompile(`^(\S+):(\d+):\d+: (can|cannot) inline (.*?)(?: with cost (\d+) as: |: function too complex: cost (\d+) |: [a-z])`)
	textLine   = regexp.MustCompile(`^\s+\S+ \d+ \((\S+):(\d+)\)\tTEXT\t(.*)\(SB\), `)
	literal    = regexp.MustCompile(`\.func\d+(\.\d+)*$`)
	wrapper    = regexp.MustCompile(`(wrap\d+|-range\d+|-fm)$`)
)

// askCompiler builds the packages for a target and returns what it did with each function.
func askCompiler(t *testing.T, to target.Target, patterns []string) map[place]*verdict {
	verdicts := map[place]*verdict{}
	at := func(file, line, name string) *verdict {
		// Of a generic function, the instances for shapes hold the code.
		if wrapper.MatchString(name) || strings.Contains(name, "[") && !strings.Contains(name, "[go.shape.") {
			return new(verdict)
		}
		number, _ := strconv.Atoi(line)
		p := place{belowSrc(file), number, literal.MatchString(name)}
		if verdicts[p] == nil {
			verdicts[p] = new(verdict)
		}
		return verdicts[p]
	}

	current := new(verdict)
	lines := bufio.NewScanner(compilerOutput(t, to, patterns))
	lines.Buffer(nil, 1<<26)
	for lines.Scan() {
		line := lines.Text()
		if strings.Contains(line, "\tCALL\truntime.morestack") {
			current.stackCheck = true
		} else if strings.Contains(line, "\tTEXT\t") {
			current = new(verdict)
			if m := textLine.FindStringSubmatch(line); m != nil && !at(m[1], m[2], m[3]).compiled {
				current = at(m[1], m[2], m[3])
				current.compiled = true
			}
		} else if !strings.Contains(line, " inline ") {
			continue
		} else if m := inlineLine.FindStringSubmatch(line); m != nil && !strings.Contains(m[4], " into ") {
			if v := at(m[1], m[2], m[4]); !v.decided {
				v.decided, v.inlinable = true, m[3] == "can"
				v.cost, _ = strconv.Atoi(m[5] + m[6])
			}
		}
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
	return verdicts
}

func belowSrc(file string) string {
	file = filepath.ToSlash(file)
	if _, rest, ok := strings.Cut(file, "/src/"); ok {
		return rest
	}
	return file
}

// compilerOutput runs the compiler, unless the full sweep's output was kept by an earlier run.
func compilerOutput(t *testing.T, to target.Target, patterns []string) io.Reader {
	dir := t.TempDir()
	if *sweep != "" {
		dir = *sweep
	}
	name := filepath.Join(dir, fmt.Sprintf("%s-%s.txt", to.Toolchain, to.GOARCH))
	if _, err := os.Stat(name); err != nil {
		output, err := os.Create(name + ".part")
		if err != nil {
			t.Fatal(err)
		}
		build := exec.Command("go", append([]string{"build", "-gcflags=-m=2 -S"}, patterns...)...)
		build.Env, build.Stderr = environment(to), output
		if err := build.Run(); err != nil {
			t.Fatalf("%v: %v; see %s", build, err, output.Name())
		}
		output.Close()
		if err := os.Rename(output.Name(), name); err != nil {
			t.Fatal(err)
		}
	}
	output, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { output.Close() })
	return output
}

func environment(to target.Target) []string {
	return append(os.Environ(), "GOOS="+to.GOOS, "GOARCH="+to.GOARCH, "CGO_ENABLED=0")
}
