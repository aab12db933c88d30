package preempt_test

import (
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/preempt"
)

// leaves has a function for each column of the table. It imports nothing, so
// that no target needs its standard library built.
const leaves = `package p

type flag struct{ set bool; n int32; wide int64 }

func constant() int32           { return 1 }
func field(f *flag) bool        { return f.set && f.n > 0 }
func store(f *flag)             { f.n++ }
func bounds(s []int, i int) int { return s[i] }
func divide(a, b int) int       { return a / b }
func wide(f *flag) int64        { return f.wide / int64(f.n) }
func short(s string) bool       { return s == "ab" }
func merged(s string) bool      { return s == "abcdefgh" }
func below(i int) uintptr       { var a [%d]uintptr; a[i&1] = 1; return a[i>>1&1] }
func above(i int) uintptr       { var a [%d]uintptr; a[i&1] = 1; return a[i>>1&1] }

func assert(x any) bool { _, ok := x.(error); return ok }
`

func TestArchitectures(t *testing.T) {
	list, err := exec.Command("go", "tool", "dist", "list").Output()
	if err != nil {
		t.Fatal(err)
	}
	for platform := range strings.FieldsSeq(string(list)) {
		goos, goarch, _ := strings.Cut(platform, "/")
		if goos != "linux" && goos != "js" {
			continue
		}
		t.Run(goarch, func(t *testing.T) {
			to, arch := useTarget(t, goos, goarch), knowledge.ArchOf(goarch)
			if want := types.SizesFor("gc", goarch).Sizeof(types.Typ[types.Uintptr]); arch.WordSize != want {
				t.Errorf("WordSize is %d, want %d", arch.WordSize, want)
			}
			// A frame is aligned to as much as two words.
			words := arch.LeafLocals / arch.WordSize
			source := fmt.Sprintf(leaves, max(words-2, 2), max(words, 2))
			listings := compile(t, environment(to), source)
			pass, model := passtest.Run[*preempt.Result](t, preempt.Analyzer, source)
			for _, name := range pass.Pkg.Scope().Names() {
				// On wasm a division needs no frame. The model says that it does, which
				// costs nothing where no time slice expires.
				if fn, ok := pass.Pkg.Scope().Lookup(name).(*types.Func); ok && (to.HasSysmon() || name != "divide" && name != "wide") {
					got, want := model.Func(fn).StackCheck, strings.Contains(listings[name], "runtime.morestack")
					if got == preempt.TooClose || (got == preempt.Yes) != want {
						t.Errorf("stack check of %s: the model says %v, the compiler %t", name, got, want)
					}
				}
			}
			// The cache is a table, indexed by the hash of the type under a mask.
			if searches := strings.Contains(listings["assert"], "\tAND"); searches != arch.CachesAssertions {
				t.Errorf("CachesAssertions is %t, and the compiler gives\n%s", arch.CachesAssertions, listings["assert"])
			}
		})
	}
}

// compile returns the assembly of each function in source.
func compile(t *testing.T, env []string, source string) map[string]string {
	file := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	compiler := exec.Command("go", "tool", "compile", "-p", "p", "-S", "-o", file+".o", file)
	compiler.Env = env
	output, err := compiler.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", compiler, err, output)
	}
	listings := map[string]string{}
	for _, m := range regexp.MustCompile(`(?m)^p\.(\w+) STEXT.*\n((?:\t.*\n)*)`).FindAllStringSubmatch(string(output), -1) {
		listings[m[1]] = m[2]
	}
	return listings
}
