package unawaited_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/analyzers/unawaited"
)

func module(t *testing.T) string {
	dir, err := filepath.Abs("../../testdata/src/unawaited")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFindings(t *testing.T) {
	sites := map[string]site.Site{}
	for _, result := range analysistest.Run(t, module(t), unawaited.Analyzer, "./joins", "./once", "./dynamic", "./polls", "./daemons", "./exits", "./across", "./lib/...", "./fixes/unfixed/...") {
		for _, s := range result.Result.(*site.Result).Sites {
			sites[s.Func] = s
			if s.Fix != nil && strings.Contains(s.Package, "/unfixed") {
				t.Errorf("%v: got a fix that is not safe", s.At)
			}
		}
	}

	// What explain says of the goroutines that are not reported.
	for function, want := range map[string]struct {
		message string
		joins   int
		daemon  bool
	}{
		"groupWaited":         {"is joined on every path", 1, false},
		"childJoinedByParent": {"is joined on every path", 1, false},
		"errgroupWaited":      {"is joined on every path", 1, false},
		"pipeReadToTheEnd":    {"is joined on every path", 1, false},
		"gracePeriod":         {"up to a timeout", 1, true},
		"endless":             {"is a daemon", 0, true},
		"writesToMemory":      {"no known work", 0, true},
		"pendingTimer":        {"timer's func", 0, true},
		"handlersInFlight":    {"left in flight", 0, true},
		"helperFails":         {"not followed by a successful exit", 0, false},
		"signalLeavesSight":   {"cannot be followed", 0, false},
		"NotACommand":         {"up to the callers", 0, false},
	} {
		s, ok := sites[function]
		if !ok {
			t.Errorf("%s has no site", function)
		} else if !strings.Contains(s.Message, want.message) || len(s.Start.Joins) != want.joins || s.Start.Daemon != want.daemon {
			t.Errorf("%s: got %q with %d joins, daemon %t; want %+v", function, s.Message, len(s.Start.Joins), s.Start.Daemon, want)
		}
	}
}

func TestFixes(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, module(t), unawaited.Analyzer, "./fixes/moveadd", "./fixes/deferdone", "./fixes/addwait", "./fixes/newgroup", "./fixes/oldgo")
}
