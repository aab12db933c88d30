package commands

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"github.com/urfave/cli/v2"
)

var Sync = &cobra.Command{
	Run: func(*cobra.Command, []string) {
		go fmt.Println("synced") // want "the command can return before"
	},
	PreRun: func(*cobra.Command, []string) {
		go fmt.Println("not the end of the program")
	},
}

var uploads sync.WaitGroup

var Upload = &cobra.Command{
	RunE: func(*cobra.Command, []string) error {
		uploads.Go(func() { fmt.Println("uploaded") })
		return nil
	},
	PostRun: func(*cobra.Command, []string) { uploads.Wait() },
}

var Prune = &cobra.Command{RunE: prune}

func prune(_ *cobra.Command, args []string) error {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("pruned") })
	if len(args) > 0 {
		return errors.New("unexpected argument")
	}
	wg.Wait()
	return nil
}

type importer struct{ dry bool }

func (i *importer) run(*cli.Context) error {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("imported") }) // want "the command can return before"
	if i.dry {
		return nil
	}
	wg.Wait()
	return nil
}

func Import() *cli.Command {
	command := new(cli.Command)
	command.Action = new(importer).run
	return command
}

// NotACommand leaves the waiting to its callers.
func NotACommand() { go fmt.Println("a") }

func newCommand(run func(*cobra.Command, []string)) *cobra.Command { return &cobra.Command{Run: run} }

func throughHelper(*cobra.Command, []string) {
	go os.Remove("a") // want "the command can return"
}

func ThroughHelper() *cobra.Command { return newCommand(throughHelper) }

func logged(run func() error) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error { return run() }
}

func awaited(run func(*sync.WaitGroup)) func(*cobra.Command, []string) {
	return func(*cobra.Command, []string) {
		var wg sync.WaitGroup
		defer wg.Wait()
		run(&wg)
	}
}

var Wrapped = []*cobra.Command{
	{RunE: logged(func() error {
		go os.Remove("a") // want "the command can return"
		return nil
	})},
	{Run: awaited(func(wg *sync.WaitGroup) { wg.Go(func() { os.Remove("a") }) })},
}
