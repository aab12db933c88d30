package stucklock

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/witness"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/locks"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "stucklock",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(locks.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

type checker struct {
	*report.Reporter
	source witness.Source
}

func run(pass *analysis.Pass) (any, error) {
	c := checker{report.New(pass), witness.New(pass)}
	reported := map[site.Span]bool{}
	var rest []site.Site
	for _, a := range locks.Of(pass) {
		if a.Jam != nil && (!a.Jam.Reading || !a.Jam.AgainReading || a.Written) {
			// A bug in a callee can turn up in the runs of its callers too.
			if s := c.hazard(a); !reported[s.Lock.Acquire] && !reported[s.At] {
				reported[s.Lock.Acquire], reported[s.At] = true, true
				c.Add(s)
			}
			continue
		}
		at := c.source.Span(a.Instr)
		s := site.Site{Verdict: site.Safe, At: at, Stmt: at, Message: "the mutex is released on every path, and not taken again before"}
		s.Lock = &site.Lock{Acquire: at, Mutex: mutexOf(a.Instr), Reading: isRead(a.Instr)}
		if a.Stuck.Holds || a.Stuck.IsUnknown() {
			s.Verdict, s.Message = site.Unknown, cmp.Or(a.Stuck.Reason, "it is read-locked twice, but nothing in the package locks it for writing")
		}
		rest = append(rest, s)
	}
	for _, s := range rest {
		if !reported[s.At] {
			c.Add(s)
		}
	}
	return c.Finish(), nil
}

// mutexOf spells the mutex of a call of Lock itself.
func mutexOf(instr ssa.Instruction) string {
	call := instr.(ssa.CallInstruction).Common()
	if knowledge.Of(ssaindex.Callee(call)).Lock == 0 {
		return ""
	}
	if name := ssaindex.Spell(ssaindex.Operands(call)[0]); !strings.Contains(name, "…") {
		return name
	}
	return ""
}

func isRead(instr ssa.Instruction) bool {
	return knowledge.Of(ssaindex.Callee(instr.(ssa.CallInstruction).Common())).Lock&knowledge.ForReading != 0
}

func (c checker) hazard(a locks.Acquisition) site.Site {
	jam := a.Jam
	acquire, chain := jam.First.Instrs[jam.Common], jam.Second.Instrs[jam.Common:]
	// defer func() { s.rollback() }()
	for len(chain) > 1 && chain[1].Parent().Parent() == chain[0].Parent() {
		chain = chain[1:]
	}
	name := "the mutex"
	if jam.First.Foreign == "" {
		name = cmp.Or(witness.Receiver(c.source.Node(jam.First.Last())), name)
		// An embedded mutex goes by the name of its type.
		if spelt := mutexOf(jam.First.Last()); strings.HasPrefix(spelt, name+".") {
			name += spelt[strings.LastIndexByte(spelt, '.'):]
		}
	}
	s := site.Site{Verdict: site.Hazard, At: c.source.Span(chain[0]), Stmt: c.source.Span(acquire), Subject: name}
	s.Lock = &site.Lock{Acquire: s.Stmt, Mutex: mutexOf(acquire), Reading: jam.Reading}
	reason := func(instr ssa.Instruction, text string) {
		s.Reasons = append(s.Reasons, site.Reason{At: c.source.Span(instr), Text: text})
	}
	reason(acquire, name+" is "+locked(jam.Reading)+" here")
	for _, call := range chain[min(1, len(chain)-1) : len(chain)-1] {
		reason(call, "through this call")
	}
	holder, last := witness.FuncName(acquire.Parent()), chain[len(chain)-1]
	_, returns := last.(*ssa.Return)
	switch {
	case returns || jam.Again && chain[0] == acquire && last == acquire && !jam.Deferred && jam.First.Foreign == "" || c.repeatsWrapper(jam, acquire, chain):
		how := "returns"
		if jump := c.jumpFrom(acquire, last); jump != nil {
			how, s.At = "leaves by "+jump.Tok.String(), c.Span(jump)
		} else if !returns {
			how = "goes round its loop"
		}
		s.Lock.Fault = site.LeftHeld
		s.Message = fmt.Sprintf("%s %s with %s still %s, though its other paths release it, so the next Lock blocks for ever", holder, how, name, locked(jam.Reading))
		s.Remedy = "release it on this path too, or defer the release"
		if returns && !a.Released {
			s.Message = fmt.Sprintf("%s %s with %s still %s, and nothing releases it, so the next Lock blocks for ever", holder, how, name, locked(jam.Reading))
			s.Remedy = "defer the release"
		}
		if !returns {
			s.Lock.Parked = c.source.Span(last)
		}
	case jam.Again:
		s.Lock.Fault, s.Lock.Parked = site.Relocked, c.source.Span(last)
		s.Message, s.Remedy = c.relocked(jam, name, holder, acquire, chain), "release it first, or call a variant that expects it held"
		if jam.Reading && jam.AgainReading {
			s.Lock.Fault = site.ReadTwice
		}
		if chain[0] == acquire && last == acquire {
			s.Remedy = "release it in each iteration, or take it once before the loop"
		} else if len(chain) > 1 {
			reason(last, "it is "+locked(jam.AgainReading)+" again here")
		}
	default:
		s.Lock.Fault, s.Lock.Parked = site.HeldOver, c.source.Span(jam.Parked.Last())
		s.Message = fmt.Sprintf("%s holds %s while it waits for a goroutine that locks it, so both can block for ever", holder, name)
		if jam.Cancels {
			s.Message = strings.TrimSuffix(s.Message, "for ever") + "until the context ends"
		}
		s.Remedy = "release it before the wait"
		if len(chain) > 1 {
			reason(last, "it waits here")
		}
		if len(jam.Parked.Instrs) > 1 {
			reason(jam.Parked.Instrs[0], "the goroutine makes this call")
		}
		reason(jam.Parked.Last(), "the goroutine needs the mutex here, before it can end the wait")
	}
	s.Lock.Step = s.At
	return s
}

// repeatsWrapper matches a loop that calls a locking wrapper again without its release.
func (c checker) repeatsWrapper(jam *simulate.Jam, acquire ssa.Instruction, chain []ssa.Instruction) bool {
	return jam.Again && !jam.Deferred && jam.First.Foreign == "" && slices.Equal(jam.First.Instrs, jam.Second.Instrs) && chain[0] == acquire
}

func (c checker) relocked(jam *simulate.Jam, name, holder string, acquire ssa.Instruction, chain []ssa.Instruction) string {
	harm := "blocks for ever"
	if jam.Reading && jam.AgainReading {
		harm = "blocks for ever if a writer comes in between"
	}
	step := c.source.Node(chain[0])
	switch {
	case chain[0] == acquire && jam.First.Foreign == "":
		return fmt.Sprintf("the next iteration takes %s again before the deferred release has run, and %s", name, harm)
	case len(chain) == 1 && jam.Second.Foreign == "":
		return fmt.Sprintf("%s takes %s while it already holds it, and %s", holder, name, harm)
	case jam.First.Foreign != "":
		holder = witness.ShortName(jam.First.Foreign)
	}
	return fmt.Sprintf("%s takes %s, which %s already holds, and %s", cmp.Or(witness.Callee(step), "this call"), name, holder, harm)
}

func locked(reading bool) string {
	if reading {
		return "read-locked"
	}
	return "locked"
}

// jumpFrom returns the first break or continue after an acquisition in a loop
// that has no call on the same receiver, such as its release, ahead of it in its block.
func (c checker) jumpFrom(acquire, end ssa.Instruction) *ast.BranchStmt {
	cur, ok := c.source.Start(acquire)
	if !ok {
		return nil
	}
	loop, ok := ssaindex.EnclosingLoop(cur)
	if !ok || end.Pos() > acquire.Pos() && premise.Holds(loop.Node(), end.Pos()) {
		return nil
	}
	receiver := witness.Receiver(cur.Node())
	for jump := range loop.Preorder((*ast.BranchStmt)(nil)) {
		stmt := jump.Node().(*ast.BranchStmt)
		released := premise.Has(jump.Parent().Node(), func(call *ast.CallExpr) bool {
			return acquire.Pos() < call.Pos() && call.Pos() < stmt.Pos() && witness.Receiver(call) == receiver
		})
		if inner, _ := ssaindex.EnclosingLoop(jump); stmt.Pos() > acquire.Pos() && !released && (inner == loop || stmt.Label != nil) &&
			(stmt.Tok == token.CONTINUE || end.Pos() > acquire.Pos() || !end.Pos().IsValid()) {
			return stmt
		}
	}
	return nil
}
