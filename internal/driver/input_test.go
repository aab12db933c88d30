package driver_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const twoPackages = `
-- go.mod --
module example.com/m
go 1.24
-- lib/lib.go --
package lib
var n int
func One() { n++ }
-- app/app.go --
package app
import "example.com/m/lib"
func Run() { go lib.One() }
-- app/other.go --
package app
func two() { var n int; n++; n++ }
func Other() { go two() }
`

func TestFileNamesStandForTheirPackages(t *testing.T) {
	tr := newTree(t, twoPackages+`
-- app/app_plan9.go --
package app
func foreign() { go two() }
-- app/gen.go --
//go:build ignore

package main
func f(int) {}
func main() { go f(7) }
-- elsewhere/only_plan9.go --
package elsewhere
-- nested/go.mod --
module example.com/nested
-- nested/deep/n.go --
package deep
func f(int) { go f(1) }
`)
	app := []string{"app/app.go:3: 1", "app/other.go:3: 2"}
	tr.expect("", append(app, "nested/deep/n.go:2: 0 =1")...)
	tr.expect("./...", app...)
	tr.expect("app/other.go", app...)
	tr.expect("app/app_plan9.go elsewhere/only_plan9.go ./app", app...)
	tr.expect("elsewhere/only_plan9.go")
	tr.expect("app/gen.go", "app/gen.go:5: 0 =7")
	tr.expect("nested/deep/n.go lib/lib.go "+tr.path("app/app.go"), append(app, "nested/deep/n.go:2: 0 =1")...)
	tr.expect("./nested/...", "nested/deep/n.go:2: 0 =1")
	tr.expect("example.com/m/app", app...)
	tr.expect("app/gone.go", "error: app/gone.go: no such file")

	tr.Dir = tr.path("lib")
	tr.expect("")
	tr.expect("../app/app.go", app...)
	tr.expect("../...", app...)
}

func TestOddBytesAndPaths(t *testing.T) {
	tr := newTree(t, "")
	tr.write("mój moduł/go.mod", "module example.com/m\r\n\r\ngo 1.24\r\n")
	tr.write("mój moduł/zażółć gęślą.go", "\ufeffpackage m\r\n\r\nfunc f(int) {\r\n\tgo f(1)\r\n}\r\n")
	tr.write("mój moduł/y.go", "package m\n\n//line grammar.y:40\nfunc g() { go f(2) }\n")
	tr.Dir = tr.path("mój moduł")
	tr.expect("", "mój moduł/grammar.y:40: 0 =2", "mój moduł/zażółć gęślą.go:4: 0 =1")
	if got := tr.lint("zażółć gęślą.go"); !strings.Contains(got, "gęślą.go:4") {
		t.Errorf("linting by file name gave %q", got)
	}
}

func TestSymbolicLinks(t *testing.T) {
	tr := newTree(t, strings.ReplaceAll(twoPackages, "\n-- ", "\n-- real/"))
	if err := os.Symlink("real", tr.path("link")); err != nil {
		t.Skip(err)
	}
	tr.check(os.Symlink("real/app", tr.path("shortcut")))
	tr.expect("./link/...", "link/app/app.go:3: 1", "link/app/other.go:3: 2")
	tr.Dir = tr.path("link")
	tr.expect("", "link/app/app.go:3: 1", "link/app/other.go:3: 2")
	tr.Dir = tr.path("shortcut")
	tr.expect("", "real/app/app.go:3: 1", "real/app/other.go:3: 2")
}

func TestTestsAndTags(t *testing.T) {
	tr := newTree(t, twoPackages+`
-- lib/export_test.go --
package lib
func Two() { One(); One() }
-- lib/lib_test.go --
package lib_test
import ("example.com/m/app"; "example.com/m/lib")
func f() { go lib.Two() }
func g() { go app.Run() }
-- app/app_test.go --
package app
func f() { go two() }
-- app/tagged.go --
//go:build extra

package app
func tagged() { go two() }
-- only/only_test.go --
package only
func f(int) { go f(1) }
`)
	tr.expect("", "app/app.go:3: 1", "app/app_test.go:2: 2", "app/other.go:3: 2",
		"lib/lib_test.go:3: 2", "lib/lib_test.go:4: 1", "only/only_test.go:2: 0 =1")
	tr.Tests = false
	tr.expect("", "app/app.go:3: 1", "app/other.go:3: 2")
	tr.Tags = "extra"
	tr.expect("", "app/app.go:3: 1", "app/other.go:3: 2", "app/tagged.go:4: 2")
}

