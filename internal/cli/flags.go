package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// parse reads flags, which may stand before or after the other arguments, and
// returns those others. For -h it prints usage and the flags, and returns
// [flag.ErrHelp]. The set's name is the command as the user types it.
func (c *console) parse(flags *flag.FlagSet, usage string, args []string) ([]string, error) {
	flags.SetOutput(io.Discard)
	var literal, operands []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		err := flags.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			printUsage(c.stdout, usage, flags)
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("%w\nrun '%s -h' for usage", err, flags.Name())
		}
		if flags.NArg() == 0 {
			return append(operands, literal...), nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

// printUsage gives each flag one line, so that the help fits a screen.
func printUsage(w io.Writer, usage string, flags *flag.FlagSet) {
	fmt.Fprintf(w, "%s\n\n", strings.Trim(usage, "\n"))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		value, text := flag.UnquoteUsage(f)
		if f.DefValue == "true" {
			value = "false"
		}
		if value != "" {
			value = "=" + value
		}
		fmt.Fprintf(table, "  -%s%s\t%s\n", f.Name, value, text)
	})
	table.Flush()
}

// formatFlag defines -format, whose default is the first of the names.
func formatFlag(flags *flag.FlagSet, names ...string) *string {
	format := names[0]
	choices := strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
	flags.Func("format", "the output's `FORMAT`: "+choices, func(name string) error {
		if !slices.Contains(names, name) {
			return errors.New("the formats are " + choices)
		}
		format = name
		return nil
	})
	return &format
}
