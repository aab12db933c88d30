package conc

import (
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// once emits a call of Do. It waits for a call that is under way on another
// goroutine, and signals to later ones. Name tells it from other calls of Do.
func (b *builder) once(receiver, fn ssa.Value) {
	name := b.prog.label(b.prog.text(b.prog.funcLabel(b.fn)) + "@" + strconv.Itoa(int(b.id-b.ids[0])))
	once := b.object(receiver)
	b.emit(event{Op: OpJoin, Via: ViaOnce, Obj: once, Name: name})
	b.callValue(fn)
	b.emit(event{Op: OpSignal, Via: ViaOnce, Obj: once, Name: name})
}

// skipSpentOnces takes out the func of a Do that another Do always precedes:
//
//	once.Do(start)
//	once.Do(func() { <-done }) // never runs
//
// The heap is may-alias, so two runs of one Do may well be on two objects, and are left alone.
func (t *trace) skipSpentOnces() {
	var calls, ends []Node
	for n := range Node(len(t.Events)) {
		if e := &t.Events[n]; e.Via == ViaOnce && t.owner(n) == 0 && e.Op == OpJoin {
			calls = append(calls, n)
		} else if e.Via == ViaOnce && t.owner(n) == 0 {
			ends = append(ends, n)
		}
	}
	if len(calls) < 2 {
		return
	}
	ambiguous := t.Reach(t.where(func(c *cell) bool { return c.Traits&(several|renewed) != 0 })...)
	for _, call := range calls {
		e := &t.Events[call]
		once := t.Find(e.Obj)
		earlier := Filter(ends, func(n Node) bool { return t.Find(t.Events[n].Obj) == once && t.Events[n].Name != e.Name })
		if len(earlier) == 0 || ambiguous.Has(once) || t.LeadsTo(0, Is(call), t.setOf(earlier...).Lacks) {
			continue
		}
		t.LeadsTo(call, func(n Node) bool {
			end := &t.Events[n]
			if end.Op != OpSignal || end.Name != e.Name {
				return false
			}
			t.redirect(call, n)
			return true
		}, nil)
	}
}
