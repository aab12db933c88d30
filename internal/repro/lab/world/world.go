//go:build go1.21

// Package world plays the outside world in a harness: it fails a call, ends a context or makes
// time pass quickly, as Variable says. It uses no lock or channel of its own, which would hide a race.
package world

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"
)

// Variable holds one of the conditions below, or the number of a call that is to fail.
const Variable = "GMPLINT_WORLD"

const (
	Hurried    = "hurried"    // timeouts are short
	Restless   = "restless"   // sleeps are
	Cancelled  = "cancelled"  // contexts are over when they come in
	Cancelling = "cancelling" // they end soon afterwards
)

// ClientVariable is set if a listener is to get a client.
const ClientVariable = "GMPLINT_CLIENT"

// Later follows the number of a call that is to succeed once first.
const Later = " later"

const soon = 10 * time.Millisecond

var (
	condition = os.Getenv(Variable)
	errFailed = errors.New("a failure that gmplint supplied")
	succeeded bool
)

// Result is given the error of a call that leaves the program's own code.
//
//go:norace
func Result(call int, err error) error {
	number := strconv.Itoa(call)
	if err == nil && (condition == number || condition == number+Later && succeeded) {
		return errFailed
	}
	succeeded = succeeded || condition == number+Later
	return err
}

// Assigned is Result for an error that has just been stored. It returns true, so that it can stand before a condition.
func Assigned(call int, err *error) bool {
	if strings.TrimSuffix(condition, Later) == strconv.Itoa(call) {
		*err = Result(call, *err)
	}
	return true
}

// Using is given the connection or listener of such a call, before it is made.
func Using(call int, stream any) {
	if stream, ok := stream.(interface{ SetDeadline(time.Time) error }); ok && condition == strconv.Itoa(call) {
		stream.SetDeadline(time.Now().Add(soon))
	}
}

// Timeout is given the duration of a timer. To its owner, a shorter one is the same as a slower world.
func Timeout(d time.Duration) time.Duration {
	if condition == Hurried {
		return min(d, soon)
	}
	return d
}

// Sleep is Timeout for a sleep.
func Sleep(d time.Duration) time.Duration {
	if condition == Restless {
		return min(d, soon)
	}
	return d
}

// Context is given the context that a function is called with.
func Context(ctx context.Context) context.Context {
	if ctx == nil || condition != Cancelled && condition != Cancelling {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	if time.AfterFunc(soon, cancel); condition == Cancelled {
		cancel()
	}
	return ctx
}
