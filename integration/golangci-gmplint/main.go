// Golangci-gmplint is golangci-lint with the gmplint plugin, as
// "golangci-lint custom" would build it.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "gmplint.example/gmplint/plugin"
)

func main() {
	// With no Version the cache is keyed by the executable, so that results do
	// not outlive a change to the plugin.
	if err := commands.Execute(commands.BuildInfo{GoVersion: runtime.Version()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitcodes.Failure)
	}
}
