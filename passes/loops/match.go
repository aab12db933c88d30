package loops

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/ssaindex"
)

// match finds the statement of each loop of a function: the innermost one
// that holds its instructions and is not an inner loop's.
func (f *finder) match(fn *ssa.Function, owner *function) map[*ssaindex.Natural]*Loop {
	if statements, ok := f.matched[fn]; ok {
		return statements
	}
	statements := make(map[*ssaindex.Natural]*Loop)
	f.matched[fn] = statements
	match := func(cycle *ssaindex.Natural) {
		code := extentOf(cycle.Own)
		for _, inner := range cycle.Children {
			if loop := statements[inner]; loop != nil {
				code = code.with(loop.extent)
			}
		}
		loop := owner.innermost(code)
		for loop != nil && loop.cycle != nil {
			loop = loop.parent
		}
		if loop != nil && loop.Node != fn.Syntax() {
			statements[cycle], loop.cycle = loop, cycle
		}
	}
	var bare, outer []*ssaindex.Natural
	for _, cycle := range ssaindex.Of(f.pass).Program().Forest(fn).Loops {
		switch {
		case cycle.Header.Index == 0: // the body of a range over a function
		case len(cycle.Children) > 0:
			outer = append(outer, cycle)
		case extentOf(cycle.Own).pos.IsValid():
			match(cycle)
		default:
			bare = append(bare, cycle)
		}
	}
	// The cycles that have no position are paired, in order, with the loops that compute nothing.
	slices.SortFunc(bare, func(a, b *ssaindex.Natural) int { return a.Header.Index - b.Header.Index })
	within := fn.Syntax()
	for i, loop := range owner.loops {
		isInnermost := i+1 == len(owner.loops) || owner.loops[i+1].parent != loop
		if len(bare) > 0 && isInnermost && loop.cycle == nil && loop.Node != within && within.Pos() <= loop.Node.Pos() && computesNothing(loop.Node) {
			statements[bare[0]], loop.cycle = loop, bare[0]
			bare = bare[1:]
		}
	}
	for _, cycle := range outer {
		match(cycle)
	}
	return statements
}

// computesNothing reports whether a loop has only variables and constants in it, as for !done {} has.
func computesNothing(loop ast.Node) bool {
	if _, isRange := loop.(*ast.RangeStmt); isRange {
		return doesNothing(loop)
	}
	if header, ok := loop.(*ast.ForStmt); ok && header.Init != nil {
		loop = &ast.ForStmt{Cond: header.Cond, Post: header.Post, Body: header.Body}
	}
	return !holds(loop, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr, *ast.IncDecStmt, *ast.SendStmt, *ast.SelectStmt, *ast.IndexExpr:
			return true
		case *ast.BinaryExpr:
			return node.Op != token.LAND && node.Op != token.LOR
		}
		return false
	})
}

func holds(root ast.Node, match func(ast.Node) bool) bool {
	for node := range ast.Preorder(root) {
		if match(node) {
			return true
		}
	}
	return false
}

func doesNothing(node ast.Node) bool {
	switch loop := node.(type) {
	case *ast.RangeStmt:
		node = loop.Body
	case *ast.ForStmt:
		if id, ok := loop.Cond.(*ast.Ident); loop.Post != nil || loop.Cond != nil && (!ok || id.Name != "true") {
			return false
		}
		node = loop.Body
	}
	for node := range ast.Preorder(node) {
		switch node.(type) {
		case *ast.AssignStmt, *ast.CallExpr, *ast.IncDecStmt, *ast.ReturnStmt, *ast.IfStmt, *ast.UnaryExpr, *ast.SendStmt:
			return false
		}
	}
	return true
}

// sharesCycle reports whether the statement starts with an inner loop, which then has no cycle of its own.
func (l *Loop) sharesCycle() bool {
	i := sort.Search(len(l.owner.loops), func(i int) bool { return l.owner.loops[i].extent.pos > l.extent.pos })
	return i < len(l.owner.loops) && l.owner.loops[i].parent == l && l.owner.loops[i].cycle == nil
}

// holderOf returns the statement that holds a spin. Nested statements share a
// cycle when the outer one starts with the inner.
func holderOf(loop *Loop, spin *steady.Spin) *Loop {
	var code extent
	for _, path := range spin.Paths {
		code = code.with(extentOf(path.Blocks))
	}
	if inner := loop.owner.innermost(code); inner != nil && inner.cycle == nil && loop.extent.with(inner.extent) == loop.extent {
		inner.Pin = loop.Pin
		return inner
	}
	return loop
}

func (fn *function) innermost(code extent) *Loop {
	i := sort.Search(len(fn.loops), func(i int) bool { return fn.loops[i].extent.pos > code.pos })
	if i == 0 {
		return nil
	}
	loop := fn.loops[i-1]
	for loop != nil && loop.extent.end < code.end {
		loop = loop.parent
	}
	return loop
}

func extentOf(blocks []*ssa.BasicBlock) extent {
	var code extent
	for _, block := range blocks {
		for _, instr := range block.Instrs {
			// A phi has the position of its variable's declaration.
			if _, isPhi := instr.(*ssa.Phi); !isPhi {
				code = code.with(extent{instr.Pos(), instr.Pos() + 1})
			}
		}
	}
	return code
}

func (e extent) with(other extent) extent {
	switch {
	case !other.pos.IsValid():
		return e
	case !e.pos.IsValid():
		return other
	}
	return extent{min(e.pos, other.pos), max(e.end, other.end)}
}
