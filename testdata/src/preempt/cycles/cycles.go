package cycles

import (
	"fmt"
	"runtime"

	"example.com/preempt/dep"
)

func loops(f *dep.Flag, ch chan int, m map[int]int, s fmt.Stringer, do func()) {
	for !f.Done() {
	}
	for !f.Done() { // want `runtime.Gosched always reaches`
		runtime.Gosched()
	}
	for !f.Done() { // want `dep.Yield always reaches a preemption point`
		dep.Yield()
	}
	for !f.Done() { // want `fmt.Sprint is a real call with a stack check`
		_ = fmt.Sprint()
	}
	for range ch { // want `a channel receive calls the runtime`
	}
	for m[0] == 0 { // want `a map lookup calls the runtime`
	}
	for f.Done() || len(ch) > 0 {
	}
	for f.Done() && len(ch) > 0 { // want `len of a channel`
	}
	for !f.Done() {
		if f.Done() {
			continue
		}
		ch <- 1
	}
	for !f.Done() { // want `a channel send`
		if f.Done() {
			break
		}
		ch <- 1
	}
	for !f.Done() {
		if f.Done() {
			goto skip
		}
		ch <- 1
	skip:
	}
	for !f.Done() { // want `a map update`
		switch {
		case f.Done():
			fallthrough
		default:
			m[0] = 1
		}
	}
	for !f.Done() {
		select {
		default:
		}
	}
	yield := func() { runtime.Gosched() }
	for !f.Done() {
		_ = s.String()
		do()
		yield()
	}
outer:
	for !f.Done() {
		for { // want `a channel receive`
			if f.Done() {
				continue outer
			}
			<-ch
		}
	}
	for { // want `a channel send`
		for !f.Done() {
		}
		ch <- 1
	}
}
