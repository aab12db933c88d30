package conc

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// send emits a send. One that carries a func hands it to whoever receives.
func (b *builder) send(channel, v ssa.Value, flags flag) {
	ch := b.object(channel)
	b.store(b.part(ch, elements), v)
	b.emit(event{Op: OpSignal, Via: ViaMessage, Obj: ch, Flags: flags})
	if tasks := b.tasksIn(v); len(tasks) > 0 {
		b.start(Queue, []Object{ch}, func() {
			for _, task := range tasks {
				b.emit(event{Op: OpCall, Obj: task})
			}
		})
	}
}

// tasksIn returns v if it is a func, or else the funcs in its fields.
func (b *builder) tasksIn(v ssa.Value) []Object {
	var tasks []Object
	switch t := deref(v.Type()).Underlying().(type) {
	case *types.Signature:
		tasks = append(tasks, b.object(v))
	case *types.Struct:
		for field := range t.Fields() {
			if underlyingIs[*types.Signature](field.Type()) && field.Pkg() == b.prog.pass.Pkg {
				tasks = append(tasks, b.part(b.object(v), b.prog.label(field.Name()), pointee))
			}
		}
	}
	return slices.DeleteFunc(tasks, func(o Object) bool { return o == 0 })
}

// extracted returns the use of one element of a tuple, or nil.
func extracted(tuple ssa.Value, index int) *ssa.Extract {
	for _, user := range *tuple.Referrers() {
		if extract, ok := user.(*ssa.Extract); ok && extract.Index == index && len(*extract.Referrers()) > 0 {
			return extract
		}
	}
	return nil
}

func (b *builder) receiveFlags(recv *ssa.UnOp) flag {
	switch {
	case recv.CommaOk && extracted(recv, 1) != nil && b.loopAt(recv.Block()) != nil:
		return Ranged | carrying
	case len(*recv.Referrers()) > 0:
		return carrying
	}
	return 0
}

// channelEdge emits what the edge from a block to its i'th successor shows
// about a channel: that an arm of a select was chosen, or that it is closed.
func (b *builder) channelEdge(from *ssa.BasicBlock, i int, t test) {
	if sel, arm := ssaindex.ArmTest(ssaindex.Condition(from)); sel != nil {
		if i == 0 {
			b.arm(sel, arm)
		}
		return
	}
	ok, isExtract := t.value.(*ssa.Extract)
	if !isExtract || ok.Index != 1 || t.outcome != zero {
		return
	}
	var channel ssa.Value
	switch recv := ok.Tuple.(type) {
	case *ssa.UnOp:
		channel = recv.X
		b.at(recv)
	case *ssa.Select:
		if arm := chosenArm(recv, from); arm >= 0 {
			channel = recv.States[arm].Chan
			b.at(recv)
		}
	}
	if channel != nil {
		b.emit(event{Op: OpJoin, Via: ViaClose, Obj: b.object(channel)})
	}
}

// chosenArm returns the arm of a select in whose body a block lies, or -1.
func chosenArm(sel *ssa.Select, block *ssa.BasicBlock) int {
	for ; block != nil && block != sel.Block(); block = block.Idom() {
		if len(block.Preds) == 1 && block.Preds[0].Succs[0] == block {
			if tested, arm := ssaindex.ArmTest(ssaindex.Condition(block.Preds[0])); tested == sel {
				return arm
			}
		}
	}
	return -1
}

func (b *builder) arm(sel *ssa.Select, arm int) {
	b.at(sel)
	b.within = b.region(b.loopAt(sel.Block()))
	flags := Selected
	if !sel.Blocking {
		flags |= Polling
	}
	state := sel.States[arm]
	if state.Dir == types.SendOnly {
		b.send(state.Chan, state.Send, flags)
		return
	}
	join := event{Op: OpJoin, Via: ViaMessage, Obj: b.object(state.Chan), Flags: flags}
	for i, other := range sel.States {
		if i != arm && other.Dir == types.RecvOnly {
			join.Args = b.objectPool.with(join.Args, b.object(other.Chan))
		}
	}
	for _, user := range *sel.Referrers() {
		extract, ok := user.(*ssa.Extract)
		switch {
		case !ok || len(*extract.Referrers()) == 0:
		case extract.Index == 1 && b.within != 0 && chosenArm(sel, extract.Block()) == arm:
			join.Flags |= Ranged | carrying
		case receivingArm(sel, extract.Index) == arm:
			join.Flags |= carrying
		}
	}
	b.emit(join)
}

// lastEmptyArm emits the arms of a select that nothing branches on: the SSA
// builder drops the test of an empty arm that an empty default follows.
func (b *builder) lastEmptyArm(sel *ssa.Select) {
	tested := map[int]bool{}
	if index := extracted(sel, 0); index != nil {
		for _, user := range *index.Referrers() {
			if compare, ok := user.(*ssa.BinOp); ok && ssaindex.Condition(compare.Block()) == compare {
				_, arm := ssaindex.ArmTest(compare)
				tested[arm] = true
			}
		}
	}
	for arm := range sel.States {
		if !tested[arm] {
			b.optionally(func() { b.arm(sel, arm) })
		}
	}
}
