package spin

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"gmplint.example/gmplint/internal/repro/lab"
)

//go:embed regression.tmpl
var regressionText string

var (
	regressionTemplate = template.Must(template.New("").Parse(regressionText))
	notInNames         = regexp.MustCompile(`[^\pL\pN]+`)
)

// regression returns the confirmed experiment as a test that needs nothing of gmplint.
func (b *bench) regression(seen sighting) (*lab.Regression, error) {
	entry := b.host.Entries[seen.entry]
	imports := slices.Clone(entry.Imports)
	for _, path := range []string{"context", "os", "os/exec", "runtime", "testing", "time"} {
		if needed := (lab.Import{Name: filepath.Base(path), Path: path}); !slices.Contains(imports, needed) {
			imports = append(imports, needed)
		}
	}
	name := fmt.Sprintf("%s_line%d", notInNames.ReplaceAllString(b.Site.Func, "_"), b.loop.first)
	var text bytes.Buffer
	err := regressionTemplate.Execute(&text, struct {
		Package, Name, Func string
		Entry               lab.Entry
		Imports             []lab.Import
		Always              bool
		Milliseconds        int64
	}{b.host.PackageName(), name, b.Site.Func, entry, imports, b.question == hangsAlways, 4 * seen.blind(false).patience.Milliseconds()})
	if err != nil {
		return nil, err
	}
	source, err := format.Source(text.Bytes())
	return &lab.Regression{Name: "preempt_" + strings.ToLower(name) + "_test.go", Dir: b.host.Package.Dir, Text: source}, err
}
