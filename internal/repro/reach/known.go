package reach

import (
	"fmt"
	"go/types"
)

// fillKnown handles the standard types whose values cannot be put together field by field.
func (w *writer) fillKnown(p place) bool {
	switch {
	case isNamed(p.t, "context", "Context"):
		w.line("%s = %s", p.expr, w.context(p))
	case w.state.Failing != "" && w.hasMethod(p.t, w.state.Failing):
		return false // it takes a stub
	case isNamed(p.t, "io", "Writer") && w.opts.Locks: // a buffer that goroutines share would be a race of gmplint's own
		w.ifNil(p, func() { w.line("%s = %s.Discard", p.expr, w.std("io")) })
	case isNamed(p.t, "io", "Writer"):
		w.ifNil(p, func() { w.line("%s = new(%s.Buffer)", p.expr, w.std("bytes")) })
	case isNamed(p.t, "io", "Reader"):
		w.ifNil(p, func() { w.line("%s = %s", p.expr, w.input(p)) })
	case isNamed(p.t, "io", "ReadCloser"):
		w.ifNil(p, func() { w.line("%s = %s.NopCloser(%s)", p.expr, w.std("io"), w.input(p)) })
	case (isNamed(p.t, "net", "Conn") || isNamed(p.t, "io", "ReadWriteCloser") || isNamed(p.t, "io", "ReadWriter") || isNamed(p.t, "io", "WriteCloser")) && w.mayConnect(): // its peer takes all that is written, and says nothing
		w.ifNil(p, func() {
			conn, peer := w.local("conn"), w.local("peer")
			w.line("%s, %s := %s.Pipe()\ngo %s.Copy(%[4]s.Discard, %[2]s)\n%[5]s = %[1]s", conn, peer, w.std("net"), w.std("io"), p.expr)
			if w.state.empty {
				w.line("%[1]s.AfterFunc(10*%[1]s.Millisecond, func() { %s.Close() })", w.std("time"), peer)
				w.note(p, "hung up on")
			} else if w.state.full {
				w.line("go %s.Copy(%s, %s)", w.std("io"), peer, w.input(p))
			}
		})
	case isNamed(p.t, "net", "Listener") && w.mayConnect():
		w.ifNil(p, func() { w.line(`%s, _ = %s.Listen("tcp", %q)`, p.expr, w.std("net"), anyPort) })
	case isPointerTo(p.t, "net", "TCPListener") && w.mayConnect():
		w.ifNil(p, func() {
			w.line(`%s, _ = %[2]s.ListenTCP("tcp", &%[2]s.TCPAddr{IP: %[2]s.IPv4(127, 0, 0, 1)})`, p.expr, w.std("net"))
		})
	case (isNamed(p.t, "net", "PacketConn") || isPointerTo(p.t, "net", "UDPConn")) && w.mayConnect():
		w.ifNil(p, func() {
			w.line(`%s, _ = %[2]s.ListenUDP("udp", &%[2]s.UDPAddr{IP: %[2]s.IPv4(127, 0, 0, 1)})`, p.expr, w.std("net"))
			for i := 0; i < plainLength && w.state.full; i++ {
				w.line("%[1]s.WriteTo([]byte(%[2]q), %[1]s.LocalAddr())", p.expr, fmt.Sprint("packet ", i))
				w.note(p, "sent packets")
			}
		})
	case isNamed(p.t, "net/http", "ResponseWriter"):
		w.ifNil(p, func() { w.line("%s = %s.NewRecorder()", p.expr, w.std("net/http/httptest")) })
	case isPointerTo(p.t, "net/http", "Request"):
		w.ifNil(p, func() {
			w.line(`%s = %s.NewRequest("GET", "/", %s).WithContext(%s)`, p.expr, w.std("net/http/httptest"), w.input(p), w.context(p))
		})
	case isNamed(p.t, "sync", "Locker"):
		w.ifNil(p, func() { w.line("%s = new(%s.Mutex)", p.expr, w.std("sync")) })
	case isNamed(p.t, "time", "Time") && !p.built && w.state.young:
		w.line("%s = %s.Now()", p.expr, w.std("time"))
	case isNamed(p.t, "time", "Time") && !p.built:
		w.line("%s = %[2]s.Now().Add(%[2]s.Minute)", p.expr, w.std("time"))
	case isPointerTo(p.t, "log", "Logger"):
		w.ifNil(p, func() { w.line("%s = %s.Default()", p.expr, w.std("log")) })
	case isPointerTo(p.t, "log/slog", "Logger"):
		w.ifNil(p, func() { w.line("%s = %s.Default()", p.expr, w.std("log/slog")) })
	case isPointerTo(p.t, "time", "Ticker"):
		w.ifNil(p, func() { w.line("%s = %[2]s.NewTicker(%[2]s.Minute)", p.expr, w.std("time")) })
	case isPointerTo(p.t, "time", "Timer"):
		w.ifNil(p, func() { w.line("%s = %[2]s.NewTimer(%[2]s.Minute)", p.expr, w.std("time")) })
	default:
		return false
	}
	return true
}

// context declares one. Background's Err is a leaf, which would make a safe loop hang.
func (w *writer) context(p place) string {
	ctx, cancel := w.local("ctx"), w.local("cancel")
	w.line("%s, %s := %[3]s.WithCancel(%[3]s.Background())", ctx, cancel, w.std("context"))
	if w.state.Cancelling || w.state.ending && !w.state.Cancelled {
		w.line("%[1]s.AfterFunc(10*%[1]s.Millisecond, %s)", w.std("time"), cancel)
		w.note(p, "cancelled soon")
	} else if w.settingOf(p).kind == flip && isNamed(p.t, "context", "Context") || w.state.Cancelled {
		w.line("%s()", cancel)
		w.note(p, "cancelled")
		w.closes = true
	} else {
		w.line("_ = %s", cancel)
	}
	return ctx
}

// mayConnect reports whether a socket may be made up. In a loop, one would decide whether it can be preempted.
func (w *writer) mayConnect() bool {
	return w.opts.Hold == nil || w.opts.Hold.Burns && w.opts.Hold.Fails
}

// duration returns an expression for a time.Duration.
func (w *writer) duration(p place) string {
	if w.state.configured {
		w.note(p, "long")
		return w.std("time") + ".Minute"
	}
	return w.std("time") + ".Millisecond"
}

func (w *writer) hasMethod(t types.Type, name string) bool {
	found, _, _ := types.LookupFieldOrMethod(t, false, w.source.Pkg.Types, name)
	return found != nil && types.IsInterface(t)
}

func isPointerTo(t types.Type, path, name string) bool {
	return deref(t) != t && isNamed(deref(t), path, name)
}
