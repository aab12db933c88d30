package sharedwrite

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/witness"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "sharedwrite",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(simulate.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

type checker struct {
	*report.Reporter
	source witness.Source
	info   *types.Info
}

func run(pass *analysis.Pass) (any, error) {
	c := checker{report.New(pass), witness.New(pass), pass.TypesInfo}
	result := simulate.Of(pass)
	type line struct {
		file   string
		number int
	}
	lines := map[line]bool{}
	racing := map[ssa.Instruction]bool{}
	for _, race := range onePerBug(result.Races) {
		racing[race.First.Start], racing[race.Second.Start] = true, true
		// n, err = r.Read(p) is one bug.
		if s := c.hazard(race); !lines[line{s.At.File, s.At.Line}] {
			lines[line{s.At.File, s.At.Line}] = true
			c.Add(s)
		}
	}
	for node, message := range c.source.Unjudged(result.Starts, racing, "showed a race") {
		c.Add(site.Site{Verdict: site.Unknown, At: c.Span(node), Stmt: c.Span(node), Message: message, Race: new(site.Race)})
	}
	return c.Finish(), nil
}

// onePerBug keeps, of the races on one location, the one that shows it best: a goroutine's first write.
func onePerBug(all []simulate.Race) (kept []simulate.Race) {
	var races []simulate.Race
	for _, race := range all {
		if race.Second.Start != nil && rank(race.Second) < rank(race.First) {
			race.First, race.Second = race.Second, race.First
		}
		if race.First.Start != nil && race.First.Stack.Last() != nil && race.Second.Stack.Last() != nil {
			races = append(races, race)
		}
	}
	slices.SortStableFunc(races, func(a, b simulate.Race) int {
		return cmp.Or(rank(a.First)-rank(b.First), rank(a.Second)-rank(b.Second))
	})
	type location struct {
		start ssa.Instruction
		name  string
	}
	locations, accesses := map[location]bool{}, map[ssa.Instruction]bool{}
	// The loop's own writes are loopcapture's, and with them the whole variable.
	for _, race := range races {
		if isRewrittenByLoop(race) {
			locations[location{race.First.Start, nameOf(race.First)}] = true
		}
	}
	for _, race := range races {
		mine, theirs := location{race.First.Start, nameOf(race.First)}, location{race.Second.Start, nameOf(race.Second)}
		if !locations[mine] && !(theirs.start != nil && locations[theirs]) && !accesses[race.First.Stack.Last()] && !accesses[race.Second.Stack.Last()] {
			kept = append(kept, race)
		}
		locations[mine], locations[theirs] = true, true
		accesses[race.First.Stack.Last()], accesses[race.Second.Stack.Last()] = true, true
	}
	return kept
}

// rank puts writes before reads, and of each the accesses without a lock first.
func rank(a simulate.Access) int {
	n := 0
	if !a.Writes {
		n += 2
	}
	if a.Locked {
		n++
	}
	return n
}

// isRewrittenByLoop matches
//
//	for ... {
//		x = next()
//		go func() { use(x) }()
//	}
func isRewrittenByLoop(race simulate.Race) bool {
	var starts []ssa.Instruction
	if race.Second.Starter {
		starts = slices.Clone(race.First.Origin.Instrs)
	}
	// A pool's worker is started before the loop, which hands it a literal.
	for _, instr := range race.First.Stack.Instrs {
		if literal := instr.Parent(); literal.Parent() != nil && race.Second.Start == nil {
			starts = append(starts, *literal.Referrers()...)
		}
	}
	for _, write := range race.Second.Stack.Instrs {
		for _, start := range starts {
			if race.Second.Writes && write.Parent() == start.Parent() && inOneLoop(write, start) {
				return true
			}
		}
	}
	return false
}

func inOneLoop(a, b ssa.Instruction) bool {
	cycles := ssaindex.Cycles(a.Parent())
	return cycles[a.Block().Index] != nil && cycles[a.Block().Index] == cycles[b.Block().Index]
}

// nameOf spells what an access uses, or for one in another package, the receiver of the call.
func nameOf(a simulate.Access) string {
	switch instr := a.Stack.Last().(type) {
	case *ssa.Store:
		return ssaindex.Spell(instr.Addr)
	case *ssa.UnOp:
		return ssaindex.Spell(instr.X)
	case *ssa.MapUpdate:
		return ssaindex.Spell(instr.Map)
	case *ssa.Lookup:
		return ssaindex.Spell(instr.X)
	case *ssa.Next:
		return ssaindex.Spell(instr.Iter.(*ssa.Range).X)
	case ssa.CallInstruction:
		if operands := ssaindex.Operands(instr.Common()); a.Operand < len(operands) && (a.Stack.Foreign == "" || len(operands) == 1 || !slices.ContainsFunc(operands[1:], isReference)) {
			return ssaindex.Spell(operands[a.Operand])
		}
	}
	return ""
}

