package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strings"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/driver"
)

// folderOf returns the name of a repository's checkout.
func folderOf(repository string) string { return strings.ReplaceAll(repository, "/", "+") }

// runPrecision lints the listed repositories with the default checks, and looks each finding up in labels.tsv.
func runPrecision(ctx context.Context, out io.Writer, args []string) error {
	flags := flag.NewFlagSet("precision", flag.ContinueOnError)
	set := flags.String("set", "tune", "the repositories to lint: tune, aside or locks")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: corpus precision [-set SET] FOLDER")
	}
	root, err := resolve(flags.Arg(0))
	repositories, unread := readTable("repositories.tsv", *set)
	labelled, unlabelled := readTable("labels.tsv", "")
	if err := errors.Join(err, unread, unlabelled); err != nil {
		return err
	}
	labels := map[string]string{}
	for _, r := range labelled {
		labels[r["repository"]+" "+r["at"]+" "+r["check"]] = r["label"]
	}
	counts := tally{}
	for _, r := range repositories {
		dir := filepath.Join(root, folderOf(r["repository"]))
		outcome, err := driver.Run(ctx, driver.Config{Dir: dir, Env: offline(), Patterns: []string{"./..."}, Tests: true, Analyzers: analyzers.Default()})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			log.Printf("%s was not linted: %v", r["repository"], err)
			continue
		}
		for _, problem := range outcome.Problems {
			log.Printf("%s: %s", r["repository"], problem.Message)
		}
		for _, s := range outcome.Sites {
			file, _ := filepath.Rel(dir, s.At.File)
			at := fmt.Sprintf("%s:%d", filepath.ToSlash(file), s.At.Line)
			label := cmp.Or(labels[r["repository"]+" "+at+" "+s.Check], "unlabelled")
			counts.add(s.Check, label)
			fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", r["repository"], at, s.Check, label, s.Message)
		}
	}
	return counts.write(out, "fix", "true", "false", "unlabelled")
}
