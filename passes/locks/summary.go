package locks

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A summary says what a function, or one call, may do to each class of mutex.
type summary struct {
	takes    map[class]int // how many calls down, at the least
	holds    []class       // it may return with them held
	releases []class       // it may release them without having taken them
	waits    []meeting
	flagged  []flaggedTake // not among takes
	// dispatched are those of takes that lie behind a dynamic call, which can lead back to any object.
	dispatched []class
	made       bool // it is a function's, and not the zero value
}

// A flaggedTake is one that a parameter chooses, as in if !locked { s.mu.Lock() }.
type flaggedTake struct {
	class class
	depth int
	flag  *ssa.Parameter
	when  bool
}

// happensFor trusts a caller that computes anything but a boolean. A run settles the other constants.
func (take flaggedTake) happensFor(arg ssa.Value) bool {
	if basic, ok := arg.Type().Underlying().(*types.Basic); !ok || basic.Info()&types.IsBoolean == 0 {
		return isConstant(arg)
	}
	value, known := ssaindex.Bool(arg)
	return !known || value == take.when
}

// A fact is a summary for importers.
type fact struct{ Takes, Holds, Releases []class }

func (*fact) AFact() {}

func (s summary) export() *fact {
	return &fact{slices.Sorted(maps.Keys(s.takes)), s.holds, s.releases}
}

func (s summary) isEmpty() bool { return len(s.takes)+len(s.releases)+len(s.waits)+len(s.flagged) == 0 }

func (s summary) mayTake(c class) bool {
	_, takes := s.takes[c]
	return takes || slices.ContainsFunc(s.flagged, func(take flaggedTake) bool { return take.class == c })
}

func (s summary) mayRelease(c class) bool { return slices.ContainsFunc(s.releases, c.meets) }

// maxWaits bounds the waits that a summary lists.
const maxWaits = 8

func (s *summary) include(other summary, below int) {
	for c, depth := range other.takes {
		if old, known := s.takes[c]; !known || depth+below < old {
			if s.takes == nil {
				s.takes = map[class]int{}
			}
			s.takes[c] = depth + below
		}
	}
	for _, c := range other.dispatched {
		if !slices.Contains(s.dispatched, c) {
			s.dispatched = append(slices.Clip(s.dispatched), c)
		}
	}
	for _, wait := range other.waits {
		if len(s.waits) < maxWaits && !slices.Contains(s.waits, wait) {
			s.waits = append(s.waits, wait)
		}
	}
}

func (x *index) newSummaries() *scc.Summaries[*ssa.Function, summary] {
	return scc.NewSummaries(scc.Rules[*ssa.Function, summary]{
		Next: x.callees, Compare: x.program.Compare, Summarize: x.summarize,
		Equal: func(a, b summary) bool {
			return len(a.takes) == len(b.takes) && len(a.waits) == len(b.waits) && len(a.flagged) == len(b.flagged) && len(a.dispatched) == len(b.dispatched) &&
				slices.Equal(a.holds, b.holds) && slices.Equal(a.releases, b.releases)
		},
		MaxSweeps: 6,
	})
}

func (x *index) callees(fn *ssa.Function) []*ssa.Function {
	callees := slices.Clip(x.program.Mentions(fn))
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		callees = append(callees, x.dispatchOf(call).bodies...)
		if hidden := x.implicitBody(call); hidden != nil {
			callees = append(callees, hidden)
		}
	}
	return callees
}

func (x *index) summarize(fn *ssa.Function) (s summary) {
	s.made = true
	steps := x.findSteps(fn)
	for _, step := range steps {
		if _, starts := step.instr.(*ssa.Go); starts {
			continue
		}
		flag, when := flagOf(step.instr)
		if flag == nil {
			s.include(step.summary, step.depth())
		}
		for c, depth := range step.takes {
			if flag != nil {
				s.addFlagged(flaggedTake{c, depth + step.depth(), flag, when})
			}
		}
		for _, take := range step.flagged {
			s.addFlagged(take)
		}
	}
	followed, excess := classesOf(steps)
	for _, c := range followed {
		e := x.extentOf(fn, steps, c)
		if len(e.heldExits) > 0 && !e.entersHeld && (!e.handsOff || returnsRelease(fn)) && (e.alwaysHolds(fn) || x.holdsOnSuccess(e, fn)) {
			s.holds = append(s.holds, c)
		}
		if len(e.orphans) > 0 && !e.releasesByFlag {
			s.releases = append(s.releases, c)
		}
	}
	s.releases = append(s.releases, excess...) // which can only silence
	return s
}

func (s *summary) addFlagged(take flaggedTake) {
	i := slices.IndexFunc(s.flagged, func(old flaggedTake) bool {
		return old.class == take.class && old.flag == take.flag && old.when == take.when
	})
	if i < 0 {
		s.flagged = append(s.flagged, take)
	} else {
		s.flagged[i].depth = min(s.flagged[i].depth, take.depth)
	}
}

