package starts

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

// A parking is the statement at which a leaked goroutine stayed.
type parking struct {
	source *lab.Source
	stmt   inspector.Cursor
}

// findParking returns the innermost statement of a stack outside the standard library.
func findParking(ctx context.Context, s *lab.Subject, stack []trial.Frame, expected inspector.Cursor) (*parking, error) {
	frames := s.OwnFrames(stack)
	if len(frames) == 0 {
		return nil, errors.New("the goroutine runs none of your code")
	}
	source := s.Source
	stmt, ok := source.StatementAt(frames[0])
	if expected.Valid() && source.Covers(expected.Node(), frames[0]) {
		stmt, ok = edit.StatementOf(expected) // a line may hold several
	}
	if !ok {
		name := frames[0].Func
		short := lab.ShortName(name)
		path, _ := url.PathUnescape(name[:len(name)-len(short)+strings.IndexByte(short+".", '.')]) // the linker escapes dots
		var err error
		if source, err = s.Load(ctx, path, ""); err != nil {
			return nil, err
		}
		if stmt, ok = source.StatementAt(frames[0]); !ok {
			return nil, errors.New("the goroutine stays where no probe can be placed")
		}
	}
	return &parking{source, stmt}, nil
}

// instrument shows the probe what the statement waits on, and when it is over.
// A pipe's ends are shown where they are made, since any writer may hide one.
func (p *parking) instrument(e editor, start inspector.Cursor) {
	for call := range lab.FunctionAround(start).Preorder((*ast.CallExpr)(nil)) {
		if assign, ok := call.Parent().Node().(*ast.AssignStmt); ok && e.CalledName(call.Node()) == "io.Pipe" {
			for _, end := range assign.Lhs {
				if name := types.ExprString(end); name != "_" {
					e.After(call.Parent(), "gmplint.Partner("+name+")")
				}
			}
		}
	}
	e = e.in(p.source)
	const woken = "gmplint.Woken()"
	p.stmt.Inspect(nil, func(cur inspector.Cursor) bool {
		if operand := p.operand(cur.Node()); operand != "" {
			e.Before(p.stmt, "gmplint.Partner(%s)", operand)
		}
		switch node := cur.Node().(type) {
		case *ast.CommClause:
			e.AtTop(node, woken)
		case *ast.BlockStmt:
			_, inSelect := cur.Parent().Node().(*ast.SelectStmt)
			return inSelect
		}
		return cur == p.stmt || !edit.IsListed(cur)
	})
	if !edit.MayTerminate(p.stmt) {
		e.Suffix(p.stmt.Node(), "; "+woken)
	}
}

// operand returns the argument of Partner for a node that can block, or "".
// The operand is evaluated a second time, so a timer's channel, which is made by its call, is left out.
func (p *parking) operand(node ast.Node) string {
	info := p.source.Pkg.TypesInfo
	var channel ast.Expr
	switch node := node.(type) {
	case *ast.SendStmt:
		return "gmplint.Sent{Channel: " + types.ExprString(node.Chan) + "}"
	case *ast.RangeStmt:
		channel = node.X
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			channel = node.X
		}
	case *ast.CallExpr:
		method, ok := node.Fun.(*ast.SelectorExpr)
		if name := p.source.CalledName(node); !ok || name != "(*sync.WaitGroup).Wait" && name != "(*sync.Cond).Wait" {
			return ""
		}
		if is[*types.Pointer](info.TypeOf(method.X)) {
			return types.ExprString(method.X)
		}
		return "&" + types.ExprString(method.X)
	}
	if channel == nil || !is[*types.Chan](info.TypeOf(channel)) || strings.HasPrefix(p.source.CalledName(channel), "time.") {
		return ""
	}
	return p.source.Text(channel)
}

// likeExits returns an exit, and the other returns after the start that differ from it only in their error.
//
//	return nil, fmt.Errorf("open: %w", err)
//	return nil, err
func likeExits(exit, start inspector.Cursor) []inspector.Cursor {
	exits := []inspector.Cursor{exit}
	results := func(cur inspector.Cursor) (texts []string) {
		if stmt, ok := cur.Node().(*ast.ReturnStmt); ok {
			for _, result := range stmt.Results {
				texts = append(texts, types.ExprString(result))
			}
		}
		return texts
	}
	own := results(exit)
	last := len(own) - 1
	if last < 1 || own[0] != "nil" {
		return exits
	}
	for other := range lab.FunctionAround(exit).Preorder((*ast.ReturnStmt)(nil)) {
		texts := results(other)
		if other != exit && other.Node().Pos() > start.Node().Pos() && edit.BodyAround(other) == edit.BodyAround(exit) &&
			len(texts) == len(own) && slices.Equal(texts[:last], own[:last]) && texts[last] != "nil" {
			exits = append(exits, other)
		}
	}
	return exits
}
