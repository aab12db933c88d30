package term

import (
	"go/types"
	"math"
)

// A Kind is as much of a type as folding and aliasing need.
type Kind uint8

const (
	Unknown Kind = iota // a type parameter, or anything at all
	Aggregate
	Bool
	Float
	String
	Pointer // also a map, channel or func
	Slice
	Interface
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
)

// KindOf returns the kind of a type on the target that sizes describes.
func KindOf(t types.Type, sizes types.Sizes) Kind {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return Unknown
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return basicKind(t, sizes)
	case *types.Pointer, *types.Map, *types.Chan, *types.Signature:
		return Pointer
	case *types.Slice:
		return Slice
	case *types.Interface:
		return Interface
	case *types.Struct, *types.Array, *types.Tuple:
		return Aggregate
	}
	return Unknown
}

func basicKind(t *types.Basic, sizes types.Sizes) Kind {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsString != 0:
		return String
	case info&(types.IsFloat|types.IsComplex) != 0:
		return Float
	case info&types.IsInteger != 0:
		kind := Int8
		if info&types.IsUnsigned != 0 {
			kind = Uint8
		}
		for size := sizes.Sizeof(types.Default(t)); size > 1; size /= 2 {
			kind++
		}
		return kind
	}
	return Pointer
}

func (k Kind) IsInteger() bool  { return k >= Int8 }
func (k Kind) IsUnsigned() bool { return k >= Uint8 }

// Bits returns the width of an integer kind.
func (k Kind) Bits() uint { return 8 << ((k - Int8) % 4) }

// Wrap reduces n to the range of an integer kind. A uint64 keeps its bit pattern.
func (k Kind) Wrap(n int64) int64 {
	if !k.IsInteger() {
		return n
	}
	spare := 64 - k.Bits()
	if k.IsUnsigned() {
		return int64(uint64(n) << spare >> spare)
	}
	return n << spare >> spare
}

// rank maps values of the kind to int64s of the same order. It is its own inverse.
func (k Kind) rank(n int64) int64 {
	if k == Uint64 {
		return n ^ math.MinInt64
	}
	return n
}

// limits returns the ranks of the least and the greatest value.
func (k Kind) limits() (least, greatest int64) {
	switch {
	case k == Bool:
		return 0, 1
	case !k.IsInteger() || k.Bits() == 64:
		return math.MinInt64, math.MaxInt64
	case k.IsUnsigned():
		return 0, 1<<k.Bits() - 1
	}
	return -1 << (k.Bits() - 1), 1<<(k.Bits()-1) - 1
}

func (k Kind) hasParts() bool { return k == Unknown || k == Aggregate }
