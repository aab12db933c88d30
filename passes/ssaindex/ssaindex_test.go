package ssaindex_test

import (
	"fmt"
	"go/ast"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/ssaindex"
)

func program(t *testing.T, source string) *ssaindex.Program {
	t.Helper()
	_, index := passtest.Run[*ssaindex.Index](t, ssaindex.Analyzer, "package p\n"+source)
	return index.Program()
}

func TestLabels(t *testing.T) {
	for body, want := range map[string]ssaindex.Role{
		"if n > 0 { println() }":                     ssaindex.IfThen,
		"for { println() }":                          ssaindex.ForBody,
		"for range []int{n} { println() }":           ssaindex.RangeIndexHead,
		"for range n { println() }":                  ssaindex.RangeIntBody,
		"for range n { print() }":                    ssaindex.RangeIntNext,
		"for range make(chan int) { println() }":     ssaindex.RangeChanHead,
		"for range make(map[int]int) { println() }":  ssaindex.RangeMapHead,
		"for range func(func() bool) {} { return } ": ssaindex.RangeFuncResume,
	} {
		fn := program(t, "func f(n int) { "+body+"; println() }").Funcs[0]
		if !slices.ContainsFunc(fn.Blocks, func(block *ssa.BasicBlock) bool { return ssaindex.RoleOf(block) == want }) {
			t.Errorf("%s has no block of role %d", body, want)
		}
	}

	p := program(t, `
type T struct{ n int }
func (*T) m(...int) {}
func f(seq func(func() bool)) (func(...int), *int) {
	kept := 0
	for range seq { new(T).m(1) }
	for range []int{1} { (&T{1}).m(2) }
	return new(T).m, &kept
}`)
	var names []string
	var varargs, loopBodies, methodValues int
	for instr := range ssaindex.Instructions[ssa.Instruction](p.Pkg.Func("f")) {
		v, _ := instr.(ssa.Value)
		if name := ssaindex.VariableName(v); name != "" {
			names = append(names, name)
		}
		if ssaindex.IsVarargs(v) {
			varargs++
		}
		if closure, ok := v.(*ssa.MakeClosure); ok && ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)) {
			loopBodies++
		} else if ok && ssaindex.IsMethodValue(closure.Fn.(*ssa.Function)) && p.Body(closure).Name() == "m" {
			methodValues++
		}
	}
	if got := fmt.Sprint(names, varargs, loopBodies, methodValues); got != "[kept] 1 1 1" {
		t.Errorf("variables, variadic arrays, loop bodies and method values: %s", got)
	}
}

// A block is in some loop of the forest just if it lies on a cycle, and at the depth that the source gives it.
func TestForestMatchesNesting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var statements func(depth int) string
	statements = func(depth int) string {
		text := fmt.Sprintf("mark(%d)\n", depth)
		for range random.IntN(max(4-depth, 1)) {
			head := []string{"for c()", "for range n", "for range s", "for i := 0; i < n; i++"}[random.IntN(4)]
			text += head + " {\nif c() { " + []string{"break", "continue", "return"}[random.IntN(3)] + " }\n" + statements(depth+1) + "}\n"
		}
		return text
	}
	source := "func mark(int)\nfunc c() bool\n"
	for i := range 40 {
		source += fmt.Sprintf("func f%d(n int, s []int) {\n%s}\n", i, statements(0))
	}
	p := program(t, source)
	for _, fn := range p.Funcs {
		cycles := ssaindex.Cycles(fn)
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if callee := ssaindex.Callee(call.Common()); callee == nil || callee.Name() != "mark" {
				continue
			}
			want, _ := ssaindex.Integer(call.Call.Args[0])
			loops := slices.Collect(p.Innermost(call.Block()).Outwards())
			if len(loops) != int(want) || (cycles[call.Block().Index] != nil) != (want > 0) {
				t.Fatalf("%s: %v lies in %d loops", fn, call, len(loops))
			}
			for _, loop := range loops {
				if !slices.Contains(loop.Blocks(), call.Block()) || len(loop.Exits) == 0 {
					t.Fatalf("%s: a loop around %v has blocks %v and exits %v", fn, call, loop.Blocks(), loop.Exits)
				}
			}
		}
	}
}

func TestRangeOverFuncIsALoop(t *testing.T) {
	p := program(t, "func f(seq func(func() bool)) { for range seq { println() } }")
	if outer, body := p.Forest(p.Funcs[0]), p.Forest(p.Funcs[1]); len(outer.Loops) != 0 || len(body.Loops) != 1 {
		t.Errorf("%d loops outside the body and %d in it", len(outer.Loops), len(body.Loops))
	}
}

func TestMentions(t *testing.T) {
	p := program(t, `
func a() { b[int](); defer c(); go func() {}(); _ = use(T{}.m); b[string]() }
func b[E any]() {}
func c() {}
func use(func()) int
type T struct{}
func (T) m() {}`)
	if got := fmt.Sprint(p.Mentions(p.Pkg.Func("a"))); got != "[example.com/p.a$1 example.com/p.b example.com/p.c (example.com/p.T).m]" {
		t.Error(got)
	}
}

func TestGuardsHaveNoLimit(t *testing.T) {
	fn := program(t, "func f(n int) {"+strings.Repeat("if n == 1 { return }\n", 100)+"println() }").Funcs[0]
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		if guards := slices.Collect(ssaindex.Guards(call.Block())); len(guards) != 100 || guards[0].Holds {
			t.Errorf("%d guards", len(guards))
		}
	}
}

func TestTablesGetNoSSA(t *testing.T) {
	elements := strings.Repeat("1, ", 100)
	if p := program(t, "var table = []int{"+elements+"}"); len(p.Funcs) != 0 {
		t.Errorf("a table of constants gave %v", p.Funcs)
	}
	if p := program(t, "func f() int\nvar table = []int{"+elements+"f()}"); len(p.Funcs) != 1 {
		t.Errorf("a table with a call gave %v", p.Funcs)
	}
}

func TestSyntax(t *testing.T) {
	pass, index := passtest.Run[*ssaindex.Index](t, ssaindex.Analyzer, "package p\nfunc f() { for { go f() } }")
	start := slices.Collect(ssaindex.Instructions[*ssa.Go](index.Program().Funcs[0]))[0]
	cur, _ := ssaindex.SyntaxOf(pass).Start(start)
	loop, _ := ssaindex.EnclosingLoop(cur)
	_, isGo := cur.Node().(*ast.GoStmt)
	if _, isFor := loop.Node().(*ast.ForStmt); !isGo || !isFor {
		t.Errorf("found %T in %T", cur.Node(), loop.Node())
	}
}

func TestAStepOfARangeIsNearItsStatement(t *testing.T) {
	pass, index := passtest.Run[*ssaindex.Index](t, ssaindex.Analyzer, "package p\nfunc f(m map[int]int) { for range m { go f(m) } }")
	step := slices.Collect(ssaindex.Instructions[*ssa.Next](index.Program().Funcs[0]))[0]
	cur, ok := ssaindex.SyntaxOf(pass).Near(step)
	if !ok {
		t.Fatal("found nothing")
	}
	if _, isRange := cur.Node().(*ast.RangeStmt); !isRange {
		t.Errorf("found %T", cur.Node())
	}
}
