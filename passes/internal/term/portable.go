package term

// A Ref is the position of a term in a [Portable], from 1. Zero is no term.
type Ref int32

// A Portable is a set of terms outside any table, operands first.
type Portable []Node

// A Node is one term of a [Portable].
type Node struct {
	Op     Op
	Kind   Kind
	Atomic bool
	Name   string
	Int    int64
	X, Y   Ref
}

// An Exporter builds a [Portable]. Its zero value is ready for use.
type Exporter struct {
	Nodes Portable
	refs  map[*Term]Ref
}

func (e *Exporter) Export(t *Term) Ref {
	if t == nil {
		return 0
	}
	if ref, ok := e.refs[t]; ok {
		return ref
	}
	node := Node{Op: t.Op, Kind: t.Kind, Atomic: t.atomic, Name: t.Name, Int: t.Int, X: e.Export(t.X), Y: e.Export(t.Y)}
	if t.Op == Symbol || t.Op == Fresh {
		node.Op = Fresh
	}
	if e.refs == nil {
		e.refs = make(map[*Term]Ref)
	}
	e.Nodes = append(e.Nodes, node)
	e.refs[t] = Ref(len(e.Nodes))
	return e.refs[t]
}

// Import restates portable terms at a call with the given arguments and
// memory. The result is indexed by [Ref].
func (tb *Table) Import(nodes Portable, args []*Term, memory Memory) []*Term {
	terms := make([]*Term, 1, 1+len(nodes))
	for _, node := range nodes {
		var t *Term
		switch {
		case node.Op == Param && int(node.Int) < len(args):
			t = args[node.Int]
		case node.Op == Param || node.Op == Fresh:
			t = tb.Fresh(node.Kind)
		default:
			t = tb.rebuild(shape{node.Op, node.Kind, node.Name, node.Int, terms[node.X], terms[node.Y]}, memory)
		}
		if node.Atomic {
			tb.MarkAtomic(t)
		}
		terms = append(terms, t)
	}
	return terms
}
