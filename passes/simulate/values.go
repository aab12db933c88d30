package simulate

import (
	"gmplint.example/gmplint/passes/bytecode"
)

// A value is what a register or a cell holds. The zero value of every type is nil.
// All values are comparable, and equal only if they must be the same.
type value interface {
	// parts calls visit for each value that this one gives access to.
	parts(visit func(value))
}

type (
	integer int64  // or true; never 0
	text    string // any other constant

	// A record is a struct, an array or a list of results, as a copy that nobody changes.
	record struct{ *cell }
	// A table is a map. Its entries are the kids of the cell.
	table struct{ *cell }
	slice struct {
		array        *cell
		start, count int64
		spare        int64 // what append is known to have room for
	}
	boxed struct {
		typ   *bytecode.Type
		value value
	}
	closure struct {
		callee   bytecode.Callee
		bindings []value
	}
	// A stream is a library object that reads or writes through others, or has state of its own.
	stream struct {
		state *cell // nil if it has none
		inner []value
	}
	iterator struct {
		over value
		next int64
	}
)

func (integer) parts(func(value))           {}
func (text) parts(func(value))              {}
func (r record) parts(visit func(value))    { visit(r.cell) }
func (t table) parts(visit func(value))     { visit(t.cell) }
func (s slice) parts(visit func(value))     { visit(s.array) }
func (b boxed) parts(visit func(value))     { visit(b.value) }
func (i *iterator) parts(visit func(value)) { visit(i.over) }
func (c *closure) parts(visit func(value))  { each(c.bindings, visit) }
func (s *stream) parts(visit func(value))   { each(s.inner, visit) }

func each(values []value, visit func(value)) {
	for _, v := range values {
		visit(v)
	}
}

func number(n int64) value {
	if n == 0 {
		return nil
	}
	return integer(n)
}

func truth(holds bool) value {
	if holds {
		return integer(1)
	}
	return nil
}

func asInteger(v value) (int64, bool) {
	n, ok := resolved(v).(integer)
	return int64(n), ok || resolved(v) == nil
}

// unboxed returns what an interface value holds.
func unboxed(v value) value {
	if b, ok := resolved(v).(boxed); ok {
		return resolved(b.value)
	}
	return resolved(v)
}

// An object is the part of a cell, channel or pipe end that goroutines meet at.
type object struct {
	// exposed is set once code that is not run may reach it. Such code may then wake its waiters.
	exposed  bool
	mark     int // of the last traversal that saw it
	clock    clock
	past     clock      // all that was released through it while it was private
	signaler *goroutine // the last to release through it
	waiters  []*goroutine
}

type holder interface {
	value
	base() *object
}

func (o *object) base() *object { return o }

// A cell is a variable, or a field or element of one. A pointer is a *cell.
type cell struct {
	object
	content value
	parent  *cell
	key     value // in its parent
	kids    []*cell
	length  int64 // of an array
	given   bool  // an unknown pointer refers to it
	history []access
	sync    *syncState // if it is used as a mutex, WaitGroup, Once, Cond or timer
}

func (c *cell) parts(visit func(value)) {
	visit(c.content)
	for _, kid := range c.kids {
		visit(kid.key)
		visit(kid)
	}
	if c.sync != nil {
		visit(c.sync.attached)
	}
}

func (c *cell) find(key value) *cell {
	for _, kid := range c.kids {
		if resolved(kid.key) == key {
			return kid
		}
	}
	return nil
}

// kid returns a field or element. Those of an unknown value are the same in each copy of it.
func (m *machine) kid(c *cell, key value) *cell {
	key = resolved(key)
	kid := c.find(key)
	if kid == nil {
		kid = m.cell(m.member(c.content, key))
		kid.parent, kid.key, kid.exposed = c, key, c.exposed
		if len(c.kids) == cap(c.kids) {
			c.kids = append(m.lists.list(2*len(c.kids) + 2)[:0], c.kids...)
		}
		c.kids = append(c.kids, kid)
	}
	return kid
}

// read returns a cell's value, or a copy of its parts.
func (m *machine) read(c *cell) value {
	if len(c.kids) == 0 {
		return resolved(c.content)
	}
	snapshot := m.cell(c.content)
	snapshot.kids = m.lists.list(len(c.kids))
	for i, kid := range c.kids {
		snapshot.kids[i] = m.cell(m.read(kid))
		snapshot.kids[i].key = kid.key
	}
	return record{snapshot}
}

// write keeps the cells of the parts, since pointers to them may exist.
func (m *machine) write(c *cell, v value) {
	if c.exposed {
		m.expose(v)
	}
	c.content = v
	if r, ok := v.(record); ok {
		c.content = r.content
		for _, part := range r.kids {
			m.kid(c, part.key)
		}
	}
	for _, kid := range c.kids {
		m.write(kid, m.member(v, kid.key))
	}
}

// member returns a field or element of a value.
func (m *machine) member(of, key value) value {
	switch of := resolved(of).(type) {
	case record:
		if kid := of.find(key); kid != nil {
			return resolved(kid.content)
		}
		return m.member(of.content, key)
	case *symbol:
		return m.memberOfSymbol(of, key)
	}
	return nil
}

func (m *machine) tuple(values ...value) value {
	whole := m.cell(nil)
	whole.kids = m.lists.list(len(values))
	for i, v := range values {
		whole.kids[i] = m.cell(v)
		whole.kids[i].key = number(int64(i))
	}
	return record{whole}
}

// target returns the memory that a pointer, map or slice refers to, or nil for nil.
func (m *machine) target(v value) *cell {
	switch v := unboxed(v).(type) {
	case *cell:
		return v
	case table:
		return v.cell
	case slice:
		return v.array
	case *stream:
		return v.state
	case *symbol:
		if v.target == nil {
			content := m.inMemory()
			content.owner, v.target = v.owner, m.cell(content)
			v.target.exposed, v.target.given = true, true
		}
		return v.target
	}
	return nil
}

// reach calls visit for each object that the values lead to, once in a traversal.
// It goes no further where visit returns false.
func (m *machine) reach(visit func(holder) bool) func(value) {
	m.traversals++
	mark := m.traversals
	var walk func(value)
	walk = func(v value) {
		switch whole := resolved(v).(type) {
		case nil:
			return
		case record:
			whole.cell.parts(walk) // a copy, which nobody can change
			return
		case table:
			v = whole.cell
		default:
			v = whole
		}
		m.steps++
		if h, ok := v.(holder); ok {
			if h.base().mark == mark {
				return
			}
			if h.base().mark = mark; !visit(h) {
				return
			}
		}
		v.parts(walk)
	}
	return walk
}

// expose hands a value to code that is not run. That code may have set what was zero or constant.
func (m *machine) expose(v value) {
	switch resolved(v).(type) {
	case nil, integer, text:
		return
	}
	if m.exposer == nil {
		m.exposer = m.reach(m.exposeOne) // what it has seen is exposed for good, so one traversal serves the run
	}
	m.exposer(v)
}

func (m *machine) exposeOne(h holder) bool {
	o := h.base()
	if _, isContext := h.(*context); isContext || o.exposed {
		return false // only its cancel func gives any power over a context
	}
	o.exposed = true
	m.signals.joinMaybe(o.past)
	m.wake(o)
	if c, ok := h.(*cell); ok {
		switch resolved(c.content).(type) {
		case nil, integer, text:
			c.content = m.inMemory()
		}
	}
	return true
}
