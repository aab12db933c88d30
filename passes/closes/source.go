package closes

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"honnef.co/go/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A source is [flow.Origins], continued through boxes, wrappers and embedded fields.
type source struct {
	values  []ssa.Value
	holders []flow.Holder
	params  []*ssa.Parameter
	types   []types.Type // that it has on the way
	open    bool
}

func (x *Index) sourceOf(v ssa.Value) *source {
	if known, ok := x.sources.Load(v); ok {
		return known.(*source)
	}
	s := new(source)
	for pending := []ssa.Value{v}; len(s.types) < len(pending); {
		next := pending[len(s.types)]
		origins := x.Flow.Origins(next)
		s.types, s.open = append(s.types, next.Type()), s.open || origins.Open
		s.holders, s.params = append(s.holders, origins.Holders...), append(s.params, origins.Params...)
		for _, origin := range origins.Values {
			if inner := within(origin); inner != nil {
				if !slices.Contains(pending, inner) {
					pending = append(pending, inner)
				}
			} else if _, isNil := origin.(*ssa.Const); !isNil {
				s.values = append(s.values, origin)
			}
		}
	}
	x.sources.Store(v, s)
	return s
}

// within returns the stream that v is another view of, or nil.
func within(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.TypeAssert:
		return v.X
	case *ssa.FieldAddr: // the receiver of a promoted method
		if fields, ok := typeutil.CoreType(typeutil.Dereference(v.X.Type())).(*types.Struct); ok && fields.Field(v.Field).Embedded() {
			return v.X
		}
	case *ssa.Call:
		if conductOf(v) == knowledge.SharesStream {
			return v.Call.Args[0]
		}
	}
	return nil
}

// meets reports whether two values may be the same object.
func (s *source) meets(other *source) bool {
	return overlap(s.values, other.values) || overlap(s.holders, other.holders) || overlap(s.params, other.params)
}

func overlap[E comparable](a, b []E) bool {
	return slices.ContainsFunc(a, func(e E) bool { return slices.Contains(b, e) })
}

// callOf returns the call that v is a result of, or nil.
func callOf(v ssa.Value) *ssa.Call {
	if result, ok := v.(*ssa.Extract); ok {
		v = result.Tuple
	}
	call, _ := v.(*ssa.Call)
	return call
}

// ownerOf returns the object whose field or accessor v is read from, or nil.
func ownerOf(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.UnOp:
		if field, ok := v.X.(*ssa.FieldAddr); ok {
			return field.X
		}
	case *ssa.Field:
		return v.X
	case *ssa.Call:
		if v.Call.Signature().Recv() != nil {
			return ssaindex.Operands(&v.Call)[0]
		}
	}
	return nil
}

func conductOf(call ssa.CallInstruction) knowledge.Conduct {
	return knowledge.ConductOf(ssaindex.Callee(call.Common()))
}

func isChannel(t types.Type) bool {
	_, ok := typeutil.CoreType(t).(*types.Chan)
	return ok
}

// IsSignal reports whether t is a channel that carries nothing, or only a bool.
func IsSignal(t types.Type) bool {
	channel, ok := typeutil.CoreType(t).(*types.Chan)
	return ok && (types.Identical(channel.Elem().Underlying(), types.NewStruct(nil, nil)) || types.Identical(channel.Elem(), types.Typ[types.Bool]))
}

// apart reports whether two values are fields of objects that are made in different places.
func (x *Index) apart(a, b ssa.Value) bool {
	if a, b = ownerOf(a), ownerOf(b); a == nil || b == nil || !types.Identical(a.Type(), b.Type()) {
		return false
	}
	isMade := func(s *source) bool {
		return !s.open && len(s.values) > 0 && !slices.ContainsFunc(s.values, func(v ssa.Value) bool { return !is[*ssa.Alloc](v) })
	}
	first, second := x.sourceOf(a), x.sourceOf(b)
	return isMade(first) && isMade(second) && !overlap(first.values, second.values)
}

// namesDatagrams reports whether v is a network of package net that has no connections.
func namesDatagrams(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	if !ok || c.Value == nil || c.Value.Kind() != constant.String {
		return false
	}
	network := constant.StringVal(c.Value)
	return strings.HasPrefix(network, "udp") || network == "unixgram"
}

func isContext(v ssa.Value) bool { return knowledge.TypeName(v.Type()) == "context.Context" }

func is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}
