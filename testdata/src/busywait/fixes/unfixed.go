package fixes

import "sync/atomic"

// None of these gets a fix: the channel may be another by the next try.

type client struct{ events atomic.Pointer[chan int] }

func (c *client) Events() chan int { return *c.events.Load() }

func getter(c *client) int {
	for { // want `falls through the default`
		select {
		case e := <-c.Events():
			return e
		default:
		}
	}
}

type link struct{ in chan int }

func (l *link) reconnect() { l.in = make(chan int) }

func replaced(l *link) int {
	for { // want `falls through the default`
		select {
		case e := <-l.in:
			return e
		default:
		}
	}
}
