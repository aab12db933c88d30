package loopcapture

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
)

// An iterationCopy is the fix i, v := i, v at the top of a loop body, which is
// what Go 1.22 does by itself. All the findings in a loop get the same edit, so
// that it is applied once however a driver merges them.
type iterationCopy struct {
	body      *ast.BlockStmt
	variables []variable
	findings  []site.Site
}

// copyPerIteration takes over a finding if the header of a loop makes all its
// writes, and the body can do with a copy.
func (c *checker) copyPerIteration(finding site.Site, s *shared) bool {
	loop, ok := c.updatingLoop(s)
	if !ok {
		return false
	}
	body, _ := loop.LastChild()
	v := variableOf(s.conflicts[0].use.Place.Root)
	outside := func(k conflict) bool { return !body.Contains(k.expr) || len(c.mentions(k.expr, v)) == 0 }
	if slices.ContainsFunc(s.conflicts, outside) || c.declares(body, v.name) {
		return false
	}
	// Only a range clause that declares the variable ignores what the body does to it.
	if stmt, ok := loop.Node().(*ast.RangeStmt); (!ok || stmt.Tok != token.DEFINE) && c.needsOriginal(body, s, v) {
		return false
	}
	block := body.Node().(*ast.BlockStmt)
	if c.iterations[block] == nil {
		c.iterations[block] = &iterationCopy{body: block}
	}
	copied := c.iterations[block]
	copied.variables = append(copied.variables, *v)
	copied.findings = append(copied.findings, finding)
	return true
}

// needsOriginal reports whether a loop body may write v, or must not shadow it.
func (c *checker) needsOriginal(body inspector.Cursor, s *shared, v *variable) bool {
	mentions := c.mentions(body, v)
	_, declared := c.headerLoop(s.conflicts[0])
	return writesThrough(s.uses) || hasLock(c.typeOf(mentions[0])) || c.assignsElsewhere(mentions, s) || !declared && hasBareReturn(body)
}

func (c *checker) addIterationCopy(copied *iterationCopy) {
	slices.SortFunc(copied.variables, func(a, b variable) int { return cmp.Compare(a.pos, b.pos) })
	var names []string
	for _, v := range slices.Compact(copied.variables) {
		names = append(names, v.name)
	}
	list := strings.Join(names, ", ")
	fix := c.Fix("copy " + list + " in each iteration")
	fix.Prepend(copied.body, list+" := "+list)
	for _, finding := range copied.findings {
		finding.Fix = fix.Done()
		c.Add(finding)
	}
}

// updatingLoop returns the loop whose header makes all the conflicting writes.
func (c *checker) updatingLoop(s *shared) (loop inspector.Cursor, ok bool) {
	for _, k := range s.conflicts {
		if !isVariable(k.use.Place) || s.contents {
			return loop, false
		}
		for _, write := range k.writes {
			expr, found := c.writeSyntax(write)
			if !found || !isIdent(expr.Node()) {
				return loop, false
			}
			header, found := headerOf(expr, edge.ForStmt_Post)
			if !found {
				header, found = headerOf(expr, edge.ForStmt_Init)
			}
			if !found || ok && header != loop {
				return loop, false
			}
			loop, ok = header, true
		}
	}
	return loop, ok
}
