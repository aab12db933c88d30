package dep

import (
	"runtime"
	"sync/atomic"
)

type Flag struct{ Set atomic.Bool }

func (f *Flag) Done() bool { return f.load() }
func (f *Flag) load() bool { return f.Set.Load() }

func Yield() { runtime.Gosched() }

func Apply(f func()) { f() }
