//go:build go1.21

package probe

import (
	"reflect"
	"unsafe"
)

// An extent is a range of addresses. Storage that a probe has seen is on the heap, and does not move.
type extent struct{ start, end uintptr }

func (e extent) overlaps(other extent) bool { return e.start < other.end && other.start < e.end }

// A storage is a pointer, a slice or a map, and stands for the memory that it refers to.
type storage struct{ reflect.Value }

func (s storage) bytes() []byte {
	size := int(s.Type().Elem().Size())
	if s.Kind() == reflect.Slice {
		size *= s.Len()
	}
	if s.IsNil() || s.Kind() == reflect.Map {
		return nil
	}
	return unsafe.Slice((*byte)(s.UnsafePointer()), size)
}

func (s storage) extent() extent {
	if s.Kind() == reflect.Map {
		return extent{s.Pointer(), s.Pointer() + 1}
	}
	return extent{s.Pointer(), s.Pointer() + uintptr(len(s.bytes()))}
}

func (s storage) clone() storage {
	switch {
	case s.IsNil():
		return s
	case s.Kind() == reflect.Slice:
		return storage{reflect.AppendSlice(reflect.MakeSlice(s.Type(), 0, s.Len()), s.Value)}
	case s.Kind() == reflect.Map:
		copied := reflect.MakeMap(s.Type())
		for entry := s.MapRange(); entry.Next(); {
			copied.SetMapIndex(entry.Key(), entry.Value())
		}
		return storage{copied}
	}
	copied := reflect.New(s.Type().Elem())
	copied.Elem().Set(s.Elem())
	return storage{copied.Convert(s.Type())}
}
