// Gmplint finds Go code that starves the scheduler or loses a goroutine's
// work, and proves its findings by running them.
//
// Usage:
//
//	gmplint [flags] [packages | files]
//	gmplint repro [flags] [packages | FILE:LINE...]
//	gmplint explain [CHECK | FILE:LINE]
//	gmplint version
//	go vet -vettool="$(command -v gmplint)" [packages]
//
// Run "gmplint -h" for the flags and "gmplint explain" for the checks.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"gmplint.example/gmplint/internal/cli"
	"gmplint.example/gmplint/internal/vet"
)

func main() {
	if vet.Invoked(os.Args[1:]) {
		vet.Main()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a tidy end; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
