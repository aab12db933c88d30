package loopcapture

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/ssaindex"
)

// fix gives the goroutine a copy of the value that it was started with. That is
// safe only if this value is plainly the one meant, and nobody waits for what
// the goroutine might write.
func (c *checker) fix(g *goroutine, s *shared) *site.Fix {
	first := s.conflicts[0]
	if !c.isRoundValue(g, s) || g.isOutput(s) {
		return nil
	}
	if s.contents && first.handed {
		return c.cloneOperands(g, s)
	}
	return c.copyAtStart(g, s)
}

// declares reports whether the scope of a block or clause has a name.
func (c *checker) declares(block inspector.Cursor, name string) bool {
	scope := c.pass.TypesInfo.Scopes[block.Node()]
	return scope == nil || scope.Lookup(name) != nil // a function's body has its parameters' scope
}

// assignsElsewhere reports whether a mention other than the uses may lead to a write.
func (c *checker) assignsElsewhere(mentions []inspector.Cursor, s *shared) bool {
	return slices.ContainsFunc(mentions, func(mention inspector.Cursor) bool {
		return c.mayAssign(mention) && !slices.ContainsFunc(s.conflicts, func(k conflict) bool { return k.expr.Contains(mention) })
	})
}

// mayAssign reports whether a mention of a variable can lead to a write of it.
func (c *checker) mayAssign(cur inspector.Cursor) bool {
	for ; ; cur = cur.Parent() {
		_, isArray := c.typeOf(cur).Underlying().(*types.Array)
		switch cur.ParentEdgeKind() {
		case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
			return true
		case edge.UnaryExpr_X:
			return cur.Parent().Node().(*ast.UnaryExpr).Op == token.AND
		case edge.SliceExpr_X:
			return isArray
		case edge.IndexExpr_X:
			if !isArray {
				return false
			}
		case edge.SelectorExpr_X:
			if _, indirect := c.typeOf(cur).Underlying().(*types.Pointer); indirect {
				return false
			}
			if method, ok := c.pass.TypesInfo.Uses[cur.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func); ok {
				_, byPointer := method.Signature().Recv().Type().(*types.Pointer)
				return byPointer
			}
		case edge.ParenExpr_X:
		default:
			return false
		}
	}
}

// isRoundValue reports whether every round sets the storage, so that the value
// at the start is meant. A value that the loop sets now and then, or only after
// the start, may be one that the goroutine is supposed to see change.
func (c *checker) isRoundValue(g *goroutine, s *shared) bool {
	for _, k := range s.conflicts {
		if _, counts := c.headerLoop(k); counts {
			continue
		}
		if !slices.ContainsFunc(k.writes, func(write access.Access) bool {
			instr := write.Trail.Instr
			return ssaindex.Precedes(instr, g.instr) || write.Is(access.Append) ||
				write.Stored.IsValid() && s.contents || instr.Block() == g.instr.Block() && isIncrement(instr)
		}) {
			return false
		}
	}
	return true
}

// isOutput reports whether a goroutine may write the storage, so that a copy
// would lose a result.
func (g *goroutine) isOutput(s *shared) bool {
	first := s.conflicts[0].use.Place
	uses := slices.DeleteFunc(slices.Clone(s.uses), func(use access.Access) bool {
		return !use.Place.IsDirect() && first.IsDirect() && !s.contents // a copy leads to the same memory
	})
	return writesThrough(uses) || slices.ContainsFunc(g.loop.byRoot[first.Root], func(change access.Access) bool {
		return change.Is(access.Async) && change.Is(access.Write) && change.Place.Overlaps(first)
	})
}

// writesThrough reports whether uses may change their memory. Unseen code is
// trusted to read a slice, since the loop is about to overwrite it anyway.
func writesThrough(uses []access.Access) bool {
	return slices.ContainsFunc(uses, func(use access.Access) bool {
		if use.Is(access.Contents) {
			return use.Is(access.Write)
		}
		return use.Place.IsDirect() && use.Is(access.Write|access.Atomic|access.Opaque)
	})
}

// A copyName is a variable that a fix declares in a block.
type copyName struct {
	block ast.Node
	name  string
}

