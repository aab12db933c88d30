package premise

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// prompt lists the prefixes of the standard functions that, given plain data,
// return without the help of another goroutine, a peer or the user, and neither
// write nor keep their arguments.
var prompt = strings.Fields(`fmt.Print fmt.Sprint fmt.Errorf log.Print errors.New strings. math.
	strconv.Itoa strconv.Atoi strconv.Format strconv.Parse strconv.Quote bytes.Equal bytes.Contains bytes.Count bytes.Has bytes.Index
	os.WriteFile os.Rename os.Remove os.Mkdir os.Getenv os.TempDir time.Now path/filepath.Join path/filepath.Base path/filepath.Dir
	crypto/sha256.Sum encoding/hex.EncodeToString`)

// Prompt reports whether call is a conversion, a builtin that has no part in
// panics, or a standard function that returns at once and runs none of the program's code.
func (c *Code) Prompt(call *ast.CallExpr) bool {
	name, args := c.Name(call), call.Args
	switch fun := c.Types[call.Fun]; {
	case fun.IsType(), fun.IsBuiltin():
		return name != "panic" && name != "recover"
	case strings.HasPrefix(name, "fmt.Fprint"):
		to := c.Var(args[0])
		if args = args[1:]; to == nil || to.Pkg().Path() != "os" {
			return false
		}
	case !slices.ContainsFunc(prompt, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return false
	}
	return !slices.ContainsFunc(args, func(arg ast.Expr) bool { return !isPlain(c.TypeOf(arg), 0) })
}

// isPlain reports whether values of t are data with no code, such as a String
// method that takes a lock.
func isPlain(t types.Type, depth int) bool {
	if depth > 4 || types.NewMethodSet(t).Len() > 0 {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		return isPlain(t.Key(), depth+1) && isPlain(t.Elem(), depth+1)
	case interface{ Elem() types.Type }:
		return isPlain(t.Elem(), depth+1)
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isPlain(f.Type(), depth+1) })
	}
	return Is[*types.Basic](t)
}

// Acts reports whether evaluating any of exprs can wait or run other code.
func (c *Code) Acts(exprs ...ast.Expr) bool {
	return slices.ContainsFunc(exprs, func(e ast.Expr) bool {
		return Has(e, Waits) || Has(e, func(call *ast.CallExpr) bool { return !c.Prompt(call) })
	})
}

// Waits reports whether node is a channel operation.
func Waits(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.SendStmt, *ast.SelectStmt:
		return true
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	}
	return false
}

// Linked reports whether a //go:linkname or //export directive of the package has name in it.
func (c *Code) Linked(name string) bool {
	return slices.ContainsFunc(c.pass.Files, func(file *ast.File) bool {
		return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
			return Has(group, func(line *ast.Comment) bool {
				return (strings.HasPrefix(line.Text, "//go:linkname ") || strings.HasPrefix(line.Text, "//export ")) && strings.Contains(line.Text, name)
			})
		})
	})
}
