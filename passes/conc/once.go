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
	b.emit(event{Op: opJoin, Via: viaOnce, Obj: once, Name: name})
	b.callValue(fn)
	b.emit(event{Op: opSignal, Via: viaOnce, Obj: once, Name: name})
}

// skipSpentOnces takes out the func of a Do that another Do always precedes:
//
//	once.Do(start)
//	once.Do(func() { <-done }) // never runs
//
// The heap is may-alias, so two runs of one Do may well be on two objects, and are left alone.
func (t *trace) skipSpentOnces() {
	var calls, ends []node
	for n := range node(len(t.events)) {
		if e := &t.events[n]; e.Via == viaOnce && t.owner(n) == 0 && e.Op == opJoin {
			calls = append(calls, n)
		} else if e.Via == viaOnce && t.owner(n) == 0 {
			ends = append(ends, n)
		}
	}
	if len(calls) < 2 {
		return
	}
	ambiguous := t.reach(t.where(func(c *cell) bool { return c.Traits&(several|renewed) != 0 })...)
	for _, call := range calls {
		e := &t.events[call]
		once := t.find(e.Obj)
		earlier := filter(ends, func(n node) bool { return t.find(t.events[n].Obj) == once && t.events[n].Name != e.Name })
		if len(earlier) == 0 || ambiguous.has(once) || t.leadsTo(0, is(call), t.setOf(earlier...).lacks) {
			continue
		}
		t.leadsTo(call, func(n node) bool {
			end := &t.events[n]
			if end.Op != opSignal || end.Name != e.Name {
				return false
			}
			t.redirect(call, n)
			return true
		}, nil)
	}
}
