package term

import "strings"

// A Cause is a reason for which the same call fails at once, time after time.
type Cause int64

const (
	NoCause   Cause = iota
	Ended           // the input is at its end
	Closed          // the program has closed the stream
	Broken          // a decoder has met an error, which it keeps
	Refused         // nothing listens
	Cancelled       // the context is done
)

// Failure returns the error that a cause gives. It has a fresh operand, so that no
// test of it is taken to come out the same way twice unless it folds to a constant.
func (tb *Table) Failure(cause Cause) *Term {
	return tb.intern(shape{Op: Failure, Kind: Interface, Int: int64(cause), X: tb.Fresh(Unknown)})
}

// Sentinel returns the value of a package-level error, given its qualified name.
func (tb *Table) Sentinel(name string) *Term { return tb.Object(Interface, name) }

func (t *Term) isSentinel() bool { return t.Op == Object && t.Kind == Interface && t.X == nil }

// Wrap returns a new error around err.
func (tb *Table) Wrap(err *Term) *Term { return tb.intern(shape{Op: Wrapper, Kind: Interface, X: err}) }

// sentinels gives the cause that each error of the standard library stands for.
var sentinels = map[string]Cause{
	"io.EOF":        Ended,
	"net.ErrClosed": Closed, "os.ErrClosed": Closed, "io/fs.ErrClosed": Closed, "io.ErrClosedPipe": Closed,
	"context.Canceled": Cancelled, "context.DeadlineExceeded": Cancelled,
	"os.ErrDeadlineExceeded": NoCause, "io.ErrUnexpectedEOF": NoCause, "bufio.ErrBufferFull": NoCause, "io.ErrShortBuffer": NoCause,
}

// Matches returns errors.Is(err, target).
func (tb *Table) Matches(err, target *Term) *Term {
	for err.Op == Wrapper {
		err = err.X
	}
	if err == target || err.IsZero() {
		return tb.Equal(err, target)
	}
	if same := tb.sameError(err, target); same != nil {
		return same
	}
	return tb.intern(shape{Op: Matches, Kind: Bool, X: err, Y: target})
}

// sameError compares two errors that are not nil, or returns nil if they are not known well enough.
func (tb *Table) sameError(err, target *Term) *Term {
	switch {
	case err.Op == Failure && target.isSentinel():
		if cause, ok := sentinels[target.Name]; ok {
			return tb.Bool(cause == Cause(err.Int))
		}
	case err.Op == Failure && target.Op == Object && target.Name == "box syscall.Errno" && Cause(err.Int) != Refused:
		return tb.Bool(false)
	case err.isSentinel() && target.isSentinel():
		// One package's error may be another's under a new name.
		if packageOf(err.Name) == packageOf(target.Name) {
			return tb.Bool(err == target)
		}
		return tb.Fresh(Bool)
	}
	return nil
}

func packageOf(name string) string { return name[:strings.LastIndexByte(name, '.')+1] }

// Transient returns err.Timeout() or err.Temporary().
func (tb *Table) Transient(err *Term) *Term {
	if err.Op == Failure && Cause(err.Int) != Cancelled {
		return tb.Bool(false)
	}
	if err.isSentinel() {
		return tb.Fresh(Bool)
	}
	return tb.intern(shape{Op: Transient, Kind: Bool, X: err})
}

// Strict is like [Table.Apply] for a function that maps an empty x to an empty result.
func (tb *Table) Strict(kind Kind, name string, x *Term, more ...*Term) *Term {
	if x.IsZero() {
		return tb.Zero(kind)
	}
	return tb.chain(Strict, kind, name, append([]*Term{x}, more...))
}
