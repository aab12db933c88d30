// Package closes answers whether a channel, a stream or a context can be closed
// while a loop still waits on it.
//
// It rests on package flow, and so tells objects apart only by where they are made
// and kept. Where it cannot place a close before the loop's other ways out, it says unknown.
package closes

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer exports which of its channels a package closes, and computes the rest when [Of] is called.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpcloses",
	Doc:        "find what closes a channel, a stream or a context",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer, flow.Analyzer},
	FactTypes:  []analysis.Fact{new(handle)},
	ResultType: reflect.TypeFor[flow.Views[*Index]](),
	Run:        run,
}

// Of returns the index for the code at pos, to a pass that requires [Analyzer]. Like [flow.Of], it is
// not for the facts of a foreign package.
func Of(pass *analysis.Pass, pos token.Pos) *Index {
	return pass.ResultOf[Analyzer].(flow.Views[*Index]).At(pos)
}

// An Index answers for the values of [ssaindex.Index.Program]. It is safe for concurrent use.
type Index struct {
	Flow *flow.Index

	pass     *analysis.Pass
	syntax   ssaindex.Syntax
	channels []ssa.CallInstruction            // the calls of close
	streams  []ssa.CallInstruction            // the calls of a Close method
	methods  map[string][]ssa.CallInstruction // the calls of other packages' methods, by name
	sources  sync.Map                         // from ssa.Value to *source
}

func run(pass *analysis.Pass) (any, error) {
	values := pass.ResultOf[flow.Analyzer].(flow.Views[*flow.Index])
	index := flow.NewViews(pass, func(tests bool) *Index {
		if tests {
			return newIndex(pass, values.With())
		}
		return newIndex(pass, values.Without())
	})
	if handles := exportedHandles(pass); len(handles) > 0 && !bodies.Foreign(pass) {
		contain.Of(pass).Run(handles[0].Pos(), func() { index.Without().export(handles) })
	}
	return index, nil
}

func newIndex(pass *analysis.Pass, values *flow.Index) *Index {
	x := &Index{Flow: values, pass: pass, syntax: ssaindex.SyntaxOf(pass), methods: map[string][]ssa.CallInstruction{}}
	for _, fn := range x.Flow.Functions() {
		for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
			if !x.Flow.Live(call.Block()) {
				continue
			}
			if ssaindex.Builtin(call.Common()) == "close" {
				x.channels = append(x.channels, call)
			} else if callee := ssaindex.Callee(call.Common()); callee != nil && callee.Signature().Recv() != nil {
				if knowledge.ConductOfMethod(callee) == knowledge.ClosesStream {
					x.streams = append(x.streams, call)
				}
				if callee.Pkg() != pass.Pkg {
					x.methods[callee.Name()] = append(x.methods[callee.Name()], call)
				}
			}
		}
	}
	return x
}

// A Close is one way in which something gets closed.
type Close struct {
	At ssa.CallInstruction // nil if it happens outside the package
	// Unasked is set for one outside the package that comes by itself, as a
	// timeout or the end of a producer's input does, and not as part of a shutdown.
	Unasked bool
}

// Of returns the closes of a channel, a context or a stream.
func (x *Index) Of(v ssa.Value) []Close {
	switch {
	case isChannel(v.Type()):
		return x.ofChannel(v)
	case isContext(v):
		return x.ofContext(v, map[ssa.Value]bool{})
	}
	return x.ofStream(v)
}

func (x *Index) ofChannel(v ssa.Value) (found []Close) {
	s := x.sourceOf(v)
	for _, call := range x.channels {
		if s.meets(x.sourceOf(call.Common().Args[0])) && !x.replaces(call, s) && !x.apart(v, call.Common().Args[0]) {
			found = append(found, Close{At: call})
		}
	}
	for _, origin := range s.values {
		if call := callOf(origin); call != nil && conductOf(call) == knowledge.GetsDone {
			if len(x.ofContext(ssaindex.Operands(call.Common())[0], map[ssa.Value]bool{})) > 0 {
				found = append(found, Close{Unasked: true})
			}
		} else if call != nil {
			found = append(found, x.ofHandle(ssaindex.Callee(call.Common()), ssaindex.Operands(call.Common()))...)
		}
	}
	for _, h := range s.holders {
		for _, load := range x.Flow.Loads(h) {
			if h.Field != nil && h.Field.Pkg() != x.pass.Pkg && (load == v || len(s.holders) > 1 || len(s.params) > 0) {
				found = append(found, x.ofHandle(h.Field, []ssa.Value{ownerOf(load)})...)
			}
		}
	}
	return found
}

