// Package vet runs gmplint as the tool of go vet and go fix.
package vet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/config"
	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/heap"
	"gmplint.example/gmplint/passes/target"
)

// Invoked reports whether args are those that the go command gives a vet tool.
func Invoked(args []string) bool {
	if len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		return true
	}
	// The value of one of our own flags may have that suffix too.
	return len(args) > 0 && strings.HasSuffix(args[len(args)-1], "vet.cfg") && !strings.HasPrefix(args[len(args)-1], "-")
}

// Main serves one request of the go command, and exits.
func Main() {
	args := os.Args[1:]
	var unit unitchecker.Config
	if err := prepare(args, &unit); err != nil {
		fmt.Fprintln(os.Stderr, "gmplint:", err)
		os.Exit(2)
	}
	// unitchecker applies the flags that leave checks out, and the settings the others.
	settings := &config.Settings{Options: analyzers.Options{}}
	var checks []*analysis.Analyzer
	for _, check := range analyzers.All {
		if slices.ContainsFunc(args, func(arg string) bool { return enables(arg, check.Name) }) {
			settings.Checks = append(settings.Checks, check.Name)
		}
		hosted := settings.Options.Recording(settings.Hosted(check.Analyzer))
		if unit.VetxOnly {
			hosted = factsOnly(hosted)
		}
		checks = append(checks, hosted)
	}
	heap.Relax()
	unitchecker.Main(checks...)
}

func enables(arg, check string) bool {
	name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	on, _ := strconv.ParseBool(cmp.Or(value, "true"))
	return name == check && on
}

// prepare reads a request about a package into unit.
func prepare(args []string, unit *unitchecker.Config) error {
	// The go command exports its settings to the tools that it runs.
	toolchain := os.Getenv("GOVERSION")
	last := args[len(args)-1]
	switch last {
	case "-flags":
		return nil // go hides what the tool says to this request
	case "-V=full":
		// This is asked once, in the user's folder.
		if err := golist.CheckToolchain(toolchain, runtime.Version()); err != nil {
			return err
		}
		if err := printIdentity(); err != nil {
			return err
		}
		os.Exit(0)
	}
	text, err := os.ReadFile(last)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, unit); err != nil {
		return fmt.Errorf("%s: %w", last, err)
	}
	if cacheLosesFindings(target.FromEnvironment().Toolchain) && !writesFiles(args) {
		return reportAsDependency(unit, last)
	}
	return nil
}

func writesFiles(args []string) bool {
	return slices.Contains(args, "-fix") && !slices.Contains(args, "-diff")
}
