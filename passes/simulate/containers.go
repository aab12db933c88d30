package simulate

import (
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
)

// element returns the address of an element of a slice or an array.
func (m *machine) element(of, index value) value {
	array := m.dereference(of)
	n, known := asInteger(index)
	if s, ok := unboxed(of).(slice); ok && known {
		m.halted = m.halted || n < 0 || n >= s.count
		index = number(s.start + n)
	}
	if array.find(index) == nil && (!known || slices.ContainsFunc(array.kids, hasUnknownKey)) {
		m.blur(array)
	}
	return m.kid(array, index)
}

func hasUnknownKey(c *cell) bool {
	_, unknown := resolved(c.key).(*symbol)
	return unknown
}

// blur gives up on the elements of a container, once it is not known which of them is meant.
func (m *machine) blur(container *cell) {
	for _, kid := range container.kids {
		m.expose(m.read(kid))
	}
	if _, unknown := resolved(container.content).(*symbol); !unknown && len(container.kids) > 0 {
		container.content = m.unknown()
	}
}

func (m *machine) reslice(of, low, high value, flags bytecode.Flags) value {
	toEnd := flags&bytecode.ToEnd != 0
	var whole slice
	switch of := of.(type) {
	case nil:
		return nil
	case slice:
		whole = of
	case *cell:
		whole = slice{array: of, count: of.length}
	}
	start, startKnown := asInteger(low)
	end, endKnown := asInteger(high)
	if toEnd {
		end = whole.count
	}
	switch {
	case whole.count > 0 && startKnown && endKnown && 0 <= start && start <= end:
		part := slice{array: whole.array, start: whole.start + start, count: end - start}
		if flags&bytecode.Capped == 0 {
			part.spare = whole.count + whole.spare - end
		}
		return part
	case toEnd && low == nil && whole.array == nil:
		return of
	case !toEnd && high == nil:
		return slice{array: m.cell(nil)}
	}
	m.expose(of)
	return m.unknown()
}

func (m *machine) length(g *goroutine, of value) value {
	switch of := of.(type) {
	case nil:
		return nil
	case slice:
		return number(of.count)
	case table:
		if m.touch(g, of.cell, reads); of.content == nil {
			return number(int64(len(of.kids)))
		}
	case *channel:
		if !of.exposed {
			return number(int64(len(of.buffer)))
		}
		return m.unknown()
	case *symbol:
		if of.channel != nil {
			return m.unknown()
		}
	}
	return resolved(m.derive(derivation{op: measures, x: of}))
}

// maxElements is the length up to which append copies a slice element by element.
const maxElements = 64

// touchElements accesses the first elements of a slice whose extent is known.
func (m *machine) touchElements(g *goroutine, of value, n int64, kind accessKind) {
	if s, ok := of.(slice); ok && len(m.goroutines) > 1 {
		for i := range min(s.count, n, maxElements) {
			m.touch(g, m.kid(s.array, number(s.start+i)), kind)
		}
	}
}

// touchContents accesses the entries of a map or the elements of a slice, also among variadic operands.
// A named type may have methods that lock.
func (m *machine) touchContents(g *goroutine, of value, kind accessKind) {
	if len(m.goroutines) == 1 {
		return
	}
	switch of := resolved(of).(type) {
	case boxed:
		if of.typ.Name == "" {
			m.touchContents(g, of.value, kind)
		}
	case table:
		m.touch(g, of.cell, kind)
	case slice:
		m.touchElements(g, of, maxElements, kind)
		for _, element := range of.array.kids {
			if operand, ok := resolved(element.content).(boxed); ok && kind == reads && !element.exposed {
				if _, nested := resolved(operand.value).(slice); !nested {
					m.touchContents(g, operand, kind)
				} else if operand.typ.Name == "" {
					m.touchElements(g, resolved(operand.value), maxElements, kind)
				}
			}
		}
	}
}

// appended makes a new array unless the old one is known to have room.
func (m *machine) appended(g *goroutine, parts ...value) value {
	to, _ := parts[0].(slice)
	if more, ok := parts[len(parts)-1].(slice); ok && len(parts) == 2 && to.spare > 0 && more.count <= min(to.spare, maxElements) {
		for i := range more.count {
			element := m.kid(to.array, number(to.start+to.count+i))
			m.touch(g, element, writes)
			m.write(element, m.read(m.kid(more.array, number(more.start+i))))
		}
		return slice{to.array, to.start, to.count + more.count, to.spare - more.count}
	}
	result := slice{array: m.cell(nil)}
	for _, part := range parts {
		s, ok := part.(slice)
		if part != nil && (!ok || s.count > maxElements) {
			each(parts, m.expose)
			return m.nonzero()
		}
		for i := range s.count {
			m.write(m.kid(result.array, number(result.count)), m.read(m.kid(s.array, number(s.start+i))))
			result.count++
		}
	}
	return result
}

func (m *machine) lookup(g *goroutine, in, key value) (v, found value) {
	entries := m.target(in)
	if entries == nil {
		return nil, nil
	}
	m.touch(g, entries, reads)
	if entry := entries.find(key); entry != nil {
		return m.read(entry), truth(true)
	}
	if _, unknown := key.(*symbol); unknown || slices.ContainsFunc(entries.kids, hasUnknownKey) {
		m.blur(entries)
	}
	if entries.content == nil {
		return nil, nil
	}
	return m.member(entries.content, key), m.derive(derivation{contains, entries.content, key})
}

func (m *machine) update(g *goroutine, in, key, v value) {
	entries := m.dereference(in)
	m.touch(g, entries, writes)
	m.write(m.kid(entries, key), v)
}

func (m *machine) remove(g *goroutine, from, key value) {
	if entries := m.target(from); entries != nil {
		m.touch(g, entries, writes)
		if entries.content != nil {
			entries.content = m.unknown() // or the entry would come back
		}
		entries.kids = slices.DeleteFunc(slices.Clone(entries.kids), func(entry *cell) bool { return resolved(entry.key) == key })
	}
}

// next returns whether there is another entry of a map or string, its key and its value.
func (m *machine) next(g *goroutine, it *iterator) value {
	n := it.next
	it.next++
	switch over := resolved(it.over).(type) {
	case nil:
		return m.tuple(nil, nil, nil)
	case table:
		if m.touch(g, over.cell, reads); n < int64(len(over.kids)) {
			return m.tuple(truth(true), over.kids[n].key, m.read(over.kids[n]))
		}
		if len(over.kids) > 0 || over.content == nil {
			return m.tuple(nil, nil, nil)
		}
	}
	if n >= m.count(m.length(g, resolved(it.over))) {
		return m.tuple(nil, nil, nil)
	}
	key := m.derive(derivation{keys, resolved(it.over), number(n)})
	if whole, ok := resolved(it.over).(*symbol); ok {
		key.owner = whole.owner
	}
	v, found := m.lookup(g, resolved(it.over), key)
	m.assume(g, found, true)
	return m.tuple(truth(true), key, v)
}
