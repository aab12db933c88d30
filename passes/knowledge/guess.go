package knowledge

import (
	"go/types"
	"slices"
	"strings"
	"unicode"
)

// This file holds every guess from a name. A caller may use one only for a
// function whose body it cannot see and that has no row, and only to take a
// finding away. The site is then not judged: a guess proves nothing safe.

// GuessLimiter reports whether fn is named like a call that waits for a slot,
// as those of semaphores, rate limiters and sized wait groups are.
func GuessLimiter(fn *types.Func) bool {
	name := strings.ToLower(fn.Name())
	for _, verb := range [...]string{"acquire", "tryacquire", "wait", "take", "allow", "reserve"} {
		if strings.HasPrefix(name, verb) {
			return true
		}
	}
	recv := fn.Signature().Recv()
	return name == "add" && recv != nil && strings.HasSuffix(TypeName(recv.Type()), "WaitGroup")
}

// GuessLock returns what a method without operands may do to its receiver as a lock.
func GuessLock(fn *types.Func) LockOp {
	if sig := fn.Signature(); sig.Recv() == nil || sig.Params().Len() > 0 {
		return 0
	}
	switch fn.Name() {
	case "Lock", "RLock", "TryLock", "TryRLock":
		return Acquire
	case "Unlock", "RUnlock":
		return Release
	}
	return 0
}

// GuessAborts reports whether a function of that name may end the process or the goroutine.
func GuessAborts(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "fatal") || strings.HasPrefix(name, "panic") || strings.HasPrefix(name, "exit") ||
		strings.HasSuffix(name, "exit") || name == "failnow" || name == "fail"
}

// guessModel makes a function that is out of sight stop a path, or order two accesses.
func guessModel(fn *types.Func) Model {
	results := fn.Signature().Results()
	switch name := fn.Name(); {
	case GuessAborts(name):
		return Halts
	case GuessLock(fn) == Release:
		return UnlocksMutex
	case GuessLock(fn) == Acquire && results.Len() == 0:
		return LocksMutex
	case results.Len() == 1 && results.At(0).Type() == types.Universe.Lookup("error").Type() && fn.Signature().Recv() == nil &&
		(strings.HasPrefix(name, "New") || strings.HasPrefix(name, "Error") || strings.HasPrefix(name, "Wrap")):
		return MakesError
	}
	return Opaque
}

// GuessEnds reports whether fn is named like a logging call that does not return.
func GuessEnds(fn *types.Func) bool {
	name := strings.ToLower(fn.Name())
	return strings.Contains(name, "fatal") || strings.Contains(name, "panic") || strings.Contains(name, "exit") || strings.HasPrefix(name, "crit")
}

// GuessNotLog reports whether a function with the signature of log.Printf is named like
// something else, as Emit(event string, args ...any) is.
func GuessNotLog(fn *types.Func) bool {
	name := strings.ToLower(fn.Name())
	for _, word := range [...]string{"log", "print", "trace", "debug", "verbose", "info", "notice", "warn", "err"} {
		if strings.HasPrefix(name, word) || strings.HasSuffix(strings.TrimSuffix(name, "f"), word) && word != "err" {
			return GuessEnds(fn)
		}
	}
	return true
}

// GuessWait reports whether a method is named like one that waits for work in progress.
func GuessWait(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"wait", "await", "join", "flush", "sync", "drain", "stop", "shutdown"}, func(verb string) bool { return strings.HasPrefix(name, verb) })
}

// GuessWorkers reports whether a number or a list that comes from out of sight is named,
// by its last word, like a degree of parallelism that someone has picked.
func GuessWorkers(name string) bool {
	last := name[max(strings.LastIndexFunc(name, unicode.IsUpper), strings.LastIndexByte(name, '_')+1):]
	if rest, ok := strings.CutSuffix(name, last); ok && rest != "" && slices.Contains([]string{"count", "num", "size", "n"}, strings.ToLower(last)) {
		return GuessWorkers(strings.TrimSuffix(rest, "_"))
	}
	switch strings.TrimSuffix(strings.ToLower(last), "s") {
	case "worker", "concurrency", "concurrent", "parallel", "parallelism", "thread", "routine", "goroutine", "proc", "core", "limit", "max", "pool", "shard", "batch":
		return true
	}
	return strings.Contains(strings.ToLower(name), "cpu")
}
