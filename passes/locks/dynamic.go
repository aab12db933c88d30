package locks

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A dispatch is the functions of the package that a dynamic call can reach.
type dispatch struct {
	bodies []*ssa.Function
	exact  bool // there is one, and the call can reach nothing else
}

// maxTargets is the most that are told apart. An interface with more is too general to say which is meant.
const maxTargets = 8

func (x *index) dispatchOf(instr ssa.CallInstruction) dispatch {
	call := instr.Common()
	if call.StaticCallee() != nil || ssaindex.Builtin(call) != "" {
		return dispatch{}
	}
	d, known := x.dispatches[instr]
	if !known {
		targets, open := x.values.Callees(call)
		d.exact = !open && len(targets) == 1 && targets[0].Body != nil
		// Which of several funcs a variable holds depends on the object, and nothing in a run tells.
		if d.exact || call.IsInvoke() && len(targets) <= maxTargets {
			for _, target := range targets {
				if target.Body != nil {
					d.bodies = append(d.bodies, target.Body)
				}
			}
		}
		x.dispatches[instr] = d
	}
	return d
}

// callsBack reports whether a callee may call a func operand before it returns, as one that only keeps it does not.
func (x *index) callsBack(call *ssa.CallCommon, operand int) bool {
	body := x.program.Body(call.Value)
	if body == nil || len(body.Params) != len(call.Args) {
		return true
	}
	uses, _ := x.values.Uses(body.Params[operand])
	return slices.ContainsFunc(uses, func(use flow.Use) bool {
		_, isCall := use.Instr.(ssa.CallInstruction)
		_, starts := use.Instr.(*ssa.Go)
		return isCall && !starts && !x.isKept(use.Value)
	})
}

func (x *index) isKept(v ssa.Value) bool {
	holder, _ := x.values.HolderOf(v)
	return holder.Field != nil
}

func (x *index) implicitBody(instr ssa.CallInstruction) *ssa.Function {
	box, name := x.implicit(instr)
	if box == nil {
		return nil
	}
	return x.program.Func(methodOf(box.X.Type(), name))
}

func methodOf(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	if method, ok := obj.(*types.Func); ok {
		return method.Origin()
	}
	return nil
}

// implicit matches a call that runs a method of its operand which locks:
//
//	fmt.Fprintf(w, ...)  // w.Write
//	log.Printf("%v", s) // s.String or s.Error
//	heap.Push(q, x)      // q.Len
func (x *index) implicit(instr ssa.CallInstruction) (*ssa.MakeInterface, string) {
	call := instr.Common()
	for _, made := range knowledge.MethodCalls(ssaindex.Callee(call)) {
		operands := variadic(call.Args[len(call.Args)-1])
		if made.Operand != knowledge.Listed {
			operands = call.Args[made.Operand:][:1]
		}
		for _, operand := range operands {
			if box, ok := operand.(*ssa.MakeInterface); ok && x.hasLock(box, made.Method) && (made.Unless == "" || methodOf(box.X.Type(), made.Unless) == nil) {
				return box, made.Method
			}
		}
	}
	if !call.Signature().Variadic() || len(call.Args) == 0 {
		return nil, ""
	}
	formats := x.formatting(call, 0)
	if formats == 0 {
		return nil, ""
	}
	if box, ok := call.Args[0].(*ssa.MakeInterface); ok && formats&knowledge.ToWriter != 0 && x.hasLock(box, "Write") {
		return box, "Write"
	}
	last := len(call.Args) - 1
	for i, operand := range variadic(call.Args[last]) {
		box, ok := operand.(*ssa.MakeInterface)
		if !ok || methodOf(box.X.Type(), "Format") != nil || formats&knowledge.ByVerbs != 0 && (last == 0 || !asksForText(call.Args[last-1], i)) {
			continue
		}
		name := "String"
		if methodOf(box.X.Type(), "Error") != nil {
			name = "Error"
		}
		if x.hasLock(box, name) {
			return box, name
		}
	}
	return nil, ""
}

// hasLock looks only a little way, since summaries depend on its answer.
func (x *index) hasLock(box *ssa.MakeInterface, name string) bool {
	body := x.program.Func(methodOf(box.X.Type(), name))
	return body != nil && x.library.Traits(body).Coordinates
}

// maxWrappers is how many functions may hand the operands on to fmt.
const maxWrappers = 3

func (x *index) formatting(call *ssa.CallCommon, depth int) knowledge.Formatting {
	callee := ssaindex.Callee(call)
	body := x.program.Func(callee)
	if body == nil || depth == maxWrappers {
		return knowledge.Of(callee).Formats
	}
	// func (l *logger) Debugf(format string, args ...any) { log.Printf(format, args...) }
	for _, user := range *body.Params[len(body.Params)-1].Referrers() {
		if inner, ok := user.(*ssa.Call); ok && inner.Call.Signature().Variadic() {
			if formats := x.formatting(&inner.Call, depth+1); formats != 0 {
				return formats &^ knowledge.ToWriter
			}
		}
	}
	return 0
}

// variadic returns the operands that a call lists for its last parameter.
func variadic(list ssa.Value) (operands []ssa.Value) {
	window, ok := list.(*ssa.Slice)
	if !ok || !ssaindex.IsVarargs(window.X) {
		return nil
	}
	for _, user := range *window.X.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			operands = append(operands, (*element.Referrers())[0].(*ssa.Store).Val)
		}
	}
	return operands
}

var verb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// asksForText reports whether a constant format prints its nth operand through String or Error.
func asksForText(format ssa.Value, n int) bool {
	text, ok := format.(*ssa.Const)
	if !ok || text.Value == nil || text.Value.Kind() != constant.String {
		return false
	}
	verbs := slices.DeleteFunc(verb.FindAllString(constant.StringVal(text.Value), -1), func(v string) bool { return v == "%%" })
	if n >= len(verbs) || strings.ContainsAny(strings.Join(verbs, ""), "[*") {
		return false
	}
	return strings.Contains("vsqw", verbs[n][len(verbs[n])-1:]) && !strings.Contains(verbs[n], "#")
}
