package loops

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"sort"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/ssaindex"
)

// An extent is the text in which a loop's code lies.
type extent struct{ pos, end token.Pos }

// A shape is what a package has besides loops that can give a finding.
type shape struct {
	nosplit   bool
	pinners   []*function
	idle      []*Loop         // those of idle tests, which are not judged
	handovers []*ast.CallExpr // the calls of functions that have a [needsOpen]
}

// collect lists the functions and their loops, and settles what syntax can.
func (f *finder) collect() shape {
	c := &collector{finder: f, constants: make(map[types.Object]float64), lastGoto: make(map[*function]map[types.Object]ast.Stmt)}
	for _, file := range f.pass.Files {
		for _, decl := range file.Decls {
			if ssaindex.Of(f.pass).IsIdle(decl.Pos()) {
				c.idleTest(decl)
			} else {
				contain.Of(f.pass).Run(decl.Pos(), func() { c.declaration(decl) })
			}
		}
	}
	for _, loop := range f.loops {
		if _, ok := f.hugeArguments[f.info.Uses[boundOf(loop.Node)]]; ok {
			loop.plain = false
		}
	}
	return c.shape
}

// boundOf returns the name that a loop counts up to, or nil.
func boundOf(loop ast.Node) (name *ast.Ident) {
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		name, _ = loop.X.(*ast.Ident)
	case *ast.ForStmt:
		if test, ok := loop.Cond.(*ast.BinaryExpr); ok {
			name, _ = test.Y.(*ast.Ident)
		}
	}
	return name
}

type collector struct {
	*finder
	shape
	constants map[types.Object]float64 // the last constant assigned to each variable
	lastGoto  map[*function]map[types.Object]ast.Stmt
}

func (c *collector) idleTest(decl ast.Decl) {
	const why = "loop is in a test that starts no goroutine and has only counted loops, which is not analyzed"
	owner := &function{syntax: decl, unit: decl}
	for node := range ast.Preorder(decl) {
		if is[*ast.ForStmt](node) || is[*ast.RangeStmt](node) {
			c.idle = append(c.idle, &Loop{Node: node, TightDoubt: why, BusyDoubt: why, owner: owner})
		}
	}
}

func (c *collector) declaration(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if fn, ok := c.info.Defs[decl.Name].(*types.Func); ok && decl.Body != nil {
			c.decls[fn] = decl
			c.nosplit = c.nosplit || c.compiler.Func(fn).Nosplit
			c.function(decl, decl, decl.Body)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
				for _, value := range spec.Values {
					c.scan(&function{unit: value}, nil, value)
				}
			}
		}
	}
}

func (c *collector) function(syntax, unit ast.Node, body *ast.BlockStmt) {
	fn := &function{syntax: syntax, unit: unit}
	c.functions[syntax] = fn
	c.scan(fn, nil, body)
}

// scan visits the code under root, which lies in the loop outer, if any.
func (c *collector) scan(fn *function, outer *Loop, root ast.Node) {
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			c.function(node, fn.unit, node.Body)
			return false
		case *ast.ForStmt, *ast.RangeStmt:
			if node != root {
				stmt := node.(ast.Stmt)
				c.loop(fn, outer, stmt).previous = statementBefore(stack[len(stack)-1], stmt)
				return false
			}
		case *ast.LabeledStmt:
			if c.jumpedBackTo(fn, node) {
				outer = c.add(fn, outer, node, extent{node.Pos(), endOfCycle(stack[len(stack)-1], c.lastGoto[fn][c.info.Defs[node.Label]])})
			}
		case *ast.AssignStmt:
			c.noteConstants(node.Lhs, node.Rhs)
		case *ast.ValueSpec:
			for i, value := range node.Values {
				c.noteConstants([]ast.Expr{node.Names[i]}, []ast.Expr{value})
			}
		case *ast.CallExpr:
			if callee := typeutil.StaticCallee(c.info, node); callee != nil {
				c.call(fn, callee, node)
			}
		}
		return true
	})
}

func (c *collector) call(fn *function, callee *types.Func, call *ast.CallExpr) {
	if fn.syntax != nil && c.Pin(callee) > 0 && !slices.Contains(c.pinners, fn) {
		c.pinners = append(c.pinners, fn)
	}
	if callee.Pkg() != c.pass.Pkg && takesChannel(callee) && c.pass.ImportObjectFact(callee.Origin(), new(needsOpen)) {
		c.handovers = append(c.handovers, call)
	}
	params := callee.Origin().Signature().Params()
	if callee.Pkg() != c.pass.Pkg || params.Len() != len(call.Args) {
		return
	}
	for i, arg := range call.Args {
		value, param := c.info.Types[arg].Value, params.At(i)
		if basic, ok := param.Type().Underlying().(*types.Basic); value == nil || !ok || basic.Info()&types.IsInteger == 0 {
			continue
		}
		// The largest values stand for "no limit".
		if n, ok := constant.Int64Val(constant.ToInt(value)); ok && n >= steady.HugeCount && n < math.MaxInt64 && n != math.MaxInt32 && n != math.MaxUint32 {
			c.hugeArguments[param] = max(c.hugeArguments[param], n)
		}
	}
}

