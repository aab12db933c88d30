package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/baseline"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/internal/since"
	"gmplint.example/gmplint/internal/source"
)

// runRecall says of each listed fix whether its parent has a finding that the fix takes away.
func runRecall(ctx context.Context, out io.Writer, args []string) error {
	flags := flag.NewFlagSet("recall", flag.ContinueOnError)
	set := flags.String("set", "tune", "the fixes to try: tune or aside")
	only := flags.String("only", "", "try only the fixes whose check or commit starts with this `TEXT`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: corpus recall [flags] FOLDER")
	}
	fixes, err := readTable("fixes.tsv", *set)
	if err != nil {
		return err
	}
	counts := tally{}
	for _, fix := range fixes {
		if !strings.HasPrefix(fix["check"], *only) && !strings.HasPrefix(fix["commit"], *only) {
			continue
		}
		outcome, detail := "missed", ""
		cured, err := curedBy(ctx, filepath.Join(flags.Arg(0), folderOf(fix["repository"])), fix)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			outcome, detail = "unbuilt", strings.SplitN(err.Error(), "\n", 2)[0]
		case len(cured) > 0:
			outcome, detail = "found", cured[0].Message
		}
		counts.add(fix["check"], outcome)
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", fix["repository"], fix["commit"], fix["check"], outcome, detail)
	}
	return counts.write(out, "found", "missed", "unbuilt")
}

// curedBy lints the package of the one file that a fix changes, before and after.
func curedBy(ctx context.Context, clone string, fix row) ([]site.Site, error) {
	dir, err := os.MkdirTemp("", "corpus-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	parent, err := since.Resolve(ctx, clone, fix["commit"]+"^")
	if err != nil {
		return nil, err
	}
	if err := parent.Export(ctx, dir); err != nil {
		return nil, err
	}
	fixed, err := exec.CommandContext(ctx, "git", "-C", clone, "show", fix["commit"]+":"+fix["file"]).Output()
	if err != nil {
		return nil, fmt.Errorf("git show in %s: %w", clone, err)
	}
	checks, err := analyzers.Select([]string{fix["check"]})
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, fix["file"])
	cfg := driver.Config{Dir: dir, Env: append(offline(), "GOFLAGS=-mod=mod"), Patterns: []string{file}, Analyzers: checks}
	before, err := driver.Run(ctx, cfg)
	switch {
	case err != nil:
		return nil, err
	case len(before.Sites) == 0 && len(before.Problems) > 0:
		return nil, errors.New(before.Problems[0].Message)
	case len(before.Sites) == 0:
		return nil, nil
	}
	cfg.Overlay = source.Overlay{file: fixed}
	after, err := driver.Run(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if len(after.Problems) > len(before.Problems) {
		return nil, errors.New(after.Problems[0].Message)
	}
	stays := baseline.Of(after.Sites, cfg.Overlay).Knows(before.Sites, nil)
	var cured []site.Site
	for i, s := range before.Sites {
		if !stays[i] {
			cured = append(cured, s)
		}
	}
	return cured, nil
}
