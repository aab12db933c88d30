package term

import "slices"

// A Write stores Value at Address.
type Write struct {
	Address, Value *Term
	Allocates      bool // the variable at Address is new, so no older pointer leads to it
}

// StreamState is the field that holds the [Cause] for which a stream fails.
const StreamState = "(stream)"

// Background names the [Object] that is a context which is never done.
const Background = "(background)"

// A Memory is the writes of a pass so far, oldest first.
type Memory []Write

// Read returns what address holds after the writes.
func (tb *Table) Read(memory Memory, address *Term, kind Kind) *Term {
	if address.Op == Field && address.X.IsZero() {
		return tb.Zero(kind) // of a nil map or channel; through a nil pointer it panics
	}
	if address.Op == Field && address.X.X != nil && address.X.X.Name == Background {
		return tb.Zero(kind) // of its Done channel, which is nil
	}
	for i, write := range slices.Backward(memory) {
		if value := tb.within(write, address, kind); value != nil {
			return value
		}
		if Overlap(write.Address, write.Value.Kind, address, kind) && !memory[:i+1].isApart(write.Address.Root(), address) {
			return tb.chain(Blend, kind, "", []*Term{tb.Read(memory[:i], address, kind), write.Address, write.Value})
		}
	}
	return tb.intern(shape{Op: Load, Kind: kind, X: address})
}

// isApart reports whether a variable was allocated by one of the writes, and address is not seen to lie in it.
func (m Memory) isApart(variable, address *Term) bool {
	return variable.Op == Variable && address.Op != Anywhere && address.Root() != variable &&
		slices.ContainsFunc(m, func(write Write) bool { return write.Allocates && write.Address == variable })
}

// within returns the value at address if the write covers it, or else nil.
func (tb *Table) within(write Write, address *Term, kind Kind) *Term {
	switch {
	case address.Op == Anywhere:
		return nil
	case address == write.Address:
		if write.Value.IsZero() {
			return tb.Zero(kind)
		}
		if write.Value.Kind == Unknown {
			return write.Value
		}
		return tb.Convert(kind, write.Value)
	case address.Op == Field || address.Op == Element:
		if whole := tb.within(write, address.X, Aggregate); whole != nil {
			return tb.Part(kind, whole, address.Name, address.Y)
		}
	}
	return nil
}

// Part returns a field of a struct value or, if index is not nil, an element of an array.
func (tb *Table) Part(kind Kind, whole *Term, field string, index *Term) *Term {
	switch {
	case whole.IsZero():
		return tb.Zero(kind)
	case whole.Op == Load && index == nil:
		return tb.Read(nil, tb.Field(whole.X, field), kind)
	case whole.Op == Load:
		return tb.Read(nil, tb.Element(whole.X, index), kind)
	}
	return tb.Apply(kind, "part "+field, whole, index)
}

// Overlap reports whether values of the given kinds at two addresses may share storage.
func Overlap(a *Term, aKind Kind, b *Term, bKind Kind) bool {
	if b.Op == Anywhere {
		a, aKind, b, bKind = b, bKind, a, aKind
	}
	if a.Op == Anywhere {
		return !b.Root().isPrivate() && (!b.atomic || Reach(a.Int) == AllMemory)
	}
	if a.Name == StreamState || b.Name == StreamState {
		return a == b // streams that are named apart are apart
	}
	// Atomic variables are not copied as part of something larger.
	return a == b ||
		(aKind == bKind || aKind == Unknown || bKind == Unknown) && mayCoincide(a, b) ||
		aKind.hasParts() && !b.atomic && mayContain(a, b) ||
		bKind.hasParts() && !a.atomic && mayContain(b, a)
}

func (t *Term) isPrivate() bool { return t.Op == Variable && Scope(t.Int) == Private }

func mayContain(whole, part *Term) bool {
	for part.Op == Field || part.Op == Element {
		if part = part.X; mayCoincide(whole, part) {
			return true
		}
	}
	// A bare pointer may point into anything that is not private.
	return part.Op != Variable && mayCoincide(whole, part)
}

// mayCoincide reports whether two addresses may be the same. Things that the
// user named apart (two parameters, the pointers in two fields) are taken to
// be apart.
func mayCoincide(a, b *Term) bool {
	switch {
	case a == b:
		return true
	case a.Root().isPrivate() != b.Root().isPrivate():
		return false
	case a.neverNil() && b.neverNil() && a.Op != b.Op && a.Op != Object && b.Op != Object:
		return false
	case a.Op != b.Op:
		return true
	}
	switch a.Op {
	case Variable, Param:
		return false
	case Field:
		return a.Name == b.Name && mayCoincide(a.X, b.X)
	case Element:
		return (a.Y == b.Y || a.Y.Op != Const || b.Y.Op != Const) && mayCoincide(a.X, b.X)
	case Load:
		return a.X.Root() != b.X.Root() && (a.X.Op != Variable || b.X.Op != Variable) ||
			a.X.Root().Op == Symbol || mayCoincide(a.X, b.X)
	}
	return true
}