// copyAtStart declares a copy of a variable ahead of the statement that uses it.
func (c *checker) copyAtStart(g *goroutine, s *shared) *site.Fix {
	name := base(s.conflicts[0].expr)
	id, ok := name.Node().(*ast.Ident)
	if !ok || id.Name != s.name || c.pass.TypesInfo.ObjectOf(id) == nil || hasLock(c.typeOf(name)) || c.isShallow(s, name) {
		return nil
	}
	v := &variable{id.Name, c.pass.TypesInfo.ObjectOf(id).Pos()}
	stmt, ok := c.anchor(g, s, v)
	if !ok {
		return nil
	}
	fix, value := c.Fix("copy "+v.name+" for the "+g.actor()), v.name
	if _, isArray := c.typeOf(name).Underlying().(*types.Array); s.contents && !isArray {
		if value, ok = c.clone(g, fix, name, v.name); !ok {
			return nil
		}
	} else if !isVariable(s.conflicts[0].use.Place) {
		return nil
	}
	copied := v.name
	if c.declares(stmt.Parent(), v.name) || c.isMentionedAfter(stmt, v) {
		copied = c.FreshName(stmt.Node().Pos(), v.name+"Copy")
		for n := 2; c.copies[copyName{stmt.Parent().Node(), copied}] || hasIdent(stmt.Parent(), copied); n++ {
			copied = c.FreshName(stmt.Node().Pos(), fmt.Sprint(v.name, "Copy", n))
		}
		c.copies[copyName{stmt.Parent().Node(), copied}] = true
		for _, mention := range c.mentions(stmt, v) {
			fix.Replace(mention.Node().Pos(), mention.Node().End(), copied)
		}
	}
	fix.InsertBefore(stmt.Node().(ast.Stmt), copied+" := "+value)
	return fix.Done()
}

// anchor returns the statement ahead of which v has its value at the start, and
// which holds all the uses: the start itself, or the definition of its closure.
func (c *checker) anchor(g *goroutine, s *shared, v *variable) (inspector.Cursor, bool) {
	starts := []inspector.Cursor{g.syntax}
	for _, start := range g.starts {
		if origin, ok := c.code.At(start.Origin.Pos()); ok {
			starts = append(starts, origin)
		}
	}
	for _, start := range starts {
		last, ok := listedStatement(start)
		for stmt := last; ok; stmt, ok = stmt.PrevSibling() {
			if !slices.ContainsFunc(s.conflicts, func(k conflict) bool { return !stmt.Contains(k.expr) }) {
				return stmt, c.canCopyBefore(stmt, last, s, v)
			}
		}
	}
	return inspector.Cursor{}, false
}

func (c *checker) canCopyBefore(stmt, start inspector.Cursor, s *shared, v *variable) bool {
	if v.pos >= stmt.Node().Pos() && v.pos < stmt.Node().End() {
		return false
	}
	for _, k := range s.conflicts {
		for _, write := range k.writes {
			pos := write.Trail.Instr.Pos()
			if stmt.Node().Pos() <= pos && pos < start.Node().End() {
				return false
			}
		}
	}
	if c.assignsElsewhere(c.mentions(stmt, v), s) {
		return false
	}
	// A goto may not jump over a declaration.
	for later, ok := stmt.NextSibling(); ok; later, ok = later.NextSibling() {
		if _, labelled := later.Node().(*ast.LabeledStmt); labelled {
			return false
		}
	}
	return true
}

// listedStatement returns the statement of a block or clause that holds cur.
func listedStatement(cur inspector.Cursor) (inspector.Cursor, bool) {
	for outer := range cur.Enclosing() {
		switch outer.ParentEdgeKind() {
		case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
			switch outer.Node().(type) {
			case *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
				return outer, false
			}
			return outer, true
		}
	}
	return cur, false
}

func (c *checker) isMentionedAfter(stmt inspector.Cursor, v *variable) bool {
	for later, ok := stmt.NextSibling(); ok; later, ok = later.NextSibling() {
		if len(c.mentions(later, v)) > 0 || hasBareReturn(later) {
			return true
		}
	}
	return false
}

// hasBareReturn finds a return that would not compile with a result shadowed.
func hasBareReturn(cur inspector.Cursor) bool {
	for ret := range cur.Preorder((*ast.ReturnStmt)(nil)) {
		if len(ret.Node().(*ast.ReturnStmt).Results) == 0 {
			return true
		}
	}
	return false
}

func hasIdent(cur inspector.Cursor, name string) bool {
	for id := range cur.Preorder((*ast.Ident)(nil)) {
		if id.Node().(*ast.Ident).Name == name {
			return true
		}
	}
	return false
}
