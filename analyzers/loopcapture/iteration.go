package loopcapture

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/site"
)

// An iterationCopy is the fix i, v := i, v at the top of a loop body, which is
// what Go 1.22 does by itself. All the findings in a loop get the same edit, so
// that it is applied once however a driver merges them.
//
// It is safe when the header alone carries the variable from one iteration to
// the next, and only the reported goroutines can reach it once an iteration is
// over: nothing else can then tell the copy from the original.
type iterationCopy struct {
	body     *ast.BlockStmt
	starts   map[*types.Var][]ast.Node // the closures and calls through which goroutines reach each variable
	findings map[*types.Var][]site.Site
}

// copyPerIteration takes over a finding about a variable that the header of a
// loop declares, if the body can do with a copy.
func (c *checker) copyPerIteration(finding site.Site, s *shared) bool {
	f, first := c.fixer(), s.conflicts[0]
	v := f.Var(base(first.expr).Node())
	if !premise.IsLocal(v) || !isVariable(first.use.Place) || s.contents && !premise.Is[*types.Array](v.Type()) {
		return false
	}
	body := f.bodyForCopy(f.Find(first.expr.Node()), v)
	if body == nil {
		return false
	}
	if c.iterations[body] == nil {
		c.iterations[body] = &iterationCopy{body, map[*types.Var][]ast.Node{}, map[*types.Var][]site.Site{}}
	}
	copied := c.iterations[body]
	copied.findings[v] = append(copied.findings[v], finding)
	for _, k := range s.conflicts {
		for outer := range k.expr.Enclosing((*ast.FuncLit)(nil), (*ast.GoStmt)(nil), (*ast.SendStmt)(nil), (*ast.CallExpr)(nil)) {
			if premise.Holds(body, outer.Node().Pos()) {
				copied.starts[v] = append(copied.starts[v], outer.Node())
			}
		}
	}
	return true
}

// bodyForCopy returns the body of the loop around use whose header declares v,
// or nil if there is none or the body needs the original.
func (f fixer) bodyForCopy(use inspector.Cursor, v *types.Var) *ast.BlockStmt {
	for loop := range use.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		last, _ := loop.LastChild()
		if body := last.Node().(*ast.BlockStmt); f.Scopes[loop.Node()] == v.Parent() && last.Contains(use) {
			// Only a range clause ignores what the body does to its variables.
			_, ranges := loop.Node().(*ast.RangeStmt)
			written := !ranges && slices.ContainsFunc(f.Within(body, v), f.Writes)
			if !written && !hasLock(v.Type()) && !f.declares(body, v.Name()) && !f.wantsLatest(body, v) {
				return body
			}
		}
	}
	return nil
}

func (c *checker) addIterationCopy(copied *iterationCopy) {
	f := c.fixer()
	variables := slices.SortedFunc(maps.Keys(copied.findings), func(a, b *types.Var) int { return cmp.Compare(a.Pos(), b.Pos()) })
	var names []string
	for _, v := range variables {
		if !slices.ContainsFunc(f.Mentions(v), func(m inspector.Cursor) bool {
			return f.Escapes(m) && !slices.ContainsFunc(copied.starts[v], func(start ast.Node) bool { return premise.Holds(start, m.Node().Pos()) })
		}) {
			names = append(names, v.Name())
		}
	}
	list := strings.Join(names, ", ")
	fix := c.Fix("copy " + list + " in each iteration")
	fix.Prepend(copied.body, list+" := "+list)
	for _, v := range variables {
		for _, finding := range copied.findings[v] {
			if slices.Contains(names, v.Name()) {
				finding.Fix = fix.Done()
			}
			c.Add(finding)
		}
	}
}
