package locks

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// An acquisition is a site.Lock in terms of syntax.
type acquisition struct {
	stmt  inspector.Cursor
	mutex string           // as the user wrote it
	locks []lockCall       // stmt itself, or those in the wrapper or the iterator that it calls
	step  inspector.Cursor // invalid if there is no finding
}

// A lockCall is a statement that calls Lock or RLock.
type lockCall struct {
	source  *lab.Source
	stmt    inspector.Cursor
	mutex   ast.Expr
	reading bool
}

// maxWrappers is the number of calls followed from a site to its Lock.
const maxWrappers = 3

func findAcquisition(ctx context.Context, s *lab.Subject) (*acquisition, error) {
	lock := s.Site.Lock
	if lock == nil {
		return nil, errors.New("no mutex is taken here")
	}
	at, ok := s.Node(lock.Acquire)
	stmt, listed := edit.StatementOf(at)
	if !ok || !listed {
		return nil, errors.New("the mutex is not taken in a function")
	}
	if _, ranges := at.Node().(*ast.RangeStmt); ranges {
		at = at.ChildAt(edge.RangeStmt_X, -1)
	}
	a := &acquisition{stmt: stmt, locks: lockCalls(ctx, s, s.Source, at, maxWrappers)}
	other := func(l lockCall) bool { return types.ExprString(l.mutex) != s.Site.Subject }
	if named := slices.DeleteFunc(slices.Clone(a.locks), other); len(named) > 0 {
		a.locks = named
	}
	if len(a.locks) == 0 {
		return nil, errors.New("the mutex is taken where no probe can be placed")
	}
	a.mutex = types.ExprString(a.locks[0].mutex)
	if step, ok := s.Node(lock.Step); ok {
		a.step = step
	}
	return a, nil
}

// lockCalls returns those under root, or else those of the functions that it calls.
func lockCalls(ctx context.Context, s *lab.Subject, source *lab.Source, root inspector.Cursor, depth int) (found []lockCall) {
	for call := range root.Preorder((*ast.CallExpr)(nil)) {
		if mutex, ok := receiver(source, call, "Lock", "RLock"); ok && call.ParentEdgeKind() == edge.ExprStmt_X && edit.IsListed(call.Parent()) {
			_, reading := receiver(source, call, "RLock")
			found = append(found, lockCall{source, call.Parent(), mutex, reading})
		}
	}
	for call := range root.Preorder((*ast.CallExpr)(nil)) {
		if found != nil || depth == 0 {
			break
		}
		if source, function, ok := s.Callee(ctx, source, call); ok {
			found = lockCalls(ctx, s, source, function, depth-1)
		}
	}
	// for x := range s.All
	if method, ok := root.Node().(*ast.SelectorExpr); ok && found == nil {
		if function, ok := source.Declaration(source.Pkg.TypesInfo.Uses[method.Sel]); ok {
			return lockCalls(ctx, s, source, function, 0)
		}
	}
	return found
}

// pointer returns an expression whose methods are the mutex's.
func (l lockCall) pointer() string {
	if _, isStruct := l.source.Pkg.TypesInfo.TypeOf(l.mutex).Underlying().(*types.Struct); isStruct {
		return "&" + l.source.Text(l.mutex)
	}
	return l.source.Text(l.mutex)
}

// receiver returns x for a call x.M() of one of those methods of package sync.
func receiver(source *lab.Source, call inspector.Cursor, methods ...string) (ast.Expr, bool) {
	method, ok := ast.Unparen(call.Node().(*ast.CallExpr).Fun).(*ast.SelectorExpr)
	if !ok || !slices.Contains(methods, method.Sel.Name) || !strings.HasPrefix(strings.TrimLeft(source.CalledName(call.Node()), "(*"), "sync.") {
		return nil, false
	}
	return method.X, true
}

func (a *acquisition) instrument(e edit.Editor) {
	body := edit.BodyAround(a.stmt)
	e.AtTop(body, "defer gmplint.Returned()")
	if a.step.Valid() {
		// A function that falls off its end has no statement there.
		if block, ok := a.step.Node().(*ast.BlockStmt); ok {
			e.AtEnd(block, "gmplint.Step()")
		} else {
			e.Before(a.step, "gmplint.Step()")
		}
	}
	for call := range lab.FunctionAround(a.stmt).Preorder((*ast.CallExpr)(nil)) {
		if mutex, ok := receiver(e.Source, call, "Unlock", "RUnlock"); !ok || types.ExprString(mutex) != a.mutex {
			continue
		}
		if call.ParentEdgeKind() == edge.DeferStmt_Call {
			e.After(call.Parent(), "defer gmplint.Releasing()")
		} else {
			e.Before(call, "gmplint.Releasing()")
		}
	}
	e.Before(a.stmt, "gmplint.Acquiring()")
	for _, l := range a.locks {
		e.In(l.source).After(l.stmt, fmt.Sprintf("gmplint.Acquired(%s, %t)", l.pointer(), l.reading))
	}
}

// waitsWithoutLimit reports whether the finding's step is in a select that no clock or context can end.
func (a *acquisition) waitsWithoutLimit(source *lab.Source) bool {
	if !a.step.Valid() {
		return false
	}
	for choice := range a.step.Enclosing((*ast.SelectStmt)(nil)) {
		for cur := range choice.Preorder((*ast.UnaryExpr)(nil)) {
			if receive := cur.Node().(*ast.UnaryExpr); receive.Op == token.ARROW {
				if strings.HasSuffix(source.Pkg.TypesInfo.TypeOf(receive.X).String(), "chan time.Time") || source.CalledName(receive.X) == "(context.Context).Done" {
					return false
				}
			}
		}
		return true
	}
	return false
}

// mayHandOver reports whether the function returns something by which its caller could release the mutex.
func (a *acquisition) mayHandOver(source *lab.Source) bool {
	if !a.step.Valid() {
		return true
	}
	exit, ok := a.step.Node().(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(exit.Results, func(result ast.Expr) bool {
		typ := source.Pkg.TypesInfo.TypeOf(result)
		_, isFunc := typ.Underlying().(*types.Signature)
		unlock, _, _ := types.LookupFieldOrMethod(typ, true, nil, "Unlock")
		return isFunc || unlock != nil
	})
}
