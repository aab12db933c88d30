package commands

import (
	"os"

	"github.com/spf13/cobra"
)

var Remove = &cobra.Command{RunE: func(_ *cobra.Command, args []string) error {
	names := make(chan string)
	go func() {
		defer close(names)
		for _, name := range args {
			names <- name
		}
	}()
	for name := range names {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}}

func RemoveAll(args []string) error {
	names := make(chan string)
	go func() { // want `goroutine can block for ever sending on names`
		defer close(names)
		for _, name := range args {
			names <- name
		}
	}()
	for name := range names {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