// jumpedBackTo reports whether a later goto names the label.
func (c *collector) jumpedBackTo(fn *function, label *ast.LabeledStmt) bool {
	if c.lastGoto[fn] == nil {
		c.lastGoto[fn] = make(map[types.Object]ast.Stmt)
		for node := range ast.Preorder(fn.syntax) {
			if jump, ok := node.(*ast.BranchStmt); ok && jump.Tok == token.GOTO {
				c.lastGoto[fn][c.info.Uses[jump.Label]] = jump
			}
		}
	}
	jump := c.lastGoto[fn][c.info.Defs[label.Label]]
	return jump != nil && jump.Pos() > label.Pos()
}

// endOfCycle returns the end of the statement of block that holds jump.
func endOfCycle(block ast.Node, jump ast.Stmt) token.Pos {
	if block, ok := block.(*ast.BlockStmt); ok {
		return block.List[sort.Search(len(block.List)-1, func(i int) bool { return block.List[i].End() >= jump.End() })].End()
	}
	return block.End()
}

func (c *collector) add(fn *function, outer *Loop, node ast.Node, extent extent) *Loop {
	for outer != nil && outer.extent.end < extent.end {
		outer = outer.parent
	}
	loop := &Loop{Node: node, owner: fn, parent: outer, extent: extent}
	fn.loops = append(fn.loops, loop)
	c.loops = append(c.loops, loop)
	return loop
}

func (c *collector) loop(fn *function, outer *Loop, stmt ast.Stmt) *Loop {
	loop := c.add(fn, outer, stmt, extent{stmt.Pos(), stmt.End()})
	first := len(fn.loops)
	c.scan(fn, loop, stmt)

	loop.plain, loop.trips = c.counts(stmt)
	loop.Constant = loop.trips > 0
	most := 1.0
	for _, inner := range fn.loops[first:] {
		most = max(most, inner.trips)
	}
	if loop.trips *= most; loop.trips >= steady.HugeCount {
		loop.plain = false
	}
	if always, at, why := c.compiler.Cycle(fn.syntax, stmt); always {
		loop.checked, loop.Notes = true, []Note{{at, why}}
	}
	return loop
}

func (c *collector) noteConstants(names, values []ast.Expr) {
	for i, value := range values {
		if id, ok := names[i].(*ast.Ident); ok {
			if n, ok := c.number(value); ok {
				c.constants[c.info.ObjectOf(id)] = n
			}
		}
	}
}

// number returns the value of an integer constant, or of a variable that was given one.
func (c *collector) number(expr ast.Expr) (float64, bool) {
	if value := c.info.Types[expr].Value; value != nil {
		n, _ := constant.Float64Val(constant.ToFloat(value))
		return n, value.Kind() == constant.Int || value.Kind() == constant.Float
	}
	id, _ := ast.Unparen(expr).(*ast.Ident)
	n, ok := c.constants[c.info.Uses[id]]
	return n, ok
}

// counts reports whether a loop ranges, or steps a wide counter towards a
// bound, and estimates its count. Other loops need their values followed.
func (c *collector) counts(stmt ast.Stmt) (plain bool, trips float64) {
	if stmt, ok := stmt.(*ast.RangeStmt); ok {
		if array, ok := c.info.TypeOf(stmt.X).Underlying().(*types.Array); ok {
			return true, float64(array.Len())
		}
		trips, _ = c.number(stmt.X)
		return true, trips
	}
	loop := stmt.(*ast.ForStmt)
	post, _ := loop.Post.(*ast.IncDecStmt)
	test, _ := ast.Unparen(loop.Cond).(*ast.BinaryExpr)
	if post == nil || test == nil {
		return false, 0
	}
	id, _ := post.X.(*ast.Ident)
	tested, _ := test.X.(*ast.Ident)
	counter := c.info.Uses[id]
	if counter == nil || c.info.Uses[tested] != counter || c.assigns(loop.Body, counter) {
		return false, 0
	}
	basic, _ := counter.Type().Underlying().(*types.Basic)
	if basic == nil || basic.Info()&types.IsInteger == 0 {
		return false, 0
	}
	if post.Tok == token.INC {
		plain = test.Op == token.LSS || test.Op == token.LEQ && c.pass.TypesSizes.Sizeof(basic) > 2
	} else {
		plain = test.Op == token.GTR || test.Op == token.GEQ && basic.Info()&types.IsUnsigned == 0 && c.pass.TypesSizes.Sizeof(basic) > 2
	}
	start, hasStart := c.constants[counter]
	if bound, ok := c.number(test.Y); ok && (hasStart || math.Abs(bound) >= steady.HugeCount) {
		trips = math.Abs(bound-start) + 1
	}
	return plain, trips
}

func (c *collector) assigns(body ast.Node, variable types.Object) bool {
	is := func(expr ast.Expr) bool {
		id, ok := expr.(*ast.Ident)
		return ok && c.info.Uses[id] == variable
	}
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(node.Lhs, is) {
				return true
			}
		case *ast.IncDecStmt:
			if is(node.X) {
				return true
			}
		}
	}
	return false
}