// replaces reports whether the closer puts another channel, or nil, where this one was:
//
//	close(s.changed)
//	s.changed = make(chan struct{})
func (x *Index) replaces(closing ssa.CallInstruction, channel *source) bool {
	return slices.ContainsFunc(channel.holders, func(h flow.Holder) bool {
		stores, _ := x.Flow.Stores(h)
		return slices.ContainsFunc(stores, func(store *ssa.Store) bool {
			if store.Parent() != closing.Parent() {
				return false
			}
			// The old one may be swapped out first, and then closed.
			old, isLoad := closing.Common().Args[0].(*ssa.UnOp)
			return ssaindex.Reaches(closing, store) || isLoad && ssaindex.Precedes(old, store)
		})
	})
}

func (x *Index) ofContext(v ssa.Value, seen map[ssa.Value]bool) (found []Close) {
	if seen[v] {
		return nil
	}
	seen[v] = true
	origins := x.Flow.Origins(v)
	if origins.Open {
		found = append(found, Close{})
	}
	for _, origin := range origins.Values {
		call := callOf(origin)
		if call == nil {
			continue
		}
		switch knowledge.Of(ssaindex.Callee(call.Common())).Contract {
		case knowledge.RootContext:
			continue
		case knowledge.ChildContext:
		case knowledge.CancelContext:
			found = append(found, x.cancels(call)...)
		default:
			found = append(found, Close{})
			continue
		}
		found = append(found, x.ofContext(call.Call.Args[0], seen)...)
	}
	return found
}

// cancels returns the calls of the func that context.WithCancel returned.
func (x *Index) cancels(with *ssa.Call) (found []Close) {
	for _, user := range *with.Referrers() {
		if cancel, ok := user.(*ssa.Extract); ok && cancel.Index == 1 {
			uses, escapes := x.Flow.Uses(cancel)
			if escapes {
				found = append(found, Close{})
			}
			for _, use := range uses {
				if call, ok := use.Instr.(ssa.CallInstruction); ok && call.Common().Value == use.Value {
					found = append(found, Close{At: call})
				}
			}
		}
	}
	return found
}

func (x *Index) ofStream(v ssa.Value) (found []Close) {
	s := x.sourceOf(v)
	for _, call := range x.streams {
		if s.meets(x.sourceOf(ssaindex.Operands(call.Common())[0])) {
			found = append(found, Close{At: call})
		}
	}
	// Closing its listener is how an importer stops func Serve(l net.Listener).
	if knowledge.TypeName(v.Type()) == "net.Listener" && slices.ContainsFunc(s.params, func(p *ssa.Parameter) bool {
		fn := ssaindex.Object(p.Parent())
		return fn != nil && x.Flow.Importable(fn)
	}) {
		found = append(found, Close{})
	}
	return found
}

// IsCallersSignal reports whether v is a signal that only importers make.
func (x *Index) IsCallersSignal(v ssa.Value) bool {
	s := x.sourceOf(v)
	return IsSignal(v.Type()) && s.open && len(s.values) == 0
}

// Endless reports whether a stream is seen to be one that has no end: random bytes, or datagrams.
func (x *Index) Endless(v ssa.Value) bool {
	s := x.sourceOf(v)
	isDatagram := func(t types.Type) bool {
		name := knowledge.TypeName(t)
		return name == "net.UDPConn" || name == "net.IPConn"
	}
	return slices.ContainsFunc(s.types, isDatagram) ||
		slices.ContainsFunc(s.holders, func(h flow.Holder) bool {
			obj := h.Object()
			return obj != nil && obj.Pkg().Path() == "crypto/rand"
		}) ||
		slices.ContainsFunc(s.values, func(origin ssa.Value) bool {
			call := callOf(origin)
			return call != nil && slices.ContainsFunc(call.Call.Args, namesDatagrams)
		})
}
