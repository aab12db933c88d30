package simulate

import (
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
)

// A pipeEnd is an *io.PipeReader or an *io.PipeWriter.
type pipeEnd struct {
	object
	other  *pipeEnd
	writes bool
	closed bool
	read   bool // something has begun to read, and how much it takes is unknown
	wanted bool // a read of one piece is waiting
	piece  bool // a write has completed it
	made   []point
}

func (*pipeEnd) parts(func(value)) {}

// usePipe runs a function of an io.Pipe, and reports whether c is one.
func (m *machine) usePipe(g *goroutine, c call, done func(value)) bool {
	if c.callee.Model == knowledge.OpensPipe {
		reader := &pipeEnd{made: g.points()}
		reader.other = &pipeEnd{other: reader, writes: true, made: reader.made}
		done(m.tuple(reader, reader.other))
		return true
	}
	end, ok := unboxed(c.args[0]).(*pipeEnd)
	switch {
	case !ok:
		return false
	case c.callee.Model == knowledge.ClosesPipe:
		end.closed = true
		end.clock.join(m.release(g, &end.object))
		m.wake(&end.object)
		done(nil)
	case end.writes:
		if m.writePipe(g, end) {
			done(m.unknown())
		}
	default:
		m.expose(end)
		m.opaque(g, c, done)
	}
	return true
}

// writePipe reports whether the write is over; if not, g is blocked.
func (m *machine) writePipe(g *goroutine, end *pipeEnd) bool {
	reader := end.other
	if reader.wanted {
		reader.wanted, reader.piece = false, true
		m.wake(&end.object)
	} else if !end.closed && !reader.closed && !reader.read && !reader.exposed {
		m.block(g, wait{operation: WritesPipe, objects: []holder{reader, end}})
		return false
	}
	m.outside.joinMaybe(g.clock)
	end.clock.join(m.release(g, &reader.object))
	g.clock.joinMaybe(reader.clock)
	g.clock.joinMaybe(m.outside)
	return true
}

// drainPipe reports whether all has been read; if not, g is blocked.
func (m *machine) drainPipe(g *goroutine, end *pipeEnd) bool {
	writer := end.other
	if !end.read {
		end.read = true
		end.clock.join(m.release(g, &end.object))
		m.wake(&end.object)
	}
	if !end.closed && !writer.closed && !(writer.exposed && g.takeUrge()) {
		w := wait{operation: ReadsPipe, objects: []holder{writer, end}}
		if writer.exposed {
			w.hope = onOutside
		}
		m.block(g, w)
		return false
	}
	g.clock.join(writer.clock)
	g.clock.joinMaybe(m.outside)
	return true
}

// readPiece is a call such as Scan in a loop, which is taken to consume one write.
func (m *machine) readPiece(g *goroutine, end *pipeEnd, c call, done func(value)) {
	writer := end.other
	more := end.piece || writer.exposed && !writer.closed && g.takeUrge()
	if !more && !writer.closed && !end.closed {
		end.wanted = true
		m.wake(&end.object)
		w := wait{operation: ReadsPipe, objects: []holder{writer, end}}
		if writer.exposed {
			w.hope = onOutside
		}
		m.block(g, w)
		return
	}
	end.piece, end.wanted = false, false
	g.clock.join(writer.clock)
	var failure value
	if !more {
		failure = m.nonzero()
	}
	switch results := make([]value, c.callee.Results); {
	case c.flags&bytecode.Scalar != 0:
		done(truth(more))
	case len(results) == 1:
		done(failure)
	default:
		for i := range results {
			results[i] = m.unknown()
		}
		done(m.tuple(append(results[:max(len(results)-1, 0)], failure)...))
	}
}

// leaves returns the streams that a wrapper reads or writes in the end.
func leaves(v value) []value {
	if s, ok := unboxed(v).(*stream); ok && s.state == nil {
		var all []value
		for _, inner := range s.inner {
			all = append(all, leaves(inner)...)
		}
		return all
	}
	return []value{resolved(v)}
}

