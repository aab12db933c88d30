package ssaindex

// This file reads go/ssa's debug strings, which an upgrade of x/tools may change.
// TestLabels pins each.

import (
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Role is the part of a statement that a block was made for.
type Role uint8

const (
	OtherRole      Role = iota
	IfThen              // the first branch of an if
	ForBody             // the body of a for statement, which is the header of one without a condition
	RangeIndexHead      // the header of a range over a slice or an array
	RangeIntBody        // the header of a range over an integer, which is also tested before it is entered
	RangeIntNext        // its test at the bottom, or what follows it
	RangeChanHead
	RangeMapHead    // or over a string
	RangeFuncResume // carries out the break or return with which the body of a range over a function ended
)

// RoleOf returns the role of a block.
func RoleOf(block *ssa.BasicBlock) Role {
	switch block.Comment {
	case "if.then":
		return IfThen
	case "for.body":
		return ForBody
	case "rangeindex.loop":
		return RangeIndexHead
	case "rangeint.body":
		return RangeIntBody
	case "rangeint.loop", "rangeint.done":
		return RangeIntNext
	case "rangechan.loop":
		return RangeChanHead
	case "rangeiter.loop":
		return RangeMapHead
	case "rangefunc.resume.match":
		return RangeFuncResume
	}
	return OtherRole
}

// IsLoopBody reports whether fn is the body of a range over a function.
func IsLoopBody(fn *ssa.Function) bool { return fn.Synthetic == "range-over-func yield" }

// LoopState returns the variable by which the body of a range over a function checks
// that its iterator may call it. It is zero between iterations.
func LoopState(body *ssa.Function) ssa.Value { return body.Blocks[0].Instrs[0].(*ssa.UnOp).X }

// IsMethodValue reports whether fn is the wrapper that x.M closes over x.
func IsMethodValue(fn *ssa.Function) bool { return strings.HasPrefix(fn.Synthetic, "bound method") }

// IsVarargs reports whether v is the array behind the variadic arguments of a call.
func IsVarargs(v ssa.Value) bool {
	alloc, ok := v.(*ssa.Alloc)
	return ok && alloc.Comment == "varargs"
}

// VariableName returns the source variable that v is, or is the address or a
// merge of. It is "" for any other value.
func VariableName(v ssa.Value) string {
	var name string
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Global:
		name = v.Name()
	case *ssa.Alloc:
		name = v.Comment
	case *ssa.Phi:
		name = v.Comment
	}
	switch name {
	case "complit", "varargs", "new", "makeslice", "slicelit", "rangeindex", "rangeint.iter", "&&", "||":
		return ""
	}
	if strings.Contains(name, "$") { // the state of a range over a function, or of its defers
		return ""
	}
	return name
}
