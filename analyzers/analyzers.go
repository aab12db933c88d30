// Package analyzers holds the one list of gmplint's checks, for every driver.
package analyzers

import (
	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/busywait"
	"gmplint.example/gmplint/analyzers/gcstall"
	"gmplint.example/gmplint/analyzers/goroutineleak"
	"gmplint.example/gmplint/analyzers/loopcapture"
	"gmplint.example/gmplint/analyzers/nosplitloop"
	"gmplint.example/gmplint/analyzers/sharedwrite"
	"gmplint.example/gmplint/analyzers/stucklock"
	"gmplint.example/gmplint/analyzers/threadhog"
	"gmplint.example/gmplint/analyzers/tightloop"
	"gmplint.example/gmplint/analyzers/unawaited"
)

// A Check is an analyzer whose result is a *site.Result.
type Check struct {
	*analysis.Analyzer
	OffByDefault bool
}

// All lists the checks in the order of the manual.
var All = []Check{
	{Analyzer: tightloop.Analyzer},
	{Analyzer: nosplitloop.Analyzer},
	{Analyzer: loopcapture.Analyzer},
	{Analyzer: unawaited.Analyzer},
	{Analyzer: busywait.Analyzer},
	{Analyzer: sharedwrite.Analyzer},
	{Analyzer: goroutineleak.Analyzer},
	{Analyzer: stucklock.Analyzer},
	{Analyzer: gcstall.Analyzer},
	{Analyzer: threadhog.Analyzer, OffByDefault: true},
}
