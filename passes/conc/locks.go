package conc

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A mutex stands between a goroutine's end and a waiter only if it is handed over:
//
//	mu.RLock()
//	go func() { defer mu.RUnlock(); work() }()
//	...
//	mu.Lock() // waits for work
//
// A Lock and an Unlock that pair up in one function are otherwise no events.

// A lockCount counts the operations on all locks in a function and the literals that it defers.
type lockCount struct{ acquires, releases int }

func countLocks(fn *ssa.Function) (count lockCount) {
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		if op := knowledge.Of(ssaindex.Callee(call.Common())).Lock; op&knowledge.Acquire != 0 {
			count.acquires++
		} else if op&knowledge.Release != 0 {
			count.releases++
		} else if _, deferred := call.(*ssa.Defer); deferred && literalRun(call.Common().Value).Func != nil {
			inner := countLocks(literalRun(call.Common().Value).Func)
			count = lockCount{count.acquires + inner.acquires, count.releases + inner.releases}
		}
	}
	return count
}

// lock emits an operation on a mutex, if it may be part of a hand-over.
func (b *builder) lock(op knowledge.LockOp, mutex ssa.Value) {
	if b.locks == nil {
		count := countLocks(b.fn)
		b.locks = &count
	}
	switch {
	case op&knowledge.Release != 0 && b.locks.acquires == 0:
		b.emit(event{Op: OpSignal, Via: viaSlot, Obj: b.object(mutex)})
	case op&knowledge.Acquire != 0 && (b.locks.acquires > b.locks.releases || op&knowledge.IfAvailable == 0 && b.prog.isHandedOver(mutex)):
		b.emit(event{Op: OpJoin, Via: viaSlot, Obj: b.object(mutex)})
	}
}

// isHandedOver reports whether some goroutine of the package releases a mutex variable or field that it has not taken.
func (p *program) isHandedOver(mutex ssa.Value) bool {
	if p.handedLocks == nil {
		p.handedLocks = map[token.Pos]bool{}
		for _, fn := range p.code.NonTest {
			for instr := range ssaindex.Instructions[ssa.CallInstruction](fn) {
				call := instr.Common()
				if _, starts := instr.(*ssa.Go); starts {
					p.noteReleases(p.code.Body(call.Value), maxReleaseDepth)
				} else if contractOf(call) == knowledge.GroupGo {
					p.noteReleases(p.code.Body(call.Args[1]), maxReleaseDepth)
				}
			}
		}
	}
	_, local := mutex.(*ssa.Alloc) // it may be passed to the goroutine
	return p.handedLocks[lockName(mutex)] || local && p.handedLocks[token.NoPos]
}

// maxReleaseDepth is how far below a go statement a release is looked for.
const maxReleaseDepth = 3

func (p *program) noteReleases(fn *ssa.Function, depth int) {
	if fn == nil || depth == 0 || countLocks(fn).acquires > 0 {
		return
	}
	for instr := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		if call := instr.Common(); knowledge.Of(ssaindex.Callee(call)).Lock&knowledge.Release != 0 {
			p.handedLocks[lockName(ssaindex.Operands(call)[0])] = true
		} else {
			p.noteReleases(p.code.Body(call.Value), depth-1)
		}
	}
}

// lockName identifies a mutex by the variable or field that holds it or points
// to it. All that have no such name, as parameters do not, share token.NoPos.
func lockName(mutex ssa.Value) token.Pos {
	if load, ok := mutex.(*ssa.UnOp); ok {
		mutex = load.X
	}
	return variableAt(mutex)
}
