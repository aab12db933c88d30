package analyzers

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Default returns the checks that run unless the user chooses others.
func Default() []*analysis.Analyzer {
	return matching(func(c Check) bool { return !c.OffByDefault })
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
	return Check{}, fmt.Errorf("unknown check %q; the checks are %s", name, strings.Join(names, ", "))
}

// Select returns the checks that a list chooses. An entry is a check's name,
// "default" or "all"; a leading "-" takes it away. A list that adds nothing
// starts from the default checks.
func Select(list []string) ([]*analysis.Analyzer, error) {
	var added, removed []*analysis.Analyzer
	for _, entry := range list {
		name, negated := strings.CutPrefix(strings.TrimSpace(entry), "-")
		if name == "" {
			continue
		}
		group, err := named(name)
		if err != nil {
			return nil, err
		}
		if negated {
			removed = append(removed, group...)
		} else {
			added = append(added, group...)
		}
	}
	if added == nil {
		added = Default()
	}
	chosen := matching(func(c Check) bool {
		return slices.Contains(added, c.Analyzer) && !slices.Contains(removed, c.Analyzer)
	})
	if len(chosen) == 0 && removed != nil {
		return nil, fmt.Errorf("%q leaves no check to run", strings.Join(list, ","))
	}
	return chosen, nil
}

// AddOptions defines the checks' own options in flags, each as CHECK.OPTION.
func AddOptions(flags *flag.FlagSet) {
	for _, check := range All {
		check.Flags.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, check.Name+"."+f.Name, f.Usage) })
	}
}

func named(name string) ([]*analysis.Analyzer, error) {
	switch name {
	case "default":
		return Default(), nil
	case "all":
		return matching(func(Check) bool { return true }), nil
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
