package driver

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/bodies"
)

// A unit is a package while it is being worked on. Nothing of it outlives the work.
type unit struct {
	*node
	run     *run
	visible map[string]*export // see [node.reach]

	fset  *token.FileSet
	files []*ast.File
	pkg   *types.Package
	info  *types.Info

	factsMu sync.Mutex
	facts   map[factKey]analysis.Fact

	malformed  bool // a file could not be read or parsed
	sound      bool // it has no errors and uses no holes
	blocked    bool // see [findings.Blocked]
	typeErrors []types.Error
	idleErrors func() []types.Error // waits for those of the idle tests
	problems   []site.Problem       // those that an importer's run must show too
	checked    Outcome              // what the checks returned
}

// maxErrors is how many errors are shown for a package, as in the compiler.
const maxErrors = 10

// analyze type-checks the package and runs the passes with facts, and the checks if asked to.
func (u *unit) analyze(report bool) {
	defer u.contain("loading")
	u.parse()
	u.idleErrors = func() []types.Error { return nil }
	u.typeCheck()
	u.problems = u.problems[:min(len(u.problems), maxErrors)]
	if u.malformed {
		u.idleErrors()
		return
	}
	holedImport := u.holedImport() != nil
	u.sound = len(u.typeErrors) == 0
	if !u.sound || holedImport || u.FakeC {
		u.sound = u.dropUnsound() && u.sound
	}
	if report && u.sound {
		u.runAnalyzers(u.run.checks)
	} else {
		u.runAnalyzers(u.run.factPasses)
	}
	if late := u.idleErrors(); len(late) > 0 {
		u.typeErrors, u.sound, u.checked = append(u.typeErrors, late...), false, Outcome{}
	}
	switch {
	case u.sound || u.FakeC && u.trimmed():
	case holedImport:
		u.blocked = !u.trimmed()
	default:
		for _, err := range u.typeErrors[:min(len(u.typeErrors), maxErrors)] {
			u.problems = append(u.problems, u.describe(err))
		}
	}
}

// contain, when deferred, turns a panic into a problem.
func (u *unit) contain(work string) {
	if cause := recover(); cause != nil {
		u.problems = append(u.problems, site.Problem{Message: fmt.Sprintf("internal error while %s %s: %v", work, u.Path, cause)})
	}
}

func (u *unit) findings() *findings {
	found := &findings{u.checked, u.blocked}
	found.Problems = slices.Concat(found.Problems, u.problems)
	return found
}

func (u *unit) describe(err types.Error) site.Problem {
	message := err.Msg
	if strings.Contains(message, "requires newer Go version") {
		message += "; install gmplint again with that version of Go"
	}
	return site.Problem{At: site.NewSpan(u.fset, err.Pos, err.Pos), Message: message}
}

func (u *unit) typeCheck() {
	if u.trimmed() {
		defer hideDropped(u.files)()
	}
	// An import with holes gives errors that only the whole package's check knows to leave out.
	if !u.run.AllSites && !u.FakeC && u.holedImport() == nil {
		defer u.checkIdleTests(u.emptyIdleTests())
	}
	// Growing the large maps would be a tenth of the work. The ratios are typical ones.
	size := codeSize(u.files)
	u.info = &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, size/12),
		Defs:         make(map[*ast.Ident]types.Object, size/80),
		Uses:         make(map[*ast.Ident]types.Object, size/16),
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	u.pkg, _ = u.config().Check(u.Path, u.fset, u.files, u.info)
}

func (u *unit) config() *types.Config {
	return &types.Config{
		Importer: u, Sizes: u.run.sizes, GoVersion: u.GoVersion, FakeImportC: u.FakeC,
		DisableUnusedImportCheck: u.trimmed(),
		Error:                    u.addTypeError,
	}
}

// codeSize returns the bytes that the functions take up.
func codeSize(files []*ast.File) (size int) {
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				if fn.Body == nil || len(fn.Body.List) > 0 {
					size += int(fn.End() - fn.Pos())
				}
			}
		}
	}
	return size
}

// hideDropped takes the marks of dropped bodies away, where the type checker
// would miss their return statements, until the returned function is called.
func hideDropped(files []*ast.File) (restore func()) {
	marks := map[*ast.FuncDecl]*ast.BlockStmt{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && bodies.Dropped(fn) {
				marks[fn], fn.Body = fn.Body, nil
			}
		}
	}
	return func() {
		for fn, mark := range marks {
			fn.Body = mark
		}
	}
}

func (u *unit) addTypeError(err error) {
	typeError := err.(types.Error) // as types.Config promises
	switch last := len(u.typeErrors) - 1; {
	case typeError.Soft && u.trimmed(): // such as an init that has lost its body
	case strings.HasPrefix(typeError.Msg, "\t") && last >= 0: // the second part of an error
		u.typeErrors[last].Msg += fmt.Sprintf("\n\t%s: %s", u.fset.Position(typeError.Pos), typeError.Msg[1:])
	default:
		u.typeErrors = append(u.typeErrors, typeError)
	}
}

// Import implements [types.Importer].
func (u *unit) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if i := slices.IndexFunc(u.imports, func(dep dependency) bool { return dep.spelling == path }); i >= 0 {
		return u.imports[i].export.load()
	}
	return nil, errors.New("it is missing, or imports this package")
}
