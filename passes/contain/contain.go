// Package contain keeps a failure on one function from losing the findings of
// the others.
package contain

import (
	"fmt"
	"go/token"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
)

// Analyzer gives every pass and check of a package the same *Log.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpcontain",
	Doc:        "collect the functions that could not be analyzed",
	ResultType: reflect.TypeFor[*Log](),
	Run:        func(*analysis.Pass) (any, error) { return new(Log), nil },
}

// A Failure is a function that was not analyzed.
type Failure struct {
	Pos    token.Pos
	Reason string
}

// A Log collects failures. It is safe for concurrent use.
type Log struct {
	mu       sync.Mutex
	failures []Failure
}

// Of returns the log of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) *Log { return pass.ResultOf[Analyzer].(*Log) }

// Run calls work, and records a panic as a failure of the function at pos.
func (l *Log) Run(pos token.Pos, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			l.Skip(pos, fmt.Sprintf("internal error: %v", cause))
		}
	}()
	work()
}

// Skip records that the function at pos was left out.
func (l *Log) Skip(pos token.Pos, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failures = append(l.failures, Failure{pos, reason})
}

// Drain returns the failures that no earlier call returned.
func (l *Log) Drain() []Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	failures := l.failures
	l.failures = nil
	return failures
}
