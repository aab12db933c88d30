// Package threads answers whether a function keeps its operating system thread
// while it waits, and which operations can limit how many goroutines do so.
//
// Both answers cross the user's packages as facts. For other packages they come
// from a table, because the standard library's bodies are full of system calls
// that the network poller makes harmless.
package threads

import (
	"reflect"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpthreads",
	Doc:        "find the functions that block in cgo or in a system call",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer, flow.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(behaviour)},
	Run:        run,
}

// A Result answers on demand, for the package's SSA. It is not safe for concurrent use.
type Result struct {
	pass *analysis.Pass

	functions   *scc.Summaries[*ssa.Function, function]
	nonblocking func() bool
}

// A Blocker is a call that holds its thread.
type Blocker struct {
	Name     string // such as os.ReadFile or C.sleep
	Block    knowledge.Block
	Indirect bool // other calls lead to it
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

// behaviour is the fact of each exported function whose body was read.
type behaviour struct {
	Blocker Blocker // zero if it does not usually block
	Waits   bool    // something in it can make it wait its turn
	Opaque  bool    // it may block all the same: in a call that is not followed, or off its usual path
	Starts  bool    // it starts a goroutine itself, which waits for nothing before it calls a func value
}

func (*behaviour) AFact() {}

func (b *behaviour) String() string {
	var parts []string
	if b.Blocker.Name != "" {
		parts = append(parts, "blocks in "+b.Blocker.Name)
	}
	if b.Waits {
		parts = append(parts, "waits")
	}
	if b.Opaque {
		parts = append(parts, "opaque")
	}
	if b.Starts {
		parts = append(parts, "starts")
	}
	return strings.Join(parts, ", ")
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{pass: pass}
	r.functions = scc.NewSummaries(scc.Rules[*ssa.Function, function]{
		Next:      r.callees,
		Compare:   func(a, b *ssa.Function) int { return r.program().Compare(a, b) },
		Summarize: r.summarize,
		Equal:     func(old, new function) bool { return old.behaviour == new.behaviour },
		Widen: func(_ *ssa.Function, f function) function {
			f.Opaque = true
			return f
		},
		MaxSweeps: 8,
	})
	r.nonblocking = sync.OnceValue(r.usesNonblockingFiles)
	for fn := range ssaindex.Exported(pass) {
		contain.Of(pass).Run(fn.Pos(), func() { pass.ExportObjectFact(fn.Object(), new(r.functions.Of(fn).behaviour)) })
	}
	return r, nil
}

func (r *Result) program() *ssaindex.Program { return ssaindex.Of(r.pass).Program() }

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
