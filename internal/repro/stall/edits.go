package stall

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
)

// A work is the syntax of a site.
type work struct {
	*lab.Subject
	at       inspector.Cursor
	operands []ast.Node
	inputs   []inspector.Cursor // parameters' names, and calls that read whole files
}

func findWork(s *lab.Subject) (*work, error) {
	w := &work{Subject: s}
	var found []inspector.Cursor
	for _, span := range slices.Concat([]site.Span{s.Site.Stmt}, s.Site.Stall.Operands, s.Site.Stall.Inputs) {
		cursor, ok := s.Node(span)
		if !ok {
			return nil, errors.New("the file has changed since it was analyzed")
		}
		found = append(found, cursor)
	}
	inputs := 1 + len(s.Site.Stall.Operands)
	w.at, w.inputs = found[0], found[inputs:]
	for _, operand := range found[1:inputs] {
		w.operands = append(w.operands, operand.Node())
	}
	return w, nil
}

func (w *work) harness(host lab.Host, control bool) *lab.Harness {
	h := w.NewHarness(host)
	h.AddProbe(probeFiles)
	w.enlarge(h)
	w.mark(h)
	if !control {
		return h
	}
	switch n := w.at.Node().(type) {
	case *ast.ForStmt:
		h.Insert(n.Body.Lbrace+1, "gmplint.Pass();")
	case *ast.RangeStmt:
		h.Insert(n.Body.Lbrace+1, "gmplint.Pass();")
	case *ast.CallExpr:
		w.cut(h, n)
	}
	return h
}

func (w *work) isLoop() bool {
	_, isCall := w.at.Node().(*ast.CallExpr)
	return !isCall
}

// measures returns code that reports a large operand of an assembly function, if a variable holds it before stmt.
func (w *work) measures(stmt ast.Node) (code string) {
	for _, operand := range w.operands {
		name, ok := operand.(*ast.Ident)
		if !ok || w.Pkg.TypesInfo.ObjectOf(name).Pos() > stmt.Pos() {
			continue
		}
		if _, isSlice := w.Pkg.TypesInfo.TypeOf(name).Underlying().(*types.Slice); isSlice {
			code += "gmplint.Measure(len(" + name.Name + "));"
		}
	}
	return code
}

// mark brackets the statement of a block that holds the site.
func (w *work) mark(h *lab.Harness) {
	leave := "gmplint.Leave()"
	if w.isLoop() { // a call could keep its function from being inlined into a nosplit one
		leave = "gmplint.Left = gmplint.Entered"
	}
	for cursor := range w.at.Enclosing() {
		switch cursor.Parent().Node().(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		default:
			continue
		}
		s := cursor.Node()
		switch s.(type) {
		case ast.Expr, *ast.CaseClause, *ast.CommClause:
			continue
		}
		h.Insert(s.Pos(), w.measures(s)+"gmplint.Entered++;")
		if _, returns := s.(*ast.ReturnStmt); returns {
			h.Insert(s.Pos(), "defer func() {"+leave+"}();")
			return
		}
		if _, followed := cursor.NextSibling(); followed || !mayEndFunction(cursor) {
			h.Insert(s.End(), ";"+leave)
		}
		ast.Inspect(s, func(n ast.Node) bool {
			if _, returns := n.(*ast.ReturnStmt); returns {
				h.Insert(n.Pos(), leave+";")
			}
			_, isLiteral := n.(*ast.FuncLit)
			return !isLiteral
		})
		return
	}
}

// mayEndFunction reports whether adding a statement after this one might leave a return missing.
func mayEndFunction(statement inspector.Cursor) bool {
	switch s := statement.Node().(type) {
	case *ast.ExprStmt, *ast.AssignStmt, *ast.RangeStmt:
		return false
	case *ast.ForStmt:
		return s.Cond == nil
	}
	return true
}

func (w *work) enlarge(h *lab.Harness) {
	chosen := map[*ast.FuncDecl][]types.Object{}
	for _, input := range w.inputs {
		if name, ok := input.Node().(*ast.Ident); ok {
			for decl := range input.Enclosing((*ast.FuncDecl)(nil)) {
				decl := decl.Node().(*ast.FuncDecl)
				chosen[decl] = append(chosen[decl], w.Pkg.TypesInfo.Defs[name])
			}
			continue
		}
		h.Insert(input.Node().Pos(), "gmplint.Whole(")
		h.Insert(input.Node().End(), ")")
	}
	for decl, params := range chosen {
		if code := w.enlargement(decl, params); code != "" {
			h.Insert(decl.Body.Lbrace+1, "if gmplint.Enlarge() {defer gmplint.Returned(gmplint.Entered);"+code+"};")
		}
	}
}