func isReference(v ssa.Value) bool { return place.IsReference(v.Type()) }

func (c checker) hazard(race simulate.Race) site.Site {
	mine, theirs := race.First, race.Second
	name := cmp.Or(nameOf(mine), nameOf(theirs), "shared memory")
	shown := ownFrame(mine)
	s := site.Site{
		Verdict: site.Hazard, At: c.source.Span(mine.Stack.Instrs[shown]), Stmt: c.Span(c.source.Node(mine.Start)), Subject: name,
		Race: &site.Race{Name: name, Other: c.source.Span(theirs.Stack.Last())},
	}
	s.Race.Access = c.source.Span(mine.Stack.Last())
	// That is the root, or a method that a caller uses on what the root returned.
	other := witness.FuncName(theirs.Stack.Instrs[0].Parent())
	switch {
	case theirs.Start == mine.Start:
		other, s.Race.OtherStart = "another goroutine of the same start", s.Stmt
	case theirs.Start != nil:
		other, s.Race.OtherStart = "another goroutine", c.Span(c.source.Node(theirs.Start))
	}
	s.Message = fmt.Sprintf("goroutine %ss %s%s while %s can %s it, %s", verb(mine), name, c.within(mine, shown), other, verb(theirs), missing(mine, theirs))

	reason := func(instr ssa.Instruction, text string) {
		s.Reasons = append(s.Reasons, site.Reason{At: c.source.Span(instr), Text: text})
	}
	reason(mine.Start, "the goroutine starts here")
	for _, instr := range mine.Stack.Instrs[shown+1:] {
		if instr == mine.Stack.Last() {
			reason(instr, "the goroutine "+verb(mine)+"s it here")
		} else {
			reason(instr, "it gets there through this call")
		}
	}
	if theirs.Start != nil && theirs.Start != mine.Start {
		reason(theirs.Start, "the other goroutine starts here")
	}
	reason(theirs.Stack.Last(), fmt.Sprintf("%s %ss it here%s", other, verb(theirs), c.within(theirs, len(theirs.Stack.Instrs)-1)))

	switch {
	case mine.Reading && mine.Writes || theirs.Reading && theirs.Writes:
		s.Remedy = "write under Lock, not RLock"
	case mine.Locked || theirs.Locked:
		s.Remedy = "hold the same mutex at both accesses"
	case theirs.Start == nil:
		s.Remedy = "give the goroutine a variable of its own and send the result, or wait for it before the other access on every path"
	default:
		s.Remedy = "give each goroutine its own, or hold one mutex at both accesses"
	}
	if assignment, ok := c.source.Node(mine.Stack.Last()).(*ast.Ident); ok {
		s.Fix = c.declare(assignment)
	}
	return s
}

func verb(a simulate.Access) string {
	switch {
	case a.Library:
		return "change"
	case a.Writes:
		return "write"
	}
	return "read"
}

// ownFrame returns the index of the instruction in the goroutine's own function.
// That is the literal which the starter wrote, even if a helper calls it.
func ownFrame(a simulate.Access) (index int) {
	for i, instr := range a.Stack.Instrs {
		if starter, fn := a.Start.Parent().Syntax(), instr.Parent(); fn.Parent() != nil && premise.Holds(starter, fn.Pos()) {
			if premise.Holds(a.Stack.Instrs[index].Parent().Syntax(), fn.Pos()) || !premise.Holds(starter, a.Stack.Instrs[index].Parent().Pos()) {
				index = i
			}
		}
	}
	return index
}

// within names the callee that makes the access, if that is not the frame which is shown.
func (c checker) within(a simulate.Access, shown int) string {
	switch {
	case a.Stack.Foreign != "":
		return " in " + witness.ShortName(a.Stack.Foreign)
	case shown < len(a.Stack.Instrs)-1:
		return " in " + cmp.Or(witness.Callee(c.source.Node(a.Stack.Instrs[len(a.Stack.Instrs)-2])), "a callee")
	}
	return ""
}

func missing(a, b simulate.Access) string {
	switch {
	case a.Reading && b.Reading:
		return "and a read lock does not keep them apart"
	case a.Locked && b.Locked:
		return "and the two hold different mutexes"
	case a.Locked || b.Locked:
		return "and only one of them holds a mutex"
	}
	return "and nothing orders the two"
}
