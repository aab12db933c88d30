package sharedwrite

import "testing"

func TestParallel(t *testing.T) {
	runs := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs++ // want `goroutine writes runs`
		})
	}
}

func TestSerial(t *testing.T) {
	runs := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			runs++
			t.Parallel()
		})
	}
}
