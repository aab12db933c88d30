package bytecode

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
)

// Code is the body of one function, for a register machine that needs no types.
type Code struct {
	Name        string
	Declaration string // the function that it is, or is a literal in; empty for a wrapper
	Registers   int32  // the parameters come first, then the captured variables
	Params      int32
	Instrs      []Instr
	Edges       []Edge
	Constants   []Constant
	Callees     []Callee
	Types       []Type
	Traits      Traits

	// Only code of the package under analysis has these. They are no part of a fact.
	fn     *ssa.Function
	source []ssa.Instruction
}

// Func returns the function that was compiled, or nil if it is of another package.
func (c *Code) Func() *ssa.Function { return c.fn }

// Source returns what an instruction was compiled from, or nil if it is of another package.
func (c *Code) Source(pc int) ssa.Instruction {
	if pc < len(c.source) {
		return c.source[pc]
	}
	return nil
}

// Register returns the register of a value of the package under analysis.
func (c *Code) Register(v ssa.Instruction) int32 { return c.Instrs[slices.Index(c.source, v)].Dst }

// An Operand is a register or, if it is negative, the complement of an index into Constants.
type Operand = int32

// An Op is an operation. Most are those of go/ssa.
type Op uint8

const (
	Unknown Op = iota // a value about which nothing is known; the operands may be kept anywhere
	Move              // a conversion that keeps the value
	Alloc
	Load
	Store     // address, value
	FieldAddr // of field X
	Field     // field X of a struct, or result X of a call
	IndexAddr
	Slice     // of, low, high
	MakeSlice // length, capacity
	MakeMap
	MakeChan    // capacity
	MakeClosure // of callee X, with the operands as its variables
	Box         // into an interface, as type X
	Assert      // to type X, or to an interface if X is negative
	Binary      // with token X
	Lookup      // map, key
	MapUpdate   // map, key, value
	Range
	Next
	Send // channel, value
	Receive
	Select // a channel and a value for each case; bit i of X is set if case i sends
	Call   // of callee X; Y has a bit for each operand that cannot carry a signal
	Go     // as Call
	Defer  // as Call
	RunDefers
	Jump // along edge X
	If   // along edge X, or else Y
	Return
	Panic
)

var opNames = strings.Fields(`unknown move alloc load store fieldaddr field indexaddr slice makeslice makemap makechan makeclosure box assert
	binary lookup mapupdate range next send receive select call go defer rundefers jump if return panic`)

func (op Op) String() string { return opNames[op] }

// Flags refine an instruction.
type Flags uint16

const (
	CommaOk     Flags = 1 << iota // of Assert, Lookup and Receive
	HasDefault                    // of Select
	OnReference                   // of Binary: the operands are pointers or the like
	OnError                       // of Binary, Load and Store: the values are errors
	Counts                        // of If: it is the test of a counting loop
	Heads                         // of If: it is the condition of a for statement
	ToEnd                         // of Slice: there is no upper bound
	Capped                        // of Slice: it has a third index
	Scalar                        // of Call: the one result is a number or a boolean
	Constructs                    // of Call: the one result is an object, and no error
	Repeats                       // of Call and the operations on channels: it is in a loop
	Iterates                      // of Call: the last operand is the body of a range loop
)

// An Instr is one instruction.
type Instr struct {
	Op     Op
	Flags  Flags
	Dst    int32
	X, Y   int32
	Writes int32 // of Call: a bit for each operand whose memory a library is known to overwrite
	Args   []Operand
}

// An Edge is a transfer of control.
type Edge struct {
	To       int32
	Moves    []Operand // pairs of a register and its new value, all read before any is set
	Back     bool      // it begins another iteration
	Exits    bool      // it leaves a loop
	Launches bool      // the start of a goroutine lies ahead
	Fails    bool      // the function then returns an error
	Futile   bool      // it leads to a panic or an exit, or is the default of a switch that has a case for every value
	Main     bool      // more code lies this way than the other
}

// A ConstantKind says how to read a [Constant].
type ConstantKind uint8

const (
	Zero    ConstantKind = iota // of any type
	Integer                     // or true
	Text                        // a string, or the spelling of any other value
	Global                      // the address of the variable Text
	Func                        // callee Int
)

// A Constant is an operand that is the same in every call.
type Constant struct {
	Kind ConstantKind
	Int  int64
	Text string
}

// A CallKind says how a [Callee] is found.
type CallKind uint8

const (
	Static    CallKind = iota
	Builtin            // by Name
	Dynamic            // the first operand is the func
	Interface          // the method Name of the first operand
)

// A Callee is a function that code names.
type Callee struct {
	Kind    CallKind
	Name    string
	Model   knowledge.Model
	Results int32
}

// A Type is the dynamic type of an interface value.
type Type struct {
	Name    string // empty if it depends on a type parameter
	Methods []Method
}

// A Method is one that an interface value can be asked for.
type Method struct {
	Name   string
	Callee Callee
	Path   []int32 // from the value to the receiver: field numbers, and [Indirect]
}

// Indirect is the step of a path that reads what a pointer refers to.
const Indirect = -1

// String lists the instructions, for tests and dumps.
func (c *Code) String() string {
	var text strings.Builder
	for pc, in := range c.Instrs {
		fmt.Fprintf(&text, "%d: %s", pc, in.Op)
		switch in.Op {
		case Call, Go, Defer, MakeClosure:
			fmt.Fprint(&text, " ", c.Callees[in.X].Name)
		case Jump:
			fmt.Fprint(&text, " ", c.Edges[in.X].To)
		case If:
			fmt.Fprint(&text, " ", c.Edges[in.X].To, c.Edges[in.Y].To)
		}
		fmt.Fprintln(&text, "", in.Args)
	}
	return text.String()
}
