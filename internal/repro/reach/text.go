package reach

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

const (
	anyPort = "127.0.0.1:0"
	anyURL  = "http://" + anyPort
	anyText = "x"
)

// textFor returns a string that a variable of that name is likely to accept.
func textFor(v *types.Var) string {
	switch name := strings.ToLower(v.Name()); {
	case strings.HasSuffix(name, "addr"), strings.HasSuffix(name, "address"), name == "listen":
		return anyPort
	case name == "network", name == "proto":
		return "tcp"
	case strings.HasSuffix(strings.TrimSuffix(name, "s"), "url"), strings.HasSuffix(strings.TrimSuffix(name, "s"), "endpoint"):
		return anyURL
	case strings.HasSuffix(name, "dir"), strings.HasSuffix(name, "root"):
		return "."
	}
	return anyText
}

// text returns an expression for a string. A path that is opened names a file, and where inputs are full, a server answers at a URL.
func (w *writer) text(v *types.Var) string {
	switch text := textFor(v); {
	case w.around.opened[v.Origin()] && w.opts.Hold == nil:
		w.note(place{slot: v}, "a file")
		return fmt.Sprintf("func() string {\nf, _ := %s.CreateTemp(\"\", \"input\")\ndefer f.Close()\n%s.Copy(f, %s)\nreturn f.Name()\n}()", w.std("os"), w.std("io"), w.input(place{slot: v}))
	case text == anyText:
		return strconv.Quote(strings.Repeat(text, 1+w.round))
	case text == anyURL && w.state.full && !types.IsInterface(v.Type()) && strings.HasSuffix(v.Type().String(), "string"):
		w.note(place{slot: v}, "served")
		return fmt.Sprintf(`%s.NewServer(%[2]s.HandlerFunc(func(w %[2]s.ResponseWriter, _ *%[2]s.Request) { w.Write([]byte("{}")) })).URL`, w.std("net/http/httptest"), w.std("net/http"))
	default:
		return strconv.Quote(text)
	}
}

// input returns an expression for an io.Reader.
func (w *writer) input(p place) string {
	text := "line\n"
	switch decoded := w.decodedType(); {
	case w.state.empty:
		w.note(p, "empty")
		return w.std("strings") + `.NewReader("")`
	case decoded != nil:
		text = ""
		for round := range plainLength {
			value, _ := json.Marshal(sample(decoded, round, maxDepth/2))
			text += string(value) + "\n"
		}
		return fmt.Sprintf("%s.NewReader(%q)", w.std("strings"), text)
	case w.state.full: // the code may look for a blank line, or for a word of its own
		for _, word := range ofKind(w.around.constants, constant.String) {
			text += constant.StringVal(word) + "\n"
		}
		text += "\n"
		w.note(p, "varied")
	}
	return fmt.Sprintf(`%[1]s.NewReader(%[1]s.Repeat(%q, 4096))`, w.std("strings"), text)
}

// decodedType returns what the target decodes from JSON, or nil. A wait gets input that fails.
func (w *writer) decodedType() types.Type {
	if body := w.bodies[w.target.object]; body != nil && w.opts.Hold == nil {
		for n := range ast.Preorder(body) {
			if call, ok := n.(*ast.CallExpr); ok {
				if fn := typeutil.StaticCallee(w.stores.info, call); fn != nil && (fn.FullName() == "encoding/json.Unmarshal" || fn.FullName() == "(*encoding/json.Decoder).Decode") {
					return w.stores.info.TypeOf(call.Args[len(call.Args)-1])
				}
			}
		}
	}
	return nil
}

// sample returns a value whose JSON a type accepts, and that differs from round to round.
func sample(t types.Type, round, depth int) any {
	if decodes, _, _ := types.LookupFieldOrMethod(t, true, nil, "UnmarshalJSON"); decodes != nil || depth == 0 {
		return nil
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			return strings.Repeat(anyText, 1+round)
		case t.Info()&types.IsNumeric != 0:
			return plainNumber + round
		}
	case *types.Pointer:
		return sample(t.Elem(), round, depth)
	case *types.Slice:
		return []any{sample(t.Elem(), round, depth-1), sample(t.Elem(), round+1, depth-1)}
	case *types.Map:
		return map[string]any{"1": sample(t.Elem(), round, depth-1)}
	case *types.Struct:
		object := map[string]any{}
		for i := range t.NumFields() {
			name, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			object[cmp.Or(name, t.Field(i).Name())] = sample(t.Field(i).Type(), round, depth-1)
		}
		return object
	}
	return nil
}
