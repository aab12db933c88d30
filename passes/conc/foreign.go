package conc

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/knowledge"
)

// A candidate is a function of a dependency whose body may be looked at.
type candidate struct {
	decl    *ast.FuncDecl
	obj     *types.Func
	callees []*types.Func
	starts  bool
	scanned bool
}

// taskAPI picks the functions of a dependency that are worth a summary: the
// exported ones that run a func argument on another goroutine, the other
// methods and the constructors of their types, and what those call. Nearly all
// packages have none, and cost one look at each signature.
func taskAPI(pass *analysis.Pass) map[ast.Node]bool {
	all := map[*types.Func]*candidate{}
	var exported []*candidate
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && !bodies.Dropped(decl) {
				if obj, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok {
					all[obj] = &candidate{decl: decl, obj: obj}
					if obj.Exported() {
						exported = append(exported, all[obj])
					}
				}
			}
		}
	}
	f := finder{pass, all}
	var runners []*candidate
	owners := map[string]bool{}
	for _, c := range exported {
		if takesFunc(c.obj) && f.passesOn(c, map[*candidate]bool{}) {
			runners = append(runners, c)
			owners[ownerOf(c.obj)] = true
		}
	}
	delete(owners, "")
	wanted := map[ast.Node]bool{}
	if len(runners) == 0 {
		return nil
	}
	for _, c := range exported {
		if slices.Contains(runners, c) || owners[ownerOf(c.obj)] {
			f.want(c, wanted)
		}
	}
	return wanted
}

type finder struct {
	pass *analysis.Pass
	all  map[*types.Func]*candidate
}

func takesFunc(fn *types.Func) bool {
	for param := range fn.Signature().Params().Variables() {
		t := param.Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		if underlyingIs[*types.Signature](t) {
			return true
		}
	}
	return false
}

// ownerOf names the type that a function is a method or a constructor of.
func ownerOf(fn *types.Func) string {
	sig := fn.Signature()
	if sig.Recv() != nil {
		return knowledge.TypeName(sig.Recv().Type())
	}
	if sig.Results().Len() > 0 && underlyingIs[*types.Struct](deref(sig.Results().At(0).Type())) {
		return knowledge.TypeName(sig.Results().At(0).Type())
	}
	return ""
}

// passesOn reports whether a function that takes a func starts a goroutine, or calls another such.
func (f finder) passesOn(c *candidate, seen map[*candidate]bool) bool {
	if seen[c] {
		return false
	}
	seen[c] = true
	f.scan(c)
	return c.starts || slices.ContainsFunc(c.callees, func(callee *types.Func) bool {
		next := f.all[callee]
		return next != nil && takesFunc(callee) && f.passesOn(next, seen)
	})
}

func (f finder) want(c *candidate, wanted map[ast.Node]bool) {
	if c == nil || wanted[c.decl] || !bodies.MayCoordinate(c.decl) {
		return
	}
	wanted[c.decl] = true
	f.scan(c)
	for _, callee := range c.callees {
		f.want(f.all[callee], wanted)
	}
}

func (f finder) scan(c *candidate) {
	if c.scanned {
		return
	}
	c.scanned = true
	if !bodies.MayCoordinate(c.decl) {
		return
	}
	ast.Inspect(c.decl.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt:
			c.starts = true
		case *ast.SendStmt:
			if t := f.pass.TypesInfo.TypeOf(n.Value); t != nil && (underlyingIs[*types.Signature](t) || underlyingIs[*types.Struct](deref(t)) && !isEmptyStruct(t)) {
				c.starts = true
			}
		case *ast.Ident:
			if callee, ok := f.pass.TypesInfo.Uses[n].(*types.Func); ok {
				if callee = callee.Origin(); callee.Pkg() == f.pass.Pkg {
					c.callees = append(c.callees, callee)
				} else if takesFunc(callee) && f.importedStarts(callee) {
					c.starts = true
				}
			}
		}
		return true
	})
}

func isEmptyStruct(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() == 0
}

func (f finder) importedStarts(callee *types.Func) bool {
	if contract := knowledge.Of(callee).Contract; contract == knowledge.GroupGo || contract == knowledge.RunsLater {
		return true
	}
	var known fact
	return f.pass.ImportObjectFact(callee, &known) && slices.ContainsFunc(known.Events, func(e event) bool { return e.Op == OpStart })
}
