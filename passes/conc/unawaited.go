package conc

import (
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A goroutine that ends by signalling on a WaitGroup or channel of its starter
// is meant to be waited for. If nothing at all waits on that object, the wait
// was forgotten, and less evidence of work will do.

// markUnawaited marks the function's own WaitGroups and channels on which nothing
// waits.
func (s *Order) markUnawaited() {
	for v, o := range s.values {
		_, isChannel := v.(*ssa.MakeChan)
		_, isVariable := v.(*ssa.Alloc)
		if !isChannel && (!isVariable || knowledge.TypeName(v.Type()) != "sync.WaitGroup") {
			continue
		}
		if o = s.Find(o); s.isUnawaited(o) && !s.CallerVisible.Has(o) {
			s.mark(o, Unawaited)
		}
	}
	if !ssaindex.IsMain(s.fn) {
		return
	}
	// Nothing that main does not lead to can wait on a global in time.
	for name, o := range s.globals {
		if o = s.Find(o); strings.HasPrefix(s.prog.text(name), s.fn.Pkg.Pkg.Path()+".") && len(s.adds[o]) > 0 && s.isUnawaited(o) {
			s.mark(o, Unawaited)
		}
	}
}

func (s *Order) isUnawaited(o Object) bool {
	return len(s.Signals[o]) > 0 && len(s.Joins[o]) == 0 && !s.Escaping.Has(o)
}
