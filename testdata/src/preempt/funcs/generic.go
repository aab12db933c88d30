package funcs

// The size of these types is not known until they are instantiated.

type interval[T uint32 | uint64] struct{ from, to T }

type nested[T ~int8 | ~int16] struct {
	flag  bool
	pairs [2]struct{ a, b T }
}

func width[T uint32 | uint64](i interval[T]) T { // want `^inlinable, unchecked, never$`
	copied := i
	return copied.to - copied.from
}

func first[T ~int8 | ~int16](v *nested[T]) T { // want `^inlinable, unchecked, never$`
	copied := *v
	return copied.pairs[0].a
}

func selfContained[T ~[1]T](v T) T { // want `^inlinable, unchecked, never$`
	copied := v
	return copied
}
