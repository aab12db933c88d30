// Package threads answers whether a function keeps its operating system thread
// while it waits, and which operations can limit how many goroutines do so.
//
// Both answers cross the user's packages as facts. For other packages they come
// from a table, because the standard library's bodies are full of system calls
// that the network poller makes harmless.
package threads

import (
	"go/types"
	"reflect"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/knowledge"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpthreads",
	Doc:        "find the functions that block in cgo or in a system call",
	Requires:   []*analysis.Analyzer{conc.Analyzer, contain.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(behaviour)},
	Run:        run,
}

// A Result answers on demand, for the SSA of package conc. It is not safe for
// concurrent use.
type Result struct {
	pass        *analysis.Pass
	spawn       *conc.Result
	functions   map[*ssa.Function]*function
	nonblocking func() bool
}

// A Blocker is a call that holds its thread.
type Blocker struct {
	Name  string // such as os.ReadFile or C.sleep
	Block knowledge.Block
	Depth int // the calls that lead to it
}

// IsBrief reports whether the call is slow only when the file system is.
func (b Blocker) IsBrief() bool { return b.Block == knowledge.FileSystem }

// Why says in a clause why the thread is held.
func (b Blocker) Why() string {
	switch b.Block {
	case knowledge.FileSystem:
		return "the network poller does not cover files"
	case knowledge.ChildProcess:
		return "a wait for a child process is a blocking system call"
	case knowledge.Cgo:
		return "a C function runs on the caller's thread"
	case knowledge.LockedThread:
		return "a locked thread waits with its goroutine"
	}
	return "the network poller does not cover this system call"
}

// behaviour is the fact for a function that blocks or waits.
type behaviour struct {
	Blocker Blocker // zero if it does not usually block
	Waits   int     // the depth of a call that can make it wait its turn, from 1; or 0
	Starts  bool    // it starts a goroutine itself, which waits for nothing before it calls a func value
}

func (*behaviour) AFact() {}

func (b *behaviour) String() string {
	var parts []string
	if b.Blocker.Name != "" {
		parts = append(parts, "blocks in "+b.Blocker.Name)
	}
	if b.Waits > 0 {
		parts = append(parts, "waits")
	}
	if b.Starts {
		parts = append(parts, "starts")
	}
	return strings.Join(parts, ", ")
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{pass: pass, spawn: pass.ResultOf[conc.Analyzer].(*conc.Result), functions: map[*ssa.Function]*function{}}
	r.nonblocking = sync.OnceValue(r.usesNonblockingFiles)
	if bodies.Foreign(pass) || pass.Pkg.Name() == "main" {
		return r, nil
	}
	for _, fn := range r.spawn.Funcs() {
		if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() {
			contain.Of(pass).Run(fn.Pos(), func() {
				if fact := r.function(fn).behaviour; fact != (behaviour{}) {
					pass.ExportObjectFact(obj, &fact)
				}
			})
		}
	}
	return r, nil
}

// usesNonblockingFiles reports whether the package may have a poller of its own.
func (r *Result) usesNonblockingFiles() bool {
	for id, obj := range r.pass.TypesInfo.Uses {
		switch id.Name {
		case "SetNonblock", "O_NONBLOCK", "SOCK_NONBLOCK", "MSG_DONTWAIT":
			if obj.Pkg() != nil && knowledge.IsSyscallPackage(obj.Pkg()) {
				return true
			}
		}
	}
	return false
}
