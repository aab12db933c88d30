package analyzers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/tools/go/analysis"
)

// Default returns the checks that run unless the user chooses others.
func Default() []*analysis.Analyzer {
	return matching(func(c Check) bool { return !c.OffByDefault })
}

// Every returns all the checks.
func Every() []*analysis.Analyzer { return matching(func(Check) bool { return true }) }

// InOrder returns the checks once each, in the order of the manual.
func InOrder(checks []*analysis.Analyzer) []*analysis.Analyzer {
	return matching(func(c Check) bool { return slices.Contains(checks, c.Analyzer) })
}

// Lookup returns the check of that name.
func Lookup(name string) (Check, error) {
	var names []string
	for _, check := range All {
		if check.Name == name {
			return check, nil
		}
		names = append(names, check.Name)
	}
	return Check{}, Unknown("check", name, names)
}

// Unknown returns the error for a mistyped name, which suggests the nearest known one.
func Unknown(kind, name string, known []string) error {
	nearest := slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
	return fmt.Errorf("unknown %s %q (did you mean %q?); the %[1]ss are %[4]s", kind, name, nearest, strings.Join(known, ", "))
}

// Select returns the checks that a list chooses. An entry is a check's name,
// "default" or "all"; a leading "-" takes it away. A list that adds nothing
// starts from the default checks.
func Select(list []string) ([]*analysis.Analyzer, error) {
	var start []*analysis.Analyzer
	if !Adds(list) {
		start = Default()
	}
	// What is taken away stays away, wherever it stands in the list.
	chosen, err := Change(start, slices.Concat(list, slices.DeleteFunc(slices.Clone(list), isAddition)))
	if err == nil && len(chosen) == 0 {
		err = fmt.Errorf("%q leaves no check to run", strings.Join(list, ","))
	}
	return chosen, err
}

// Adds reports whether a list names a check to run.
func Adds(list []string) bool { return slices.ContainsFunc(list, isAddition) }

func isAddition(entry string) bool {
	entry = strings.TrimSpace(entry)
	return entry != "" && entry[0] != '-'
}

// Change applies a list's entries, in order, to the checks in force.
func Change(checks []*analysis.Analyzer, list []string) ([]*analysis.Analyzer, error) {
	for _, entry := range list {
		name, negated := strings.CutPrefix(strings.TrimSpace(entry), "-")
		if name == "" {
			continue
		}
		group, err := named(name)
		if err != nil {
			return nil, err
		}
		before := checks
		checks = matching(func(c Check) bool {
			if slices.Contains(group, c.Analyzer) {
				return !negated
			}
			return slices.Contains(before, c.Analyzer)
		})
	}
	return checks, nil
}

func named(name string) ([]*analysis.Analyzer, error) {
	switch name {
	case "default":
		return Default(), nil
	case "all":
		return Every(), nil
	}
	check, err := Lookup(name)
	return []*analysis.Analyzer{check.Analyzer}, err
}

func matching(keep func(Check) bool) []*analysis.Analyzer {
	var kept []*analysis.Analyzer
	for _, check := range All {
		if keep(check) {
			kept = append(kept, check.Analyzer)
		}
	}
	return kept
}
