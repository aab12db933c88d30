// Package steer leads a run down a finding's path, by supplying what the outside world
// could: a call that fails, a context that ends, a timeout, a client. No branch is ever forced.
package steer

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/lab/world"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Each failing call costs a run of every entry.
const (
	maxCalls = 5
	maxDepth = 3 // of the program's own functions, between the path and such a call
)

// A Condition is one way for the world to behave. The zero value leaves it as it is.
type Condition struct {
	Description string // such as "with short timeouts"
	Variation   lab.Variation
	value       string
	client      bool
}

// In returns spec under the condition.
func (c Condition) In(spec trial.Spec) trial.Spec {
	if c.client {
		spec = spec.With(world.ClientVariable)
	}
	if c.value != "" {
		spec.Env = append(slices.Clip(spec.Env), world.Variable+"="+c.value)
	}
	return spec
}

// Hurries reports whether timers fire early.
func (c Condition) Hurries() bool { return c.value == world.Hurried }

// Name returns the name of a run under the condition.
func (c Condition) Name() string {
	if c.client {
		return strings.TrimSuffix("with a client that hangs up, "+c.Description, ", ")
	}
	return cmp.Or(c.Description, "as written")
}

// A Course is the places where the world can bear on the way to some statements.
type Course struct {
	timeouts, sleeps []call
	accepts          []call
	contexts         []parameter
	calls            []call
	repeated         []call // those of calls that a loop leads to, where an earlier pass may have started a goroutine
}

type parameter struct {
	body *ast.BlockStmt
	name string
}

type call struct {
	source *lab.Source
	at     inspector.Cursor
}

// Toward surveys the functions around the goals.
func Toward(ctx context.Context, s *lab.Subject, goals ...inspector.Cursor) *Course {
	c := new(Course)
	seen := map[ast.Node]bool{}
	// Of two goals in one function, the later has all the other's calls before it.
	for _, goal := range slices.SortedFunc(slices.Values(goals), func(a, b inspector.Cursor) int { return int(b.Node().End() - a.Node().End()) }) {
		function := lab.FunctionAround(goal)
		if seen[function.Node()] {
			continue
		}
		seen[function.Node()] = true
		calls := slices.Collect(function.Preorder((*ast.CallExpr)(nil)))
		for _, cur := range slices.Backward(calls) { // the nearest is the likeliest to decide the branch
			if at := (call{s.Source, cur}); !c.addTimer(at) && cur.Node().Pos() < goal.Node().End() {
				if at.isAccept() {
					c.accepts = append(c.accepts, at)
				}
				known := len(c.calls)
				if c.addCalls(ctx, s, at, maxDepth, seen); at.inLoop() {
					c.repeated = append(c.repeated, c.calls[known:]...)
				}
			}
		}
		if decl, ok := function.Node().(*ast.FuncDecl); ok {
			for _, name := range s.ContextParameters(decl.Type) {
				c.contexts = append(c.contexts, parameter{decl.Body, name})
			}
		}
	}
	return c
}

// addTimer reports whether a call sleeps or sets a timer.
func (c *Course) addTimer(at call) bool {
	list := &c.timeouts
	if at.source.CalledName(at.at.Node()) == "time.Sleep" {
		list = &c.sleeps
	}
	_, ok := at.source.Duration(at.at)
	if ok && !slices.Contains(*list, at) {
		*list = append(*list, at)
	}
	return ok
}

// AddStart adds the timers of the function that a start calls, which may be what runs its goroutine.
func (c *Course) AddStart(ctx context.Context, s *lab.Subject, start inspector.Cursor) {
	for cur := range start.Preorder((*ast.CallExpr)(nil)) {
		c.addTimer(call{s.Source, cur})
		if source, function, ok := s.Callee(ctx, s.Source, cur); ok {
			for inner := range function.Preorder((*ast.CallExpr)(nil)) {
				c.addTimer(call{source, inner})
			}
		}
		break
	}
}

// infallible lists the packages whose errors do not come from the outside world.
var infallible = []string{"bytes", "context", "errors", "errgroup", "fmt", "hash", "multierr", "multierror", "status", "strings", "xerrors"}

var errorType = types.Universe.Lookup("error").Type()

// addCalls goes down to the calls that leave the module. One of the program's own
// functions is never made to fail, since it may clean up when it really does.
func (c *Course) addCalls(ctx context.Context, s *lab.Subject, at call, depth int, seen map[ast.Node]bool) {
	info, node := at.source.Pkg.TypesInfo, at.at.Node().(*ast.CallExpr)
	signature, ok := info.TypeOf(node.Fun).Underlying().(*types.Signature)
	if !ok || !info.Types[node.Fun].IsValue() || signature.Results().Len() == 0 || len(c.calls) == maxCalls ||
		signature.Results().At(signature.Results().Len()-1).Type() != errorType {
		return
	}
	if source, function, ok := s.Callee(ctx, at.source, at.at); ok {
		if depth > 0 && !seen[function.Node()] {
			seen[function.Node()] = true
			for inner := range function.Preorder((*ast.CallExpr)(nil)) {
				c.addCalls(ctx, s, call{source, inner}, depth-1, seen)
			}
		}
		return
	}
	if callee := typeutil.Callee(info, node); callee != nil && callee.Pkg() != nil && slices.Contains(infallible, callee.Pkg().Name()) {
		return
	}
	if _, stored := at.errorVariable(); (stored || at.isValue()) && !slices.Contains(c.calls, at) {
		c.calls = append(c.calls, at)
	}
}

