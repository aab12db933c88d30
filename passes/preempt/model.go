package preempt

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/internal/asm"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/target"
)

// A summary is all that a caller needs to know of a function. It is the pass's fact.
type summary struct {
	Func
	Slack  int    // how far off Cost may be
	Calls  Answer // whether the body, or the intrinsic, holds a call that rules out a leaf
	Locals int64  // bytes that it adds to the frame that it is compiled into
	Levels levels // what Points abridges
	// Retains is set if a pointer that it is given may end up in the heap.
	Retains bool
	// Compares is set if it compares values of a type parameter, which is a call
	// for some type arguments. Calls and Levels leave that out.
	Compares bool
}

func (*summary) AFact() {}

func (s *summary) String() string {
	if s.Intrinsic {
		return "intrinsic"
	}
	return fmt.Sprintf("inlinable %v, stack check %v, points %v", s.Inlinable, s.StackCheck, s.Points)
}

func (s *summary) ordinary() bool {
	return s.Inlinable == No && s.StackCheck == Yes && !s.Intrinsic && !s.Assembly
}

// ordinary stands for every function that has no fact.
var ordinary = &summary{
	Func:    Func{NotInlinable: "it is too costly or cannot be inlined", StackCheck: Yes, Points: Always},
	Calls:   Yes,
	Retains: true,
	Levels:  certain,
}

// A model holds what is known of one package. It computes on demand.
type model struct {
	pass    *analysis.Pass
	info    *types.Info
	target  target.Target
	arch    knowledge.Arch
	foreign bool

	order      []*types.Func
	decls      map[*types.Func]*ast.FuncDecl
	intrinsics map[string]knowledge.Intrinsic
	linknames  map[string]string
	assembly   map[string]*asm.Func

	summaries map[*types.Func]*summary
	bodies    map[ast.Node]*body
	variables map[ast.Decl]variables
	layouts   map[types.Type]layout
}

func newModel(pass *analysis.Pass, t target.Target) *model {
	m := &model{
		pass:       pass,
		info:       pass.TypesInfo,
		target:     t,
		arch:       knowledge.ArchOf(t.GOARCH),
		foreign:    bodies.Foreign(pass),
		decls:      map[*types.Func]*ast.FuncDecl{},
		intrinsics: knowledge.Intrinsics(pass.Pkg.Path(), t.GOARCH, t.Toolchain),
		summaries:  map[*types.Func]*summary{},
		bodies:     map[ast.Node]*body{},
		variables:  map[ast.Decl]variables{},
		layouts:    map[types.Type]layout{},
	}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := m.info.Defs[decl.Name].(*types.Func); ok {
					m.order = append(m.order, fn)
					m.decls[fn] = decl
				}
			}
		}
	}
	return m
}

func (m *model) summaryOf(fn *types.Func) *summary {
	fn = fn.Origin()
	if s, ok := m.summaries[fn]; ok {
		return s
	}
	// A recursive call meets this entry, as it meets an unfinished function in the compiler.
	m.summaries[fn] = ordinary
	if decl, ok := m.decls[fn]; ok {
		m.summaries[fn] = m.summarize(decl)
	} else if fact := new(summary); fn.Pkg() != nil && m.pass.ImportObjectFact(fn, fact) {
		m.summaries[fn] = fact
	}
	return m.summaries[fn]
}

func (m *model) summarize(decl *ast.FuncDecl) *summary {
	var s summary
	switch {
	case decl.Body == nil:
		s = m.external(m.info.Defs[decl.Name].(*types.Func))
		s.Retains = !slices.Contains(m.directives(decl), "noescape")
	case bodies.Dropped(decl), m.foreign && !bodies.MayLackStackCheck(decl):
		s = *ordinary
	default:
		s = m.bodyOf(decl).summary
	}
	if decl.Recv != nil {
		return &s
	}
	if knowledge.EntersScheduler(m.symbol(decl.Name.Name)) {
		s.Points, s.Levels = Always, certain
	}
	if intrinsic, ok := m.intrinsics[decl.Name.Name]; ok {
		s.Intrinsic, s.Points, s.Levels, s.Calls, s.Retains = true, Never, free, No, false
		if intrinsic.Fallback {
			s.Calls = Yes
		}
	}
	return &s
}

func (m *model) symbol(name string) string { return m.pass.Pkg.Path() + "." + name }

// directives returns the go: comments that the compiler attaches to decl:
// all those since the previous declaration, not only its doc comment.
func (m *model) directives(decl *ast.FuncDecl) []string {
	var found []string
	for _, group := range m.commentsBefore(decl) {
		for _, comment := range group.List {
			if text, ok := strings.CutPrefix(comment.Text, "//go:"); ok {
				verb, _, _ := strings.Cut(text, " ")
				found = append(found, verb)
			}
		}
	}
	return found
}
