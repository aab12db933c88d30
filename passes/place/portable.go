package place

import (
	"encoding/binary"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Portable is a place as the callers of a function can name it. It is
// comparable, holds no position, and is meant for facts.
type Portable struct {
	Global string // "path.name", if the root is a package-level variable
	Result bool   // Index counts results, not parameters
	Index  int    // a receiver is parameter 0
	Path   string // encoded steps
}

// Export returns the portable form of a place of fn that is rooted at one of
// its parameters, at a global, or in an object that fn always returns.
func (r *Result) Export(p Place, fn *ssa.Function) (Portable, bool) {
	switch root := p.Root.(type) {
	case nil:
		return Portable{}, false
	case *ssa.Parameter:
		return Portable{Index: slices.Index(fn.Params, root), Path: encode(p.Path)}, root.Parent() == fn
	case *ssa.Global:
		return Portable{Global: root.Pkg.Pkg.Path() + "." + root.Name(), Path: encode(p.Path)}, true
	case *hiddenGlobal:
		return Portable{Global: root.name, Path: encode(p.Path)}, true
	}
	for i := range fn.Signature.Results().Len() {
		if at := r.Returned(fn, i); at.IsValid() && len(at.Path) <= len(p.Path) && p.Prefix(len(at.Path)).Equal(at) {
			return Portable{Result: true, Index: i, Path: encode(p.Path[len(at.Path):])}, true
		}
	}
	return Portable{}, false
}

// Import restates a portable place for a call. The operands are those of
// [ssaindex.Operands] or [Result.Body]. The place is invalid if the caller has no name for it.
func (r *Result) Import(p Portable, call ssa.CallInstruction, operands []ssa.Value) Place {
	r.lock()
	defer r.unlock()
	return r.imported(p, call, operands)
}

func (r *Result) imported(p Portable, call ssa.CallInstruction, operands []ssa.Value) Place {
	switch {
	case p.Global != "":
		return Place{Root: r.global(call.Parent().Prog, p.Global), Path: p.Steps()}
	case p.Result:
		return r.through(resultOf(call, p.Index), p.Steps())
	case p.Index < len(operands):
		return r.through(operands[p.Index], p.Steps())
	}
	return Place{}
}

func resultOf(instr ssa.CallInstruction, index int) ssa.Value {
	call := instr.Value()
	if call == nil {
		return nil // go or defer
	}
	if call.Call.Signature().Results().Len() == 1 {
		return call
	}
	for _, user := range *call.Referrers() {
		if result, ok := user.(*ssa.Extract); ok && result.Index == index {
			return result
		}
	}
	return nil
}

func (r *Result) global(prog *ssa.Program, name string) ssa.Value {
	dot := strings.LastIndexByte(name, '.')
	if pkg := prog.ImportedPackage(name[:dot]); pkg != nil && token.IsExported(name[dot+1:]) {
		if global := pkg.Var(name[dot+1:]); global != nil {
			return global
		}
	}
	if r.globals[name] == nil {
		r.globals[name] = &hiddenGlobal{name}
	}
	return r.globals[name]
}

// A hiddenGlobal stands for a variable of another package that this one does not name.
type hiddenGlobal struct{ name string }

func (g *hiddenGlobal) Name() string                { return g.name[strings.LastIndexByte(g.name, '/')+1:] }
func (g *hiddenGlobal) String() string              { return g.name }
func (*hiddenGlobal) Type() types.Type              { return types.Typ[types.Invalid] }
func (*hiddenGlobal) Parent() *ssa.Function         { return nil }
func (*hiddenGlobal) Referrers() *[]ssa.Instruction { return nil }
func (*hiddenGlobal) Pos() token.Pos                { return token.NoPos }

// IsGlobal reports whether p is reached from a package-level variable.
func (p Place) IsGlobal() bool {
	switch p.Root.(type) {
	case *ssa.Global, *hiddenGlobal:
		return true
	}
	return false
}

// Steps returns the path.
func (p Portable) Steps() []Step {
	var steps []Step
	for rest := []byte(p.Path); len(rest) > 0; {
		lo, n := binary.Varint(rest[1:])
		hi, m := binary.Varint(rest[1+n:])
		steps, rest = append(steps, Step{Kind: Kind(rest[0]), Lo: lo, Hi: hi}), rest[1+n+m:]
	}
	return steps
}

func (p Portable) String() string {
	root := fmt.Sprint("p", p.Index)
	if p.Result {
		root = fmt.Sprint("r", p.Index)
	} else if p.Global != "" {
		root = p.Global
	}
	return root + pathString(p.Steps())
}

func encode(path []Step) string {
	encoded := make([]byte, 0, 48)
	for _, step := range path {
		encoded = binary.AppendVarint(binary.AppendVarint(append(encoded, byte(step.Kind)), step.Lo), step.Hi)
	}
	return string(encoded)
}
