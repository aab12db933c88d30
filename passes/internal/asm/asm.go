// Package asm reads what the passes need from Go assembly files. It does not
// run the preprocessor: both arms of an #ifdef count, and a macro counts where
// it is named.
package asm

import (
	"regexp"
	"strconv"
	"strings"
)

// A Func is one TEXT block.
type Func struct {
	Nosplit bool
	Frame   int64 // in bytes; -1 if it is not a plain number
	// Calls and Jumps hold the symbols that it calls or tail-calls, as in a
	// go:linkname directive, and without a package if they are local. A target
	// held in a register is "".
	Calls, Jumps []string
	Loops        bool // it branches backwards
	// Vectors is set if it uses vector registers, and Computes if it does more with data than
	// move, compare and mask it. One that has only the first runs at the speed of memory.
	Vectors, Computes bool
	// Arguments holds the names by which it reaches into its caller's frame, such as "p_len".
	Arguments []string
}

// Parse adds the functions that a file defines to funcs, by symbol.
func Parse(source string, funcs map[string]*Func) {
	p := parser{funcs: funcs, macros: map[string]*Func{}, current: new(Func), labels: map[string]bool{}}
	for line := range strings.Lines(source) {
		p.line(line)
	}
}

type parser struct {
	funcs, macros map[string]*Func
	current       *Func           // the function or macro being read
	suspended     *Func           // the function around that macro
	labels        map[string]bool // seen since the last TEXT
	inComment     bool
}

func (p *parser) line(line string) {
	line = strings.TrimSpace(p.uncomment(line))
	line, continued := strings.CutSuffix(line, `\`)
	if definition, ok := strings.CutPrefix(line, "#define"); ok {
		var name string
		name, line = firstWord(definition)
		p.suspended, p.current = p.current, new(Func)
		p.macros[name] = p.current
	}
	for statement := range strings.SplitSeq(line, ";") {
		p.statement(statement)
	}
	if p.suspended != nil && !continued {
		p.current, p.suspended = p.suspended, nil
	}
}

func (p *parser) uncomment(line string) string {
	if p.inComment {
		_, rest, closed := strings.Cut(line, "*/")
		p.inComment = !closed
		line = rest
	}
	if !strings.Contains(line, "/") {
		return line
	}
	code, _, _ := strings.Cut(line, "//")
	if before, _, opened := strings.Cut(code, "/*"); opened {
		p.inComment = true
		return before + p.uncomment(line[len(before)+2:])
	}
	return code
}

func (p *parser) statement(text string) {
	op, operands := firstWord(text)
	if rest, ok := strings.CutPrefix(operands, ":"); ok {
		p.labels[op] = true
		p.statement(rest)
		return
	}
	last := strings.TrimSpace(operands[strings.LastIndexByte(operands, ',')+1:])
	if before, _, ok := strings.Cut(operands, "(FP)"); ok {
		name, _, _ := strings.Cut(before[strings.LastIndexAny(before, " \t,$(")+1:], "+")
		p.current.Arguments = append(p.current.Arguments, name)
		if op == "LDP" { // a pair: the base of a slice, and its length
			p.current.Arguments = append(p.current.Arguments, strings.TrimSuffix(name, "_base")+"_len")
		}
	}
	switch {
	case op == "":
	case op == "TEXT":
		p.text(operands, last)
	case op == "CALL" || op == "BL" || op == "JAL":
		p.current.Calls = append(p.current.Calls, symbol(last))
	case p.macros[op] != nil:
		macro := p.macros[op]
		p.current.Calls = append(p.current.Calls, macro.Calls...)
		p.current.Arguments = append(p.current.Arguments, macro.Arguments...)
		p.current.Loops = p.current.Loops || macro.Loops
		p.current.Vectors, p.current.Computes = p.current.Vectors || macro.Vectors, p.current.Computes || macro.Computes
	case !isBranch(op):
		vector := vectorRegister.MatchString(last) && !strings.Contains(operands, "(X") // X is no vector on riscv64
		p.current.Vectors = p.current.Vectors || vector
		p.current.Computes = p.current.Computes || mixing.MatchString(op) || vector && !moving.MatchString(op)
	case strings.HasSuffix(last, "(SB)"):
		p.current.Jumps = append(p.current.Jumps, symbol(last))
	case p.labels[last], strings.HasPrefix(last, "-") && strings.HasSuffix(last, "(PC)"):
		p.current.Loops = true
	}
}

var (
	vectorRegister = regexp.MustCompile(`^\[?[XYZV]\d+\b`)
	moving         = regexp.MustCompile(`MOV|CMP|CMEQ|TEST|BROADCAST|SHUF|UNPCK|DUP|AND|OR|^V(LD|ST|ADDP|UADDLV)`)
	mixing         = regexp.MustCompile(`MUL|^RO[LR]|CRC|AES|SHA`)
)

// text starts a function from operands such as "·sum(SB), NOSPLIT, $16-32".
func (p *parser) text(operands, sizes string) {
	frame, _, _ := strings.Cut(strings.TrimPrefix(sizes, "$"), "-")
	size, err := strconv.ParseInt(frame, 0, 64)
	if err != nil && frame != "" {
		size = -1
	}
	fields := strings.Split(operands, ",")
	p.current = &Func{Frame: size, Nosplit: len(fields) == 3 && hasNosplit(fields[1])}
	p.funcs[symbol(fields[0])] = p.current
	clear(p.labels)
}

func hasNosplit(flags string) bool {
	const nosplit = 4 // runtime/textflag.h
	bits, _ := strconv.Atoi(strings.TrimSpace(flags))
	return bits&nosplit != 0 || strings.Contains(flags, "NOSPLIT")
}

// isBranch is generous, because its callers also look at the operand.
func isBranch(op string) bool {
	return op[0] == 'J' || op[0] == 'B' || op == "LOOP" ||
		strings.HasPrefix(op, "CB") || strings.HasPrefix(op, "TB") || strings.HasPrefix(op, "CMPB") || strings.HasPrefix(op, "CMPUB")
}

var punctuation = strings.NewReplacer("·", ".", "∕", "/", "<ABIInternal>", "", "<ABI0>", "")

func symbol(operand string) string {
	name, ok := strings.CutSuffix(strings.TrimSpace(operand), "(SB)")
	if !ok {
		return ""
	}
	return strings.TrimPrefix(punctuation.Replace(strings.TrimSuffix(name, "+0")), ".")
}

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, " \t(:"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