// flagOf returns a boolean parameter that must have some value for instr to run,
// or any parameter that is tested only to decide on a lock: if owner == "" { s.mu.Lock() }.
func flagOf(instr ssa.Instruction) (*ssa.Parameter, bool) {
	for guard := range ssaindex.Guards(instr.Block()) {
		if flag, ok := guard.Cond.(*ssa.Parameter); ok {
			return flag, guard.Holds
		}
		if test, ok := guard.Cond.(*ssa.BinOp); ok && onlyLocks(instr.Block()) && test.Block() == instr.Block().Idom() {
			tested := test.X
			if length, ok := tested.(*ssa.Call); ok && ssaindex.Builtin(&length.Call) == "len" {
				tested = length.Call.Args[0]
			}
			if flag, ok := tested.(*ssa.Parameter); ok && isConstant(test.Y) {
				return flag, guard.Holds
			}
		}
	}
	return nil, false
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

func onlyLocks(block *ssa.BasicBlock) bool {
	return len(block.Succs) == 1 && !slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			return true
		case ssa.CallInstruction:
			op, _ := lockOp(instr.Common())
			return op == 0
		}
		return false
	})
}

// A step is an instruction that matters to mutexes.
type step struct {
	instr ssa.Instruction
	op    knowledge.LockOp // if it is Lock or Unlock itself
	summary
}

func (s step) depth() int {
	if s.op != 0 {
		return 0
	}
	return 1
}

// maxClasses bounds the mutexes that are followed through one function. Each costs a walk over all of it.
const maxClasses = 100

