package closes

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A handle is the fact of an exported field that holds a channel, or function that
// returns one, if the package closes that channel.
type handle struct {
	By      []string // the methods of its type that ask for the close
	Unasked bool
}

func (*handle) AFact() {}

func (h *handle) String() string { return fmt.Sprintf("closed by %v, unasked %t", h.By, h.Unasked) }

// exportedHandles returns the objects through which importers get at channels.
func exportedHandles(pass *analysis.Pass) (found []types.Object) {
	add := func(obj types.Object, t types.Type) {
		if signature, ok := t.(*types.Signature); ok && signature.Results().Len() > 0 {
			if _, isFunc := obj.(*types.Func); isFunc {
				t = signature.Results().At(0).Type()
			}
		}
		if obj.Exported() && obj.Pkg() == pass.Pkg && isChannel(t) && !ssaindex.InTestFile(pass.Fset, obj.Pos()) {
			found = append(found, obj)
		}
	}
	if pass.Pkg.Name() == "main" {
		return nil
	}
	for _, name := range pass.Pkg.Scope().Names() {
		switch obj := pass.Pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			add(obj, obj.Type())
		case *types.TypeName:
			named, ok := obj.Type().(*types.Named)
			if !ok {
				continue
			}
			for method := range named.Methods() {
				add(method, method.Type())
			}
			if fields, ok := named.Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					add(field, field.Type())
				}
			}
		}
	}
	return found
}

func (x *Index) export(handles []types.Object) {
	for _, obj := range handles {
		owner, channel := x.channelOf(obj)
		fact, closed := new(handle), false
		for _, call := range x.channels {
			if channel.meets(x.sourceOf(call.Common().Args[0])) && !x.replaces(call, channel) {
				closed = true
				fact.Unasked = fact.Unasked || x.endsByItself(call)
			}
		}
		if !closed {
			continue
		}
		if named, ok := owner.(*types.Named); ok {
			for method := range named.Methods() {
				if body := x.Flow.Program.Func(method); method.Exported() && body != nil && x.signalsIn(body, nil, maxSignalDepth) {
					fact.By = append(fact.By, method.Name())
				}
			}
			slices.Sort(fact.By)
		}
		x.pass.ExportObjectFact(obj, fact)
	}
}

// channelOf returns the type that has a field or a method, if any, and the channel that it hands out.
func (x *Index) channelOf(obj types.Object) (owner types.Type, channel *source) {
	channel = new(source)
	include := func(v ssa.Value) {
		s := x.sourceOf(v)
		channel.values, channel.holders = append(channel.values, s.values...), append(channel.holders, s.holders...)
	}
	fn, isFunc := obj.(*types.Func)
	if !isFunc {
		h := flow.Holder{Field: obj.(*types.Var)}
		stores, _ := x.Flow.Stores(h)
		channel.holders = append(channel.holders, h)
		for _, store := range stores {
			include(store.Val)
		}
		return x.structWith(obj), channel
	}
	if body := x.Flow.Program.Func(fn); body != nil {
		for ret := range ssaindex.Instructions[*ssa.Return](body) {
			include(ret.Results[0])
		}
	}
	if recv := fn.Signature().Recv(); recv != nil {
		owner = types.Unalias(recv.Type())
		if pointer, ok := owner.(*types.Pointer); ok {
			owner = types.Unalias(pointer.Elem())
		}
	}
	return owner, channel
}

func (x *Index) structWith(field types.Object) types.Type {
	for _, name := range x.pass.Pkg.Scope().Names() {
		if obj, ok := x.pass.Pkg.Scope().Lookup(name).(*types.TypeName); ok {
			if fields, ok := obj.Type().Underlying().(*types.Struct); ok && slices.Contains(slices.Collect(fields.Fields()), field.(*types.Var)) {
				return obj.Type()
			}
		}
	}
	return nil
}

// endsByItself matches the close by a producer that listens for no request to stop:
//
//	go func() {
//		defer close(lines)
//		for scanner.Scan() { lines <- scanner.Text() }
//	}()
func (x *Index) endsByItself(closing ssa.CallInstruction) bool {
	at := x.lift(closing)
	calls, _ := x.Flow.Callers(at.Parent())
	started := slices.ContainsFunc(calls, func(call flow.Call) bool { return is[*ssa.Go](call.Instr) })
	for call := range ssaindex.Instructions[*ssa.Call](at.Parent()) {
		if slices.ContainsFunc(ssaindex.Operands(&call.Call), isContext) {
			return false
		}
	}
	return started && !x.isConditional(closing) &&
		!slices.ContainsFunc(receivesIn(at.Parent()), func(v ssa.Value) bool { return IsSignal(v.Type()) })
}

// ofHandle returns the closes of the channel that another package hands out by a
// field or a function. The first operand, if there is any, is the object that has it.
func (x *Index) ofHandle(obj types.Object, operands []ssa.Value) (found []Close) {
	if fn, isFunc := obj.(*types.Func); isFunc && fn == nil || obj.Pkg() == x.pass.Pkg || obj.Pkg() == nil {
		return nil
	}
	fact := new(handle)
	if fact.By, fact.Unasked = knowledge.ChannelClosers(obj); fact.By == nil && !fact.Unasked && !x.pass.ImportObjectFact(obj, fact) {
		return nil
	}
	if fact.Unasked || len(fact.By) == 0 {
		found = append(found, Close{Unasked: fact.Unasked})
	}
	if len(operands) == 0 || operands[0] == nil {
		return found
	}
	for _, name := range fact.By {
		for _, call := range x.methods[name] {
			if x.sourceOf(operands[0]).meets(x.sourceOf(ssaindex.Operands(call.Common())[0])) {
				found = append(found, Close{At: call})
			}
		}
	}
	return found
}
