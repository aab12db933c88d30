//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A tool is a linter with a cache.
type tool struct {
	lint   func() sample
	forget func() // empties its own cache, and leaves what was compiled
}

// tools returns gmplint and its peers, which run only their related checks.
func (b *bench) tools() (vet, staticcheck, gmplint tool) {
	// Vet's results lie in the build cache, under a key that includes its flags.
	unusedFlag := "-printf.funcs=" + b.unique()
	vet = tool{
		func() sample { return b.once("go", "vet", "-loopclosure", "-waitgroup", unusedFlag, "./...") },
		func() { unusedFlag = "-printf.funcs=" + b.unique() },
	}
	staticcheck = tool{
		func() sample { return b.once(b.staticcheck, "-checks", "SA5002,SA5004,SA2000", "./...") },
		func() { b.empty("STATICCHECK_CACHE") },
	}
	gmplint = tool{
		func() sample { return b.once(b.gmplint, "./...") },
		func() { b.empty("GMPLINT_CACHE") },
	}
	return vet, staticcheck, gmplint
}

func (t tool) after(prepare func()) sample {
	return median(func() sample {
		prepare()
		return t.lint()
	})
}

// compare prints the main table, a row at a time.
func (b *bench) compare() {
	vet, staticcheck, gmplint := b.tools()
	b.header("Situation", "go vet", "Staticcheck", "gmplint", "Against the faster peer")
	var peaks [3]sample
	row := func(situation string, vet, staticcheck, gmplint sample) {
		for i, s := range []sample{vet, staticcheck, gmplint} {
			peaks[i].memory = max(peaks[i].memory, s.memory)
		}
		faster := vet.wall
		if staticcheck.wall > 0 {
			faster = min(faster, staticcheck.wall)
		}
		b.row(situation, vet.String(), staticcheck.String(), gmplint.String(), fmt.Sprintf("%.1fx", faster.Seconds()/gmplint.wall.Seconds()))
	}
	// Each run has an edit of its own, so that none finds it compiled by another.
	rowAfter := func(situation string, edit func()) {
		row(situation, vet.after(edit), staticcheck.after(edit), gmplint.after(edit))
	}

	// Staticcheck compiles all that vet does and more, so it is spared this row.
	emptyAll := func() { b.empty("GOCACHE", "GMPLINT_CACHE") }
	cold := gmplint.after(emptyAll)
	row("all caches empty", vet.after(emptyAll), sample{}, cold)

	b.output("go", "list", "-export", "-compiled", "-deps", "-test", "./...")
	vetFresh, staticcheckFresh, fresh := vet.after(vet.forget), staticcheck.after(staticcheck.forget), gmplint.after(gmplint.forget)
	row("build cache warm, lint cache empty", vetFresh, staticcheckFresh, fresh)
	rowAfter("nothing changed", func() {})
	rowAfter("body edited in the largest package", b.editBody)
	rowAfter("function added to the most imported package", b.addFunction)
	if b.module.typeName != "" {
		rowAfter("method added to its most used type", b.addMethod)
	}
	b.row("largest process", peaks[0].megabytes(), peaks[1].megabytes(), peaks[2].megabytes(), "")
}

// otherWays prints the times of the other ways in. The build cache is warm.
func (b *bench) otherWays() {
	fmt.Println()
	b.header("Way in", "Time")
	b.output("go", "list", "-export", "-deps", "-test", "./...")
	for _, vet := range []struct {
		name string
		args []string
	}{
		{"stock go vet, all its checks", []string{"go", "vet", "./..."}},
		{"go vet -vettool", []string{"go", "vet", "-vettool=" + b.gmplint, "./..."}},
	} {
		b.row(vet.name+", first run", b.once(vet.args...).String())
		b.row(vet.name+", nothing changed", median(func() sample { return b.once(vet.args...) }).String())
	}
	b.underGolangci()
	afterEdit := func(way string, args ...string) {
		run := tool{lint: func() sample { return b.once(append([]string{b.gmplint}, args...)...) }}
		run.lint()
		b.row(way, run.after(b.addFunction).String())
	}
	afterEdit("hook with one changed file", "-importers", b.module.file)
	afterEdit("-fix after an edit", "-fix", "./...")
	if b.module.loop != "" {
		afterEdit("explain FILE:LINE after an edit", "explain", b.module.loop)
	}
}

const golangciConfig = `version: "2"
linters:
  settings:
    custom:
      gmplint: {type: module}
`

// underGolangci times the plugin and the stock govet in one binary, each with an empty cache.
func (b *bench) underGolangci() {
	config := filepath.Join(b.scratch, "golangci.yml")
	b.fail(os.WriteFile(config, []byte(golangciConfig), 0o666))
	for _, linter := range []string{"govet", "gmplint"} {
		run := tool{lint: func() sample { return b.once(b.golangci, "run", "-c", config, "--enable-only", linter, "./...") }}
		b.row("golangci-lint with "+linter+", first run", run.after(func() { b.empty("GOLANGCI_LINT_CACHE") }).String())
	}
}

func (b *bench) header(titles ...string) {
	b.row(titles...)
	fmt.Println(strings.Repeat("|---", len(titles)) + "|")
}

func (b *bench) row(cells ...string) {
	if b.err == nil {
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
}
