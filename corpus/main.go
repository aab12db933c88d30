// Corpus measures gmplint on other people's code. It fetches nothing, and runs
// none of that code. docs/corpus.md describes the commands and the data files.
//
// Usage:
//
//	corpus dump [-checks LIST] FOLDER [PATTERN...]
//	corpus diff [-n COUNT] OLD NEW
//	corpus precision [-set SET] FOLDER
//	corpus recall [-set SET] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
)

const usage = `usage:
  corpus dump [flags] FOLDER [PATTERN...]  write every site, one a line
  corpus diff [flags] OLD NEW              compare two dumps, by kind of change
  corpus precision [flags] FOLDER          lint the listed repositories, and count the labels
  corpus recall [flags] FOLDER             count the listed fixes that take a finding away
a command lists its flags with -h`

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	switch args[0] {
	case "dump":
		return runDump(ctx, out, args[1:])
	case "diff":
		return runDiff(out, args[1:])
	case "precision":
		return runPrecision(ctx, out, args[1:])
	case "recall":
		return runRecall(ctx, out, args[1:])
	}
	return fmt.Errorf("unknown command %q\n%s", args[0], usage)
}

// offline returns this process's environment, changed so that the go command downloads nothing.
func offline() []string {
	return append(os.Environ(), "GOPROXY=off", "GONOPROXY=none", "GOTOOLCHAIN=local")
}
