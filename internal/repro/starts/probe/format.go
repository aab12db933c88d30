//go:build go1.21

package probe

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth    = 3
	maxElements = 8
	maxText     = 72
)

// format shows a value briefly. Unlike package fmt it calls none of the value's
// methods and reads no map inside it, either of which could block or crash the program.
func format(v reflect.Value) string {
	text := []rune(formatTo(maxDepth, v))
	if len(text) > maxText {
		return string(text[:maxText]) + "..."
	}
	return string(text)
}

func formatTo(depth int, v reflect.Value) string {
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.String:
		return strconv.Quote(v.String()[:min(v.Len(), 4*maxText)])
	case reflect.Interface:
		return formatTo(depth, v.Elem())
	case reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		if v.IsNil() {
			return "nil"
		}
		if v.Kind() == reflect.Map && depth == maxDepth {
			return "map[" + formatEntries(depth, v) + "]"
		}
		if v.Kind() == reflect.Pointer && depth > 0 {
			return "&" + formatTo(depth-1, v.Elem())
		}
		return fmt.Sprintf("%s(%#x)", v.Kind(), v.Pointer())
	case reflect.Struct:
		return "{" + formatEach(depth, v.NumField(), func(i int) string {
			return v.Type().Field(i).Name + ":" + formatTo(depth-1, v.Field(i))
		}) + "}"
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			return strconv.Quote(string(v.Bytes()[:min(v.Len(), 4*maxText)]))
		}
		return "[" + formatEach(depth, v.Len(), func(i int) string { return formatTo(depth-1, v.Index(i)) }) + "]"
	}
	switch {
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanFloat():
		return fmt.Sprint(v.Float())
	}
	return fmt.Sprint(v.Complex())
}

func formatEntries(depth int, v reflect.Value) string {
	var entries []string
	for entry := v.MapRange(); entry.Next(); {
		entries = append(entries, formatTo(depth-1, entry.Key())+":"+formatTo(depth-1, entry.Value()))
	}
	slices.Sort(entries)
	return formatEach(depth, len(entries), func(i int) string { return entries[i] })
}

func formatEach(depth, count int, element func(int) string) string {
	var parts []string
	for i := 0; i < count; i++ {
		if depth <= 0 || i == maxElements {
			return strings.Join(append(parts, "..."), " ")
		}
		parts = append(parts, element(i))
	}
	return strings.Join(parts, " ")
}
