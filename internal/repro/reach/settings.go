package reach

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// maxSettings is how many values are tried for one variable.
const maxSettings = 7

// A setting is something done to a variable or field that may keep a loop waiting.
type setting struct {
	kind  settingKind
	value string     // a constant, for assign
	typ   types.Type // for concrete
}

type settingKind int

const (
	plain    settingKind = iota
	assign               // give it the value
	lock                 // lock it
	flip                 // the opposite of the plain state: nil or not, empty, closed, cancelled
	nonzero              // any usable value
	concrete             // give the interface a value of the type
)

// settings returns what can be done to a variable, or to the elements or target of it.
func (g *generator) settings(v *types.Var) []setting {
	if v.Kind() == types.LocalVar || v.Kind() == types.ResultVar {
		return nil
	}
	var options []setting
	t := v.Type()
	for range maxDepth {
		if content, ok := cellContent(t); ok {
			t = content
		}
		switch u := t.Underlying().(type) {
		case *types.Basic:
			if u.Kind() == types.UnsafePointer {
				return append(options, setting{kind: flip})
			}
			return append(g.values(t), options...)
		case *types.Struct:
			if isLock(t) {
				return []setting{{kind: lock}}
			}
			return options
		case *types.Array:
			t = u.Elem()
		case *types.Chan:
			return g.closing()
		case interface{ Elem() types.Type }: // pointer, slice, map
			if _, isPointer := v.Type().Underlying().(*types.Pointer); !isPointer || v.IsField() || v.Kind() == types.PackageVar || t != v.Type() {
				options = []setting{{kind: flip}}
			}
			t = u.Elem()
		default:
			if isNamed(t, "context", "Context") {
				return g.closing()
			}
			return options
		}
	}
	return options
}

// closing returns the settings of a channel or context. Closing one that the program leaves open makes any loop spin.
func (g *generator) closing() []setting {
	if g.opts.Hold != nil && g.opts.Hold.Closed {
		return []setting{{kind: flip}}
	}
	return nil
}

// values returns small constants of a basic type, and those that the loop mentions.
func (g *generator) values(t types.Type) []setting {
	var candidates []constant.Value
	info := t.Underlying().(*types.Basic).Info()
	mentioned := slices.Concat(g.inLoop.constants, g.guards.constants)
	switch {
	case isNamed(t, "time", "Duration"):
		return []setting{{kind: assign, value: "60e9"}}
	case info&types.IsBoolean != 0:
		return []setting{{kind: assign, value: "true"}}
	case info&types.IsString != 0:
		candidates = append(ofKind(mentioned, constant.String), constant.MakeString("x"))
	case info&types.IsNumeric != 0:
		candidates = slices.Concat(integers(1), ofKind(mentioned, constant.Int), integers(plainNumber, 0, -1))
	}
	var options []setting
	for _, value := range candidates {
		option := setting{kind: assign, value: value.ExactString()}
		if fits(value, t) && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

func integers(numbers ...int64) (values []constant.Value) {
	for _, n := range numbers {
		values = append(values, constant.MakeInt64(n))
	}
	return values
}

// ofKind returns the first few constants of a kind that are not its zero value.
func ofKind(all []constant.Value, kind constant.Kind) (values []constant.Value) {
	const limit = 4
	for _, value := range all {
		same := func(v constant.Value) bool { return constant.Compare(v, token.EQL, value) }
		if text := value.ExactString(); value.Kind() == kind && text != "0" && text != "1" && text != strconv.Quote("") && !slices.ContainsFunc(values, same) {
			values = append(values, value)
		}
	}
	return values[:min(len(values), limit)]
}

// fits reports whether a constant can be converted to a basic type.
func fits(value constant.Value, t types.Type) bool {
	_, err := types.Eval(token.NewFileSet(), nil, token.NoPos, t.Underlying().String()+"("+value.ExactString()+")")
	return err == nil
}
