// Package knowledge says what a library function does, where its body does not
// show it or is not read.
//
// library.go has one [Row] for each such function, with a column for each
// question that a pass asks. guess.go has all that is inferred from a name. The
// other files define the columns, and hold what is known of the compiler.
package knowledge

import (
	"go/types"
	"strings"
)

// A Row is what is known of one function, method or interface method. In each
// column, zero means that nothing is.
type Row struct {
	Contract Contract
	Conduct  Conduct
	First    Treatment // of the receiver, or else of the first argument
	Later    Later     // of the operands after that
	Atomic   AtomicOp
	Block    Block
	Input    Input
	Lock     LockOp
	Formats  Formatting
}

// Of returns the row of fn, which may be nil.
func Of(fn *types.Func) Row { return lookup(rows, fn) }

func lookup[R any](rows map[key]R, fn *types.Func) (none R) {
	if fn == nil || fn.Pkg() == nil {
		return none
	}
	k := key{path: unvendored(fn.Pkg().Path()), name: fn.Name()}
	if recv := fn.Signature().Recv(); recv != nil {
		t := types.Unalias(recv.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		named, ok := t.(*types.Named)
		if !ok {
			return none // a method of an interface literal
		}
		k.receiver = named.Obj().Name()
	}
	row, ok := rows[k]
	if !ok {
		k.name = others
		row = rows[k]
	}
	return row
}

// unvendored strips the folder in which the Go distribution keeps other modules.
func unvendored(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "cmd/vendor/"), "vendor/")
}

// An entry gives one row to each of some names, of each of some owners. Both are
// lists of words. An owner is an import path, then for methods a dot and the
// type that declares them.
type entry struct {
	owners, names string
	row           Row
}

// others stands for each name of an owner that has no row of its own.
const others = "*"

type key struct{ path, receiver, name string }

func (e entry) keys() (keys []key) {
	for owner := range strings.FieldsSeq(e.owners) {
		last := strings.LastIndexByte(owner, '/') + 1
		pkg, receiver, _ := strings.Cut(owner[last:], ".")
		for name := range strings.FieldsSeq(e.names) {
			keys = append(keys, key{owner[:last] + pkg, receiver, name})
		}
	}
	return keys
}

var rows = func() map[key]Row {
	rows := map[key]Row{}
	for _, e := range library {
		for _, k := range e.keys() {
			rows[k] = e.row
		}
	}
	return rows
}()