// classesOf returns the mutexes that the steps take or release, those past the limit apart.
func classesOf(steps []step) (followed, excess []class) {
	var classes []class
	for _, step := range steps {
		classes = append(append(classes, step.holds...), step.releases...)
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	cut := min(len(classes), maxClasses)
	return classes[:cut], classes[cut:]
}

// stepsOf is for use once the summaries have settled.
func (x *index) stepsOf(fn *ssa.Function) []step {
	steps, known := x.steps[fn]
	if !known {
		x.summaries.Of(fn)
		steps = x.findSteps(fn)
		x.steps[fn] = steps
	}
	return steps
}

func (x *index) stepOf(instr ssa.Instruction) step {
	for _, s := range x.stepsOf(instr.Parent()) {
		if s.instr == instr {
			return s
		}
	}
	return step{instr: instr}
}

func (x *index) findSteps(fn *ssa.Function) (steps []step) {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.UnOp:
				if instr.Op != token.ARROW {
					continue
				}
			case *ssa.Call, *ssa.Defer, *ssa.Go, *ssa.MakeClosure, *ssa.Send, *ssa.Select:
			default:
				continue
			}
			if s := x.newStep(instr); !s.isEmpty() {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

func (x *index) newStep(instr ssa.Instruction) step {
	s := step{instr: instr}
	if m, ok := waitOf(instr); ok {
		s.waits = []meeting{m}
	}
	switch instr := instr.(type) {
	case *ssa.MakeClosure:
		// A func that outlives the call may release the mutex at any time. One that is returned may be an iterator.
		if !isOnlyCalled(instr) {
			inner := x.ofFunc(instr)
			if s.releases = inner.releases; isReturned(instr) {
				s.takes = inner.takes
			}
		}
	case ssa.CallInstruction:
		if op, mutex := lockOp(instr.Common()); op != 0 {
			s.op, s.summary = op, ofOp(op, classOf(mutex))
		} else if len(s.waits) == 0 {
			s.summary = x.ofCall(instr)
		}
	}
	return s
}

func ofOp(op knowledge.LockOp, c class) summary {
	switch {
	case op&knowledge.Release != 0:
		return summary{releases: []class{c}}
	case op&knowledge.IfAvailable != 0:
		return summary{}
	}
	return summary{takes: map[class]int{c: 0}, holds: []class{c}}
}

// ofCall covers the callee, and the funcs that it is given and may call.
func (x *index) ofCall(instr ssa.CallInstruction) summary {
	call := instr.Common()
	s := x.ofCallee(instr)
	if _, isCall := instr.(*ssa.Call); isCall && bytecode.IsStart(instr) {
		return summary{}
	}
	copied := false
	add := func(other summary) {
		if len(other.takes) > 0 {
			if !copied {
				s.takes, copied = maps.Clone(s.takes), true
			}
			s.include(summary{takes: other.takes}, 1)
		}
	}
	flagged, operands := s.flagged, ssaindex.Operands(call)
	s.flagged = nil
	for _, take := range flagged {
		// Counted from the end, since a method value has its receiver elsewhere.
		params := take.flag.Parent().Params
		arg := operands[max(0, len(operands)-len(params)+slices.Index(params, take.flag))]
		if flag, passedOn := arg.(*ssa.Parameter); passedOn {
			s.flagged = append(s.flagged, flaggedTake{take.class, take.depth + 1, flag, take.when})
		} else if take.happensFor(arg) {
			add(summary{takes: map[class]int{take.class: take.depth - 1}})
		}
	}
	// func bump(mu *sync.Mutex), called with &s.mu
	if depth, takes := s.takes[anyClass]; takes {
		for _, arg := range call.Args {
			if name := knowledge.TypeName(arg.Type()); name == "sync.Mutex" || name == "sync.RWMutex" || name == "sync.Locker" {
				add(summary{takes: map[class]int{classOf(arg): depth - 1}})
			}
		}
	}
	for _, arg := range call.Args {
		add(x.ofFunc(arg))
		// slices.Collect(set.All())
		if made, ok := arg.(*ssa.Call); ok && isIterator(made) {
			add(x.ofCallee(made))
		}
	}
	if body := x.implicitBody(instr); body != nil {
		add(x.summaries.Of(body))
	}
	return s
}

func (x *index) ofCallee(instr ssa.CallInstruction) summary {
	call := instr.Common()
	if d := x.dispatchOf(instr); len(d.bodies) > 0 {
		return x.ofDispatch(d)
	}
	if call.IsInvoke() {
		return summary{}
	}
	// for x := range set.All() {
	if made, ok := call.Value.(*ssa.Call); ok {
		inner := x.ofCallee(made)
		return summary{takes: inner.takes, releases: inner.holds}
	}
	return x.ofFunc(call.Value)
}

// ofDispatch counts all of an only target. Of one of several it counts the mutexes of its operands,
// since only an object that is the same shows that the call can go there.
func (x *index) ofDispatch(d dispatch) (s summary) {
	if d.exact {
		s = x.summaryOf(d.bodies[0])
	}
	for _, body := range d.bodies {
		takes := x.summaryOf(body).takes
		for _, c := range slices.Sorted(maps.Keys(takes)) {
			switch {
			case d.exact && belongsTo(c, body):
				s.include(summary{dispatched: []class{c}}, 0)
			case d.exact || takes[c] > maxBehindDispatch:
			case belongsTo(c, body):
				s.include(summary{takes: map[class]int{c: takes[c]}, dispatched: []class{c}}, 0)
			case slices.ContainsFunc(body.Params, func(param *ssa.Parameter) bool { return c.isIn(param.Type()) }):
				s.include(summary{takes: map[class]int{c: takes[c]}}, 0)
			}
		}
	}
	return s
}

// maxBehindDispatch is how many calls may lie between one of several targets and the mutex.
const maxBehindDispatch = 4

// summaryOf stands in for a summary that its cycle has not yet come to with the function's own releases.
// Otherwise a starter would seem to return with a mutex that it hands over, and so would all its callers.
func (x *index) summaryOf(fn *ssa.Function) summary {
	s := x.summaries.Of(fn)
	if !s.made {
		var acquired []class
		for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
			if op, mutex := lockOp(call.Common()); op&knowledge.Acquire != 0 {
				acquired = append(acquired, classOf(mutex))
			} else if op != 0 && !slices.Contains(acquired, classOf(mutex)) {
				s.releases = append(s.releases, classOf(mutex))
			}
		}
	}
	return s
}

func (x *index) ofFunc(v ssa.Value) summary {
	if change, ok := v.(*ssa.ChangeType); ok {
		v = change.X
	}
	if _, isFunc := v.Type().Underlying().(*types.Signature); !isFunc {
		return summary{}
	}
	if body := x.program.Body(v); body != nil {
		return x.summaryOf(body)
	}
	fn, _ := v.(*ssa.Function)
	if closure, ok := v.(*ssa.MakeClosure); ok {
		fn = closure.Fn.(*ssa.Function)
		if op := knowledge.Of(ssaindex.Object(fn)).Lock; op != 0 { // mu.Unlock
			return ofOp(op, classOf(closure.Bindings[0]))
		}
	}
	if fn == nil {
		return summary{}
	}
	return x.imported(ssaindex.Object(fn))
}

func (x *index) imported(obj *types.Func) summary {
	s, known := x.imports[obj]
	if f := new(fact); !known && obj != nil && obj.Pkg() != x.pass.Pkg && x.pass.ImportObjectFact(obj, f) {
		s = summary{takes: map[class]int{}, holds: f.Holds, releases: f.Releases}
		for _, c := range f.Takes {
			s.takes[c] = 1
		}
	}
	x.imports[obj] = s
	return s
}

// returnsRelease matches the callee in defer s.lock()().
func returnsRelease(fn *ssa.Function) bool {
	results := fn.Signature.Results()
	if results.Len() != 1 {
		return false
	}
	_, isFunc := results.At(0).Type().Underlying().(*types.Signature)
	return isFunc
}

func isIterator(v ssa.Value) bool { return strings.HasPrefix(knowledge.TypeName(v.Type()), "iter.") }

func isOnlyCalled(closure ssa.Value) bool {
	return !slices.ContainsFunc(*closure.Referrers(), func(user ssa.Instruction) bool {
		call, ok := user.(ssa.CallInstruction)
		return !ok || call.Common().Value != closure
	})
}

func isReturned(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		change, converts := user.(*ssa.ChangeType)
		_, returns := user.(*ssa.Return)
		return returns || converts && isReturned(change)
	})
}
