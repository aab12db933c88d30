package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"gmplint.example/gmplint/analyzers/site"
)

func runDiff(out io.Writer, args []string) error {
	flags := flag.NewFlagSet("diff", flag.ContinueOnError)
	checks := flags.String("checks", "", "compare only this comma-separated `LIST` of checks")
	only := flags.String("kind", "", "show only the kinds of change whose heading has this `TEXT`")
	limit := flags.Int("n", 3, "show this `COUNT` of sites for each kind of change")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 2 {
		return errors.New("usage: corpus diff [flags] OLD NEW")
	}
	var dumps [2][]entry
	for i, name := range flags.Args() {
		data, err := os.Open(name)
		if err != nil {
			return err
		}
		dumps[i], err = decodeLines[entry](data)
		data.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if *checks != "" {
			kept := append(strings.Split(*checks, ","), noCheck)
			dumps[i] = slices.DeleteFunc(dumps[i], func(e entry) bool { return !slices.Contains(kept, e.Check) })
		}
	}
	groups, changed := compareDumps(dumps[0], dumps[1]), 0
	for _, kind := range slices.Sorted(maps.Keys(groups)) {
		changes := groups[kind]
		changed += len(changes)
		if !strings.Contains(kind, *only) {
			continue
		}
		fmt.Fprintf(out, "%6d  %s\n", len(changes), kind)
		for _, c := range changes[:max(0, min(*limit, len(changes)))] {
			c.print(out)
		}
	}
	_, err := fmt.Fprintf(out, "%d sites before, %d after, %d changes\n", len(dumps[0]), len(dumps[1]), changed)
	return err
}

// decodeLines reads a series of JSON values.
func decodeLines[T any](in io.Reader) ([]T, error) {
	var values []T
	for decoder := json.NewDecoder(in); ; {
		var value T
		if err := decoder.Decode(&value); err == io.EOF {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("record %d: %w", len(values)+1, err)
		}
		values = append(values, value)
	}
}

// A change is a site in two dumps. Where a dump lacks it, it is nil.
type change struct{ before, after *entry }

// compareDumps groups the sites that differ under a heading for the check and the kind of change.
func compareDumps(before, after []entry) map[string][]change {
	groups := make(map[string][]change)
	for _, c := range pair(before, after) {
		if kind := c.kind(); kind != "" {
			heading := cmp.Or(c.before, c.after).Check + ": " + kind
			groups[heading] = append(groups[heading], c)
		}
	}
	return groups
}

// pair matches the sites that one check has at one place. A place can have
// several, such as one for each captured variable, so the likest go first.
func pair(before, after []entry) []change {
	type key struct{ at, check, subject, message string }
	changes := make([]change, len(before))
	taken := make([]bool, len(after))
	for _, keyOf := range []func(*entry) key{
		func(e *entry) key { return key{e.At, e.Check, e.Subject, e.Message} },
		func(e *entry) key { return key{e.At, e.Check, e.Subject, ""} },
		func(e *entry) key { return key{e.At, e.Check, "", ""} },
	} {
		free := make(map[key][]int)
		for i := range after {
			if k := keyOf(&after[i]); !taken[i] {
				free[k] = append(free[k], i)
			}
		}
		for i := range before {
			c := &changes[i]
			c.before = &before[i]
			if k := keyOf(c.before); c.after == nil && len(free[k]) > 0 {
				c.after, taken[free[k][0]], free[k] = &after[free[k][0]], true, free[k][1:]
			}
		}
	}
	for i := range after {
		if !taken[i] {
			changes = append(changes, change{after: &after[i]})
		}
	}
	return changes
}

// kind names the weightiest difference, or is empty if there is none.
func (c change) kind() string {
	a, b := c.before, c.after
	switch {
	case a.state() != b.state():
		return a.state() + " -> " + b.state()
	case a.Verdict == site.Hazard && (a.Package != b.Package || a.Func != b.Func || a.Subject != b.Subject):
		return a.state() + " that baselines no longer match"
	case !slices.Equal(a.Fix, b.Fix):
		return a.state() + " with another fix"
	case a.Message != b.Message:
		return a.state() + " with another message"
	case !slices.Equal(a.Reasons, b.Reasons):
		return a.state() + " with other reasons"
	case a.Remedy != b.Remedy:
		return a.state() + " with another remedy"
	case a.Package != b.Package || a.Func != b.Func || a.Subject != b.Subject:
		return a.state() + " with another subject"
	}
	return ""
}

func (e *entry) state() string {
	switch {
	case e == nil:
		return "no site"
	case e.Ignored:
		return "ignored " + string(e.Verdict)
	}
	return string(e.Verdict)
}

// print shows the place, and the parts of the site that differ.
func (c change) print(out io.Writer) {
	e := cmp.Or(c.before, c.after)
	fmt.Fprintf(out, "\t%s %s\n", e.At, e.Func)
	before, after := c.before.parts(), c.after.parts()
	for _, part := range before {
		if !slices.Contains(after, part) {
			fmt.Fprintf(out, "\t  - %s\n", part)
		}
	}
	for _, part := range after {
		if !slices.Contains(before, part) {
			fmt.Fprintf(out, "\t  + %s\n", part)
		}
	}
}

func (e *entry) parts() []string {
	if e == nil {
		return nil
	}
	parts := append([]string{e.Message}, e.Reasons...)
	if e.Subject != "" {
		parts = append(parts, fmt.Sprintf("subject: %s, in %s of %s", e.Subject, e.Func, e.Package))
	}
	if e.Remedy != "" {
		parts = append(parts, "remedy: "+e.Remedy)
	}
	if e.Fix != nil {
		parts = append(parts, fmt.Sprintf("fix: %q", e.Fix))
	}
	return parts
}