// useStream runs a library function that changes an object or moves bytes.
func (m *machine) useStream(g *goroutine, c call, done func(value)) {
	var used []value
	switch c.callee.Model {
	case knowledge.MakesStateful:
		done(&stream{state: m.cell(nil)})
		return
	case knowledge.WrapsStreams:
		wrapper := &stream{inner: c.args[:1]}
		if list, ok := c.args[0].(slice); ok {
			wrapper.inner = nil
			for i := range list.count {
				wrapper.inner = append(wrapper.inner, m.read(m.kid(list.array, number(list.start+i))))
			}
		}
		done(wrapper)
		return
	case knowledge.WrapsReader:
		if _, ok := unboxed(c.args[0]).(*pipeEnd); ok {
			done(&stream{inner: c.args[:1]})
		} else {
			m.expose(c.args[0])
			done(m.nonzero())
		}
		return
	case knowledge.ReadsReceiver, knowledge.ChangesReceiver:
		if _, wraps := unboxed(c.args[0]).(*stream); !wraps {
			m.useObject(g, c, done)
			return
		}
		used = leaves(c.args[0])
		if end, ok := unboxed(append(used, nil)[0]).(*pipeEnd); ok && !end.writes {
			m.readWrapped(g, end, c, done)
			return
		}
	case knowledge.CopiesStream:
		used = slices.Concat(leaves(c.args[1]), leaves(c.args[0]))
	default:
		used = leaves(c.args[0])
	}
	m.moveBytes(g, used, done)
}

func (m *machine) readWrapped(g *goroutine, end *pipeEnd, c call, done func(value)) {
	each(c.args[1:], m.expose)
	switch {
	case c.callee.Model == knowledge.ReadsReceiver:
		done(m.unknown())
	case c.flags&bytecode.Repeats != 0:
		m.readPiece(g, end, c, done)
	default:
		m.expose(end) // how much one call reads is unknown
		m.opaque(g, c, done)
	}
}

func (m *machine) useObject(g *goroutine, c call, done func(value)) {
	kind := changes
	if c.callee.Model == knowledge.ReadsReceiver {
		kind = reads
	}
	if target := m.target(c.args[0]); target != nil {
		m.touch(g, target, kind)
		m.blur(target)
		if target.content == nil {
			target.content = m.unknown()
		}
	}
	each(c.args[1:], m.expose)
	done(m.unknown())
}

// moveBytes reads or writes each stream. Those that are not known make the call an opaque one.
func (m *machine) moveBytes(g *goroutine, used []value, done func(value)) {
	var unknown, known []value
	for _, v := range used {
		switch s := unboxed(v).(type) {
		case *pipeEnd:
			if s.writes && !m.writePipe(g, s) || !s.writes && !m.drainPipe(g, s) {
				return
			}
		case *stream:
			known = append(known, s)
		default:
			if b, ok := v.(boxed); ok && slices.ContainsFunc(b.typ.Methods, changesReceiver) {
				known = append(known, b.value)
			} else {
				unknown = append(unknown, v)
			}
		}
	}
	finish := func(value) {
		for _, v := range known {
			m.useObject(g, call{args: []value{v}}, func(value) {})
		}
		done(m.unknown())
	}
	if unknown == nil {
		finish(nil)
	} else {
		m.opaque(g, call{args: unknown}, finish)
	}
}

func changesReceiver(method bytecode.Method) bool {
	return method.Callee.Model == knowledge.ChangesReceiver && len(method.Path) == 0
}

// throughStream handles an opaque call that is given a stream which the run knows,
// and reports whether that has dealt with the call.
func (m *machine) throughStream(g *goroutine, c call, done func(value)) bool {
	if len(c.args) == 0 {
		return false
	}
	// h.Write(data), for a hash h
	if s, ok := resolved(c.args[0]).(*stream); ok && s.state != nil && c.callee.Kind == bytecode.Interface {
		if c.callee.Name == "Write" || c.callee.Name == "Reset" {
			m.touch(g, s.state, changes)
		}
		done(m.unknown())
		return true
	}
	for _, arg := range c.args {
		for _, leaf := range leaves(arg) {
			end, ok := unboxed(leaf).(*pipeEnd)
			switch {
			case !ok || !end.writes || g.id == 0:
			case c.flags&bytecode.Constructs != 0: // gzip.NewWriter(w)
				m.expose(end)
				done(&stream{inner: []value{end}})
				return true
			case !m.writePipe(g, end): // a goroutine that hands a writer on has it written to
				return true
			}
		}
	}
	return false
}
