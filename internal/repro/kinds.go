package repro

import "gmplint.example/gmplint/internal/repro/spin"

// kinds holds the experiment of each check.
var kinds = map[string]kind{
	"tightloop":   spin.Tight,
	"nosplitloop": spin.Nosplit,
	"busywait":    spin.Busy,
}
