//go:build unix

// Benchmark times gmplint, go vet and Staticcheck on a module, and prints a table.
//
// Usage, from the root of the repository:
//
//	go run -C benchmark . [-ways] FOLDER
//
// It works on a copy of the folder, with caches of its own. The module's
// dependencies must have been downloaded; the module cache is only read.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	log.SetFlags(0)
	ways := flag.Bool("ways", false, "also time go vet -vettool, golangci-lint, a hook, -fix and explain")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: go run -C benchmark . [-ways] FOLDER")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, flag.Arg(0), *ways); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string, ways bool) error {
	scratch, err := os.MkdirTemp("", "gmplint-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, err := newBench(ctx, scratch, folder, ways)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n", b.module)
	b.compare()
	if ways {
		b.otherWays()
	}
	return b.err
}