func (c call) inLoop() bool {
	for range c.at.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return true
	}
	return false
}

// stream returns conn for conn.Read(p), if a deadline can make that fail where it would block.
func (c call) stream() (string, bool) {
	method, ok := c.at.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr)
	if !ok || c.source.Pkg.TypesInfo.Selections[method] == nil || !edit.IsListed(c.at.Parent()) && c.at.Parent().ParentEdgeKind() != edge.IfStmt_Init {
		return "", false
	}
	name := types.ExprString(method.X)
	found, _, _ := types.LookupFieldOrMethod(c.source.Pkg.TypesInfo.TypeOf(method.X), false, nil, "SetDeadline")
	return name, found != nil && !strings.Contains(name, "(")
}

// isAccept matches l.Accept() on a listener of package net.
func (c call) isAccept() bool {
	name := c.source.CalledName(c.at.Node())
	return strings.HasPrefix(strings.TrimLeft(name, "(*"), "net.") && strings.Contains(name, ").Accept") &&
		!strings.Contains(types.ExprString(c.at.Node().(*ast.CallExpr).Fun), "(")
}

// isValue reports whether the call has one result, which is used.
func (c call) isValue() bool {
	kind := c.at.ParentEdgeKind()
	return c.source.Pkg.TypesInfo.TypeOf(c.at.Node().(ast.Expr)) == errorType &&
		kind != edge.ExprStmt_X && kind != edge.GoStmt_Call && kind != edge.DeferStmt_Call
}

// errorVariable returns err for "x, err := call", as a statement or at the head of an if.
func (c call) errorVariable() (string, bool) {
	stmt := c.at.Parent()
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || len(assign.Rhs) != 1 || !edit.IsListed(stmt) && stmt.ParentEdgeKind() != edge.IfStmt_Init {
		return "", false
	}
	name, ok := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident)
	if !ok || name.Name == "_" {
		return "", false
	}
	return name.Name, c.source.Pkg.TypesInfo.TypeOf(name) == errorType
}

// Instrument lets the world in. Call it after all other edits that surround an expression.
func (c *Course) Instrument(e edit.Editor) {
	for _, p := range c.contexts {
		e.AtTop(p.body, "%[1]s = %[2]s.Context(%[1]s)", p.name, lab.WorldName)
	}
	for probe, timers := range map[string][]call{"Timeout": c.timeouts, "Sleep": c.sleeps} {
		for _, timer := range timers {
			d, _ := timer.source.Duration(timer.at)
			e.In(timer.source).Surround(d, lab.WorldName+"."+probe+"(", ")")
		}
	}
	for _, accept := range c.accepts {
		if method, ok := accept.at.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr); ok {
			e.Before(accept.at, "%s(%s)", lab.WorldClient, types.ExprString(method.X))
		}
	}
	for i, call := range c.calls {
		e := e.In(call.source)
		if stream, ok := call.stream(); ok {
			e.Before(call.at, "%s.Using(%d, %s)", lab.WorldName, i, stream)
		}
		name, _ := call.errorVariable()
		assigned := fmt.Sprintf("%s.Assigned(%d, &%s)", lab.WorldName, i, name)
		switch stmt := call.at.Parent(); {
		case call.isValue():
			e.Surround(call.at.Node(), fmt.Sprintf("%s.Result(%d, ", lab.WorldName, i), ")")
		case edit.IsListed(stmt):
			e.After(stmt, assigned)
		default:
			e.Surround(stmt.Parent().Node().(*ast.IfStmt).Cond, assigned+" && (", ")")
		}
	}
}

// Conditions returns those worth trying on an entry, of which the first changes the least.
// A server is sent a client, unless a test or the user brings their own.
func (c *Course) Conditions(entry lab.Entry) []Condition {
	conditions := c.conditions()
	for i := range conditions {
		conditions[i].client = len(c.accepts) > 0 && !entry.Test && !entry.Command
	}
	return conditions
}

func (c *Course) conditions() []Condition {
	conditions := []Condition{{}}
	if len(c.timeouts) > 0 {
		conditions = append(conditions, Condition{Description: "with short timeouts", Variation: lab.Variation{Slow: true}, value: world.Hurried})
	}
	if len(c.sleeps) > 0 {
		conditions = append(conditions, Condition{Description: "with short sleeps", value: world.Restless})
	}
	if len(c.contexts) > 0 {
		conditions = append(conditions,
			Condition{Description: "with the context cancelled meanwhile", Variation: lab.Variation{Cancelling: true, Slow: true}, value: world.Cancelling},
			Condition{Description: "with a cancelled context", Variation: lab.Variation{Cancelled: true, Slow: true}, value: world.Cancelled})
	}
	for i, call := range c.calls {
		name := types.ExprString(call.at.Node().(*ast.CallExpr).Fun)
		failing := lab.Variation{Failing: name[strings.LastIndexByte(name, '.')+1:]}
		conditions = append(conditions, Condition{Description: "with " + name + " failing", Variation: failing, value: strconv.Itoa(i)})
		if slices.Contains(c.repeated, call) {
			conditions = append(conditions, Condition{Description: "with " + name + " failing after its first call", Variation: failing, value: strconv.Itoa(i) + world.Later})
		}
	}
	return conditions
}
