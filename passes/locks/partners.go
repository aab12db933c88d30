package locks

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A partner is a function that runs as a goroutine.
type partner struct {
	fn    *ssa.Function
	group class // if WaitGroup.Go starts it
}

// A census lists the goroutines of the package, and who uses each channel and WaitGroup.
type census struct {
	started  []partner
	users    map[meeting][]*ssa.Function
	partners map[need][]partner
	buffered map[class]bool
	orphaned map[class]bool // mutexes that some function releases without taking them
	handed   map[class]bool // those that a func literal does
	written  map[class]bool // RWMutexes that something locks for writing
}

type need struct {
	wait  meeting
	mutex class
}

func (x *index) takeCensus() *census {
	c := &census{handed: map[class]bool{}, orphaned: map[class]bool{}, partners: map[need][]partner{}, users: map[meeting][]*ssa.Function{}, buffered: map[class]bool{}, written: map[class]bool{}}
	for _, fn := range x.program.NonTest {
		for _, released := range x.summaries.Of(fn).releases {
			c.orphaned[released] = c.orphaned[released] || fn.Parent() == nil
			c.handed[released] = c.handed[released] || fn.Parent() != nil
		}
		for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
			for _, m := range meetingsOf(instr) {
				c.users[m] = append(c.users[m], fn)
			}
			switch instr := instr.(type) {
			case *ssa.Store:
				if made, ok := instr.Val.(*ssa.MakeChan); ok {
					size, known := ssaindex.Integer(made.Size)
					c.buffered[classOf(instr.Addr)] = c.buffered[classOf(instr.Addr)] || !known || size > 0
				}
			case ssa.CallInstruction:
				c.addCall(x, instr)
			}
		}
	}
	return c
}

func (c *census) addCall(x *index, instr ssa.CallInstruction) {
	call := instr.Common()
	if op, mutex := lockOp(call); op == knowledge.Acquire {
		c.written[classOf(mutex)] = true
	}
	if _, isGo := instr.(*ssa.Go); isGo && !call.IsInvoke() {
		if body := x.program.Body(call.Value); body != nil {
			c.started = append(c.started, partner{fn: body})
		}
	} else if bytecode.IsStart(instr) && knowledge.Of(ssaindex.Callee(call)).Contract == knowledge.GroupGo {
		if body := x.program.Body(call.Args[1]); body != nil {
			c.started = append(c.started, partner{body, classOf(call.Args[0])})
		}
	}
}

// partners returns the goroutines that take the mutex, and without which a wait does not end.
func (x *index) partners(wait meeting, mutex class) (found []partner) {
	c := x.census()
	found, known := c.partners[need{wait, mutex}]
	if known {
		return found
	}
	defer func() { c.partners[need{wait, mutex}] = found }()
	if buffered, made := c.buffered[wait.class]; wait.class == anyClass || wait.kind == sends && (buffered || !made) {
		return nil
	}
	var enders []*ssa.Function
	for kind := range leavesGroup + 1 {
		if other := (meeting{wait.class, kind}); wait.endedBy(other) {
			enders = append(enders, c.users[other]...)
		}
	}
	for _, p := range c.started {
		if _, takes := x.summaries.Of(p.fn).takes[mutex]; !takes || slices.Contains(found, p) {
			continue
		}
		runs := func(ender *ssa.Function) bool {
			return ender == p.fn || slices.Contains(x.program.Mentions(p.fn), ender)
		}
		// A WaitGroup needs each of its goroutines. For a channel any one will do, so there must be no other.
		if wait.kind == awaitsGroup && (p.group == wait.class || slices.ContainsFunc(enders, runs)) ||
			len(enders) > 0 && !slices.ContainsFunc(enders, func(ender *ssa.Function) bool { return !runs(ender) }) {
			found = append(found, p)
		}
	}
	return found
}
