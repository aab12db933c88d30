package repro_test

import (
	"runtime"
	"strings"
	"testing"

	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

func TestStalls(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("the fixture's assembly is for amd64")
	}
	checkWants(t, readFile(t, "testdata/stalls.txtar"), lab.Config{})
}

func TestSavedStall(t *testing.T) {
	t.Parallel()
	cfg := repro.Config{Keep: t.TempDir(), Config: lab.Config{Dir: unpack(t, `
-- go.mod --
module sums

go 1.16
-- sum.go --
package sums

//go:nosplit
//go:noinline
func Sum(p []byte) (total int) {
	for _, b := range p {
		total = total*31 + int(b)
	}
	return total
}
`)}}
	proof := prove(t, cfg, siteOf(t, cfg.Config, "gcstall"))[0]
	if expect(t, proof, lab.Confirmed, "Sum"); t.Failed() {
		return
	}
	if name := proof.Rows[0].Name; !strings.Contains(name, "256 MiB") {
		t.Errorf("the experiment is called %q, which does not give the size of its input", name)
	}
	runSaved(t, proof.Saved.Dir, proof.Saved.Experiment, 1)
	runSaved(t, proof.Saved.Dir, proof.Saved.Control, 0)
}
