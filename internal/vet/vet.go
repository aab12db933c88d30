// Package vet runs gmplint as the tool of go vet and go fix.
package vet

import (
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"gmplint.example/gmplint/analyzers"
)

// Invoked reports whether args are those that the go command gives a vet tool.
func Invoked(args []string) bool {
	if len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		return true
	}
	return len(args) > 0 && strings.HasSuffix(args[len(args)-1], ".cfg")
}

// Main serves one request of the go command, and exits.
func Main() {
	unitchecker.Main(analyzers.Default()...)
}
