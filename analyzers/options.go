package analyzers

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"
)

// Options holds the checks' own options that the user has set, each as CHECK.OPTION.
type Options map[string]bool

// AddFlags defines a flag for each option, which records its value in o.
func (o Options) AddFlags(flags *flag.FlagSet) {
	for _, check := range All {
		o.define(flags, check.Name+".", check.Analyzer)
	}
}

// Recording returns a copy of a check whose own flags record their values in o.
func (o Options) Recording(check *analysis.Analyzer) *analysis.Analyzer {
	recording := *check
	recording.Flags = flag.FlagSet{}
	o.define(&recording.Flags, "", check)
	return &recording
}

func (o Options) define(flags *flag.FlagSet, prefix string, check *analysis.Analyzer) {
	check.Flags.VisitAll(func(f *flag.Flag) {
		flags.BoolFunc(prefix+f.Name, f.Usage, func(text string) (err error) {
			if o[check.Name+"."+f.Name], err = strconv.ParseBool(text); err != nil {
				return fmt.Errorf("%q is neither true nor false", text)
			}
			return nil
		})
	})
}

// SetOption sets one of the flags that [Options.AddFlags] defined.
func SetOption(flags *flag.FlagSet, name, value string) error {
	if flags.Lookup(name) == nil {
		var known []string
		flags.VisitAll(func(f *flag.Flag) { known = append(known, f.Name) })
		return Unknown("option", name, known)
	}
	if err := flags.Set(name, value); err != nil {
		return fmt.Errorf("option %s: %w", name, err)
	}
	return nil
}

// Apply returns a copy of a check that has these options.
func (o Options) Apply(check *analysis.Analyzer) *analysis.Analyzer {
	applied := *check
	applied.Flags = flag.FlagSet{}
	check.Flags.VisitAll(func(f *flag.Flag) {
		value, set := o[check.Name+"."+f.Name]
		applied.Flags.Bool(f.Name, value || !set && f.Value.String() == "true", f.Usage)
	})
	return &applied
}

// List returns the options as NAME=VALUE, sorted.
func (o Options) List() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		list = append(list, fmt.Sprint(name, "=", o[name]))
	}
	return list
}
