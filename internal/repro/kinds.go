package repro

import (
	"gmplint.example/gmplint/internal/repro/locks"
	"gmplint.example/gmplint/internal/repro/races"
	"gmplint.example/gmplint/internal/repro/spin"
	"gmplint.example/gmplint/internal/repro/stall"
	"gmplint.example/gmplint/internal/repro/starts"
)

// kinds holds the experiment of each check.
var kinds = map[string]kind{
	"tightloop":     spin.Tight,
	"nosplitloop":   spin.Nosplit,
	"gcstall":       stall.Run,
	"busywait":      spin.Busy,
	"loopcapture":   starts.Capture,
	"unawaited":     starts.Exit,
	"stucklock":     locks.Run,
	"goroutineleak": starts.Leak,
	"sharedwrite":   races.Run,
	"threadhog":     starts.Threads,
}
