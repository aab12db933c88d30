package main

import (
	"iter"
	"runtime"

	"example.com/realrun/stubs"
)

// These run with async preemption on. Every function of a row has the row's name in its own.
func init() {
	var (
		pointerMethod waiter = new(rowPointerMethod)
		valueMethod   waiter = rowValueMethod{1, 2}
		promoted      waiter = &struct{ rowPromoted }{}
	)
	loops["rowNoinline"] = func() { rowNoinline() }
	loops["rowDefers"] = func() { rowDefers() }
	loops["rowMethod"] = func() { new(rowMethod).wait() }
	loops["rowGeneric"] = func() { rowGeneric(1) }
	loops["rowDirect"] = func() { rowDirect() }
	loops["rowFuncValue"] = rowFuncValue
	loops["rowGoBare"] = func() { go rowGoBare(); await() }
	loops["rowDeferBare"] = func() { defer rowDeferBare() }
	loops["rowPointerMethod"] = func() { call(pointerMethod) }
	loops["rowGoArgument"] = func() { go rowGoArgument(1); await() }
	loops["rowGoMethod"] = func() { go new(rowGoMethod).wait(); await() }
	loops["rowDeferArgument"] = func() { defer rowDeferArgument(1) }
	loops["rowBound"] = new(rowBound).wait
	loops["rowValueMethod"] = func() { call(valueMethod) }
	loops["rowPromoted"] = func() { call(promoted) }
	loops["rowGoNotInlined"] = func() { go rowGoNotInlined(1); await() }
	loops["rowInlinesNormal"] = rowInlinesNormal
	loops["rowInlinesImported"] = rowInlinesImported
	loops["rowInlinesClosure"] = rowInlinesClosure
	loops["rowInlinesRangeBody"] = rowInlinesRangeBody
	loops["rowCallsNormal"] = rowCallsNormal
	loops["rowEscapingClosure"] = rowEscapingClosure
	loops["rowDeferredClosure"] = rowDeferredClosure
	loops["rowOpaqueIterator"] = rowOpaqueIterator
	loops["rowSpaced"] = rowSpaced
	loops["rowBlockComment"] = rowBlockComment
	loops["rowDetached"] = rowDetached
	loops["rowOnlyNosplitCalls"] = rowOnlyNosplitCalls
	loops["rowChecked"] = rowChecked
	loops["rowYields"] = rowYields
}

type waiter interface{ wait() }

//go:noinline
func call(w waiter) { w.wait() }

// await lets the goroutine that was started last run, and outlasts it.
func await() {
	for range 4 {
		runtime.Gosched()
	}
}

//go:nosplit
//go:noinline
func rowNoinline() {
	for !done.Load() {
	}
}

//go:nosplit
func rowDefers() {
	defer empty()
	for !done.Load() {
	}
}

type rowMethod struct{ a, b int }

//go:nosplit
//go:noinline
func (*rowMethod) wait() {
	for !done.Load() {
	}
}

//go:nosplit
//go:noinline
func rowGeneric[T any](T) {
	for !done.Load() {
	}
}

//go:nosplit
func rowDirect() {
	for !done.Load() {
	}
}

//go:nosplit
func rowFuncValue() {
	for !done.Load() {
	}
}

//go:nosplit
func rowGoBare() {
	for !done.Load() {
	}
}

//go:nosplit
func rowDeferBare() {
	for !done.Load() {
	}
}

type rowPointerMethod struct{ a, b int }

//go:nosplit
func (*rowPointerMethod) wait() {
	for !done.Load() {
	}
}

type rowGoMethod struct{ a, b int }

//go:nosplit
func (*rowGoMethod) wait() {
	for !done.Load() {
	}
}

type rowBound struct{ a, b int }

//go:nosplit
func (*rowBound) wait() {
	for !done.Load() {
	}
}

type rowValueMethod struct{ a, b int }

//go:nosplit
func (rowValueMethod) wait() {
	for !done.Load() {
	}
}

type rowPromoted struct{ a, b int }

//go:nosplit
func (rowPromoted) wait() {
	for !done.Load() {
	}
}

//go:nosplit
func rowGoArgument(int) {
	for !done.Load() {
	}
}

//go:nosplit
func rowDeferArgument(int) {
	for !done.Load() {
	}
}

//go:nosplit
//go:noinline
func rowGoNotInlined(int) {
	for !done.Load() {
	}
}

//go:nosplit
func rowInlinesNormal() {
	rowInlinesNormalLoop()
}

func rowInlinesNormalLoop() {
	for !done.Load() {
	}
}

//go:nosplit
func rowInlinesImported() {
	stubs.Wait(&done)
}

//go:nosplit
func rowInlinesClosure() {
	func() {
		for !done.Load() {
		}
	}()
}

//go:nosplit
func rowInlinesRangeBody() {
	for range three {
		for !done.Load() {
		}
	}
}

//go:nosplit
func rowCallsNormal() {
	rowCallsNormalLoop()
}

//go:noinline
func rowCallsNormalLoop() {
	for !done.Load() {
	}
}

var escaped func()

//go:nosplit
func rowEscapingClosure() {
	escaped = func() {
		for !done.Load() {
		}
	}
	escaped()
}

//go:nosplit
func rowDeferredClosure() {
	defer func() {
		for !done.Load() {
		}
	}()
}

//go:noinline
func opaque() iter.Seq[int] {
	return three
}

//go:nosplit
func rowOpaqueIterator() {
	for range opaque() {
		for !done.Load() {
		}
	}
}

// go:nosplit
func rowSpaced() {
	for !done.Load() {
	}
}

/*go:nosplit*/
func rowBlockComment() {
	for !done.Load() {
	}
}

//go:nosplit // why

// The directive holds across the gap.
func rowDetached() {
	for !done.Load() {
	}
}

//go:nosplit
func rowOnlyNosplitCalls() {
	for !done.Load() {
		nosplitLeaf()
		stubs.Nosplit()
		chain()
	}
}

//go:nosplit
func rowChecked() {
	for !done.Load() {
		checked()
	}
}

//go:nosplit
func rowYields() {
	for !done.Load() {
		runtime.Gosched()
	}
}
