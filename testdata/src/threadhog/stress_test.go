package threadhog

import (
	"os"
	"testing"
)

func TestStress(t *testing.T) {
	for range 1000 {
		go os.Stdout.Sync()
	}
	for range 20_000 {
		go os.Stdout.Sync() // want `loop starts 20000 goroutines`
	}
	for _, path := range os.Args {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			os.Stat(path)
		})
	}
}