func TestVersionsAndTargets(t *testing.T) {
	beVerbose(t)
	tr := newTree(t, `
-- go.mod --
module example.com/m
-- a.go --
package m
func f(p *int) { go f(p) }
-- b.go --
//go:build go1.22

package m
func g() { go g() }
`)
	tr.Target = "linux/arm"
	tr.expect("", "a.go:2: 0 4B go1.16 linux/arm", "b.go:4: 0 go1.22 linux/arm")
	tr.Target = ""
	tr.setenv("GOOS=wasip1", "GOARCH=wasm")
	tr.expect("", "a.go:2: 0 8B go1.16 wasip1/wasm", "b.go:4: 0 go1.22 wasip1/wasm")
	tr.Target = "linux/nothing"
	tr.expect("", "error: ...")
}

func TestVendor(t *testing.T) {
	tr := newTree(t, `
-- go.mod --
module example.com/m
go 1.24
require example.com/dep v1.0.0
-- vendor/modules.txt --
# example.com/dep v1.0.0
## explicit; go 1.24
example.com/dep
-- vendor/example.com/dep/dep.go --
package dep
var n int
var Table = [...]int{1, 2, 3}
var Keyed = [...]int{9: 1}
func One(int, int) { n++ }
func Unreported() { go One(0, 0) }
-- m.go --
package m
import "example.com/dep"
func f() { go dep.One(len(dep.Table), len(dep.Keyed)) }
`)
	tr.expect("", "m.go:3: 1 =3 =10")
}

func TestWorkspace(t *testing.T) {
	tr := newTree(t, `
-- go.work --
go 1.24
use (
	./a
	./b
)
-- a/go.mod --
module example.com/a
go 1.24
-- a/a.go --
package a
import "example.com/b"
func f() { go b.One() }
-- b/go.mod --
module example.com/b
go 1.24
-- b/b.go --
package b
var n int
func One() { n++ }
func f() { go One() }
-- outsider/go.mod --
module example.com/outsider
-- outsider/o.go --
package o
func f(int) { go f(1) }
`)
	tr.expect("", "a/a.go:3: 1", "b/b.go:4: 1", "outsider/o.go:2: 0 =1")
	tr.expect("work", "a/a.go:3: 1", "b/b.go:4: 1")
	tr.expect("a/a.go outsider/o.go", "a/a.go:3: 1", "outsider/o.go:2: 0 =1")
}

func needCgo(t *testing.T) {
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(out)) != "1" {
		t.Skip("cgo is not available")
	}
}

func TestCgo(t *testing.T) {
	needCgo(t)
	tr := newTree(t, `
-- go.mod --
module example.com/m
go 1.24
require example.com/dep v1.0.0
replace example.com/dep => ./dep
-- dep/go.mod --
module example.com/dep
-- dep/dep.go --
package dep
// #include "answer.h"
import "C"
const Answer = C.ANSWER
var n int
func One() { n++ }
func Call() int { return int(C.answer()) }
-- plain/plain.go --
package plain
import "example.com/dep"
func f() { go dep.One() }
-- needy/needy.go --
package needy
import "example.com/dep"
func f(int) { go f(dep.Answer) }
-- own/own.go --
package own
// #define SIZE 3
import "C"

func f(int) {
	go f(C.SIZE)
}
`)
	// The header is missing, so this passes only if cgo is not run on the dependency.
	tr.expect("./plain", "plain/plain.go:3: 1")
	if got := tr.lint("./needy"); !strings.Contains(got, "answer.h") || !strings.Contains(got, "example.com/m/needy was not linted") {
		t.Errorf("without the header, got\n%s", got)
	}
	tr.write("dep/answer.h", "#define ANSWER 42\nstatic int answer(void) { return ANSWER; }\n")
	tr.expect("./needy", "needy/needy.go:3: 0 =42")
	tr.expect("./own", "own/own.go:6: 0 =3")
	tr.write("dep/answer.h", "#define ANSWER 43\nstatic int answer(void) { return ANSWER; }\n")
	tr.expect("./needy", "needy/needy.go:3: 0 =43")
}

func TestNothingToLint(t *testing.T) {
	tr := newTree(t, "-- loose.go --\npackage main\nfunc f(int) { go f(1) }\n")
	tr.expect("", "error: no go.mod in ...")
	tr.expect("loose.go", "loose.go:2: 0 =1")

	tr = newTree(t, twoPackages+"-- empty/README --\n")
	tr.expect("./empty/...", "error: ./empty/... matches no packages in ...")
	tr.expect("./lib ./empty/...", "problem :0: ./empty/... matches no packages in ...")
	tr.expect("./empty", "problem :0: no Go files in empty")
	tr.expect("./gone", "problem :0: ...")

	tr.write("go.mod", "module example.com/m\ngo 1.999\n")
	if got := tr.lint(); !strings.Contains(got, "requires go >= 1.999") || !strings.Contains(got, "install gmplint with it") {
		t.Errorf("code for a newer Go gave %q", got)
	}

	t.Setenv("PATH", t.TempDir())
	tr.expect("", "error: the go command is not on PATH...")
}