// enlargement returns the statements that give the chosen parameters one large
// size, and with them any other slices of their types, such as a destination.
func (w *work) enlargement(decl *ast.FuncDecl, chosen []types.Object) string {
	fields := decl.Type.Params.List
	if decl.Recv != nil {
		fields = slices.Concat(decl.Recv.List, fields)
	}
	hasData := slices.ContainsFunc(chosen, func(param types.Object) bool { return !isInteger(param.Type()) })
	var code strings.Builder
	elementSize := int64(1)
	for _, field := range fields {
		for _, name := range field.Names {
			param := w.Pkg.TypesInfo.Defs[name]
			alike := slices.ContainsFunc(chosen, func(other types.Object) bool { return types.Identical(param.Type(), other.Type()) })
			text := strings.Replace(w.Text(field.Type), "...", "[]", 1)
			slice, isSlice := param.Type().Underlying().(*types.Slice)
			switch {
			case name.Name == "_", !slices.Contains(chosen, param) && w.hasFixedLength(decl, param):
			case isSlice && (alike || !hasData):
				fmt.Fprintf(&code, "%s = make(%s, gmplintSize);", name.Name, text)
				if element, ok := slice.Elem().Underlying().(*types.Basic); ok {
					elementSize = max(elementSize, w.Pkg.TypesSizes.Sizeof(element))
				}
			case !slices.Contains(chosen, param):
			case !isInteger(param.Type()):
				fmt.Fprintf(&code, "%s = (%s)(make([]byte, gmplintSize));", name.Name, text)
			case w.Pkg.TypesSizes.Sizeof(param.Type()) >= 4:
				fmt.Fprintf(&code, "%s = gmplintSize;", name.Name)
			}
		}
	}
	if code.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("const gmplintSize = gmplint.InputSize / %d; %s", elementSize, code.String())
}

// hasFixedLength reports whether a function asks for one length of a parameter, as of a key or a nonce.
func (w *work) hasFixedLength(decl *ast.FuncDecl, param types.Object) bool {
	for n := range ast.Preorder(decl.Body) {
		test, ok := n.(*ast.BinaryExpr)
		if ok && test.Op == token.NEQ && w.Pkg.TypesInfo.Types[test.Y].Value != nil && types.ExprString(test.X) == "len("+param.Name()+")" {
			return true
		}
	}
	return false
}

// cut has the call work on its first chunk, after calls on all the others.
func (w *work) cut(h *lab.Harness, call *ast.CallExpr) {
	var args []string
	for _, arg := range call.Args {
		text := w.oneLine(arg)
		if slices.Contains(w.operands, ast.Node(arg)) {
			text = w.piece(arg, "gmplintFrom", "gmplintTo")
		}
		args = append(args, text)
	}
	others := fmt.Sprintf("func(gmplintFrom, gmplintTo int) { %s(%s) }", w.oneLine(call.Fun), strings.Join(args, ", "))
	for i, operand := range w.operands {
		arg := operand.(ast.Expr)
		length := "gmplint.First(" + w.length(arg) + ")"
		if i == 0 {
			length = "gmplint.Chunks(" + w.length(arg) + ", " + others + ")"
		}
		h.Replace(arg.Pos(), arg.End(), w.piece(arg, "0", length)+strings.Repeat("\n", strings.Count(w.Text(arg), "\n")))
	}
}

func (w *work) length(operand ast.Expr) string {
	if isInteger(w.Pkg.TypesInfo.TypeOf(operand)) {
		return "int(" + w.oneLine(operand) + ")"
	}
	return "len(" + w.oneLine(operand) + ")"
}

// piece returns a part of an operand. A count goes with a pointer, which stays where it is.
func (w *work) piece(operand ast.Expr, from, to string) string {
	if t := w.Pkg.TypesInfo.TypeOf(operand); isInteger(t) {
		return fmt.Sprintf("%s(%s - %s)", types.TypeString(t, w.qualify), to, from)
	}
	length := w.length(operand)
	return fmt.Sprintf("(%s)[gmplint.Min(%s, %s):gmplint.Min(%s, %[3]s)]", w.oneLine(operand), from, length, to)
}

func (w *work) qualify(pkg *types.Package) string {
	if pkg == w.Pkg.Types {
		return ""
	}
	return pkg.Name()
}

func (w *work) oneLine(e ast.Expr) string { return strings.Join(strings.Fields(w.Text(e)), " ") }

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}
