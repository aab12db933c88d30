//go:build go1.21 && !unix

package drive

import "time"

func cpuTime() time.Duration { panic("a harness cannot measure its CPU time on this system") }
