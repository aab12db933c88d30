package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

func runVersion(_ context.Context, c *console, args []string) (bool, error) {
	operands, err := c.parse(flag.NewFlagSet("gmplint version", flag.ContinueOnError), "gmplint version prints the version, and the Go release that built it.", args)
	if err != nil {
		return false, err
	}
	if len(operands) > 0 {
		return false, errors.New("version takes no arguments")
	}
	_, err = fmt.Fprintf(c.stdout, "gmplint %s, built with %s for %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return false, err
}

// version is what the go command stamped: a tag, a pseudo-version or "(devel)".
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
