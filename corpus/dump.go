package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os/exec"
	"path/filepath"
	"strings"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
)

// An entry is one line of a dump: a site, with paths that are the same on every machine.
type entry struct {
	At      string       `json:"at"`
	Check   string       `json:"check"`
	Verdict site.Verdict `json:"verdict"`
	Ignored bool         `json:"ignored,omitempty"`
	Package string       `json:"package,omitempty"`
	Func    string       `json:"func,omitempty"`
	Subject string       `json:"subject,omitempty"`
	Message string       `json:"message,omitempty"`
	Reasons []string     `json:"reasons,omitempty"`
	Remedy  string       `json:"remedy,omitempty"`
	Fix     []string     `json:"fix,omitempty"`
}

// Work that could not be done is dumped too, since it explains sites that are gone.
const (
	noCheck              = "driver"
	problem site.Verdict = "problem"
)

func runDump(ctx context.Context, out io.Writer, args []string) error {
	flags := flag.NewFlagSet("dump", flag.ContinueOnError)
	checks := flags.String("checks", "all", "run only this `LIST`, as gmplint takes it")
	target := flags.String("target", "", "analyze for this `GOOS/GOARCH`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		return errors.New("usage: corpus dump [flags] FOLDER [PATTERN...]")
	}
	chosen, err := analyzers.Select(strings.Split(*checks, ","))
	if err != nil {
		return err
	}
	root, err := resolve(flags.Arg(0))
	if err != nil {
		return err
	}
	folders, patterns := []string{root}, flags.Args()[1:]
	if len(patterns) == 0 {
		if folders, err = outermostModules(root); err != nil {
			return err
		}
	}
	d, err := newDumper(ctx, out, root)
	if err != nil {
		return err
	}
	var failures []error
	for _, folder := range folders {
		outcome, err := driver.Run(ctx, driver.Config{
			Dir: folder, Env: offline(), Patterns: patterns, Tests: true, Target: *target, Analyzers: chosen, AllSites: true,
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", folder, err))
			continue
		}
		log.Printf("%s: %d sites, %d problems", folder, len(outcome.Sites), len(outcome.Problems))
		if err := d.write(outcome); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}

type dumper struct {
	encoder *json.Encoder
	paths   *strings.Replacer
}

func newDumper(ctx context.Context, out io.Writer, root string) (*dumper, error) {
	text, err := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOMODCACHE").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var env struct{ GOROOT, GOMODCACHE string }
	if err := json.Unmarshal(text, &env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	const slash = string(filepath.Separator)
	d := &dumper{json.NewEncoder(out), strings.NewReplacer(env.GOROOT+slash, "GOROOT/", env.GOMODCACHE+slash, "GOMODCACHE/", root+slash, "")}
	d.encoder.SetEscapeHTML(false)
	return d, nil
}

func (d *dumper) write(outcome *driver.Outcome) error {
	for _, s := range outcome.Sites {
		if err := d.encoder.Encode(d.entry(s)); err != nil {
			return err
		}
	}
	for _, p := range outcome.Problems {
		if err := d.encoder.Encode(entry{At: d.place(p.At), Check: noCheck, Verdict: problem, Message: d.paths.Replace(p.Message)}); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumper) entry(s site.Site) entry {
	e := entry{
		At: d.place(s.At), Check: s.Check, Verdict: s.Verdict, Ignored: s.Ignored,
		Package: s.Package, Func: s.Func, Subject: s.Subject, Message: s.Message, Remedy: s.Remedy,
	}
	for _, reason := range s.Reasons {
		e.Reasons = append(e.Reasons, strings.TrimSpace(d.place(reason.At)+" "+reason.Text))
	}
	if s.Fix != nil {
		e.Fix = []string{s.Fix.Message}
		for _, edit := range s.Fix.Edits {
			e.Fix = append(e.Fix, fmt.Sprintf("%d-%d %s", edit.At.Offset, edit.At.EndOffset, edit.NewText))
		}
	}
	return e
}

func (d *dumper) place(at site.Span) string {
	if !at.IsValid() {
		return ""
	}
	return filepath.ToSlash(d.paths.Replace(at.String()))
}
