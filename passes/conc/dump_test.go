package conc

import (
	"fmt"
	"strings"
)

var (
	opNames   = strings.Fields("nop work opaque enter loop start add signal join call guard idle fault failing exit return end")
	viaNames  = strings.Fields("- group message close slot cond store eof server subtest once")
	flagNames = strings.Fields("onError selected polling ranged carrying presumed logging printed permanent ofDependency deferred stoppable serialized messaging confined arbitrary")
)

// Dump returns the summary of the function with a name, one event a line.
func (r *Result) Dump(name string) string {
	p := r.program()
	for _, fn := range p.code.Funcs {
		if fn.Name() == name {
			return p.dump(p.summaryOf(fn))
		}
	}
	return "no such function"
}

func (p *program) dump(s *summary) string {
	var b strings.Builder
	for i, e := range s.Events {
		fmt.Fprintf(&b, "%d %s", i, opNames[e.Op])
		if e.Via != viaNone {
			fmt.Fprintf(&b, " %s", viaNames[e.Via])
		}
		if e.Obj != 0 && e.Op != OpStart {
			fmt.Fprintf(&b, " %s", p.path(s, e.Obj))
		}
		if e.Name != 0 && (e.Op == OpWork || e.Op == OpCall) {
			fmt.Fprintf(&b, " %s", p.text(e.Name))
		}
		for bit, name := range flagNames {
			if e.Is(1 << bit) {
				fmt.Fprintf(&b, " (%s)", name)
			}
		}
		if e.Op == OpStart {
			fmt.Fprintf(&b, " body %d", e.Body)
		}
		if e.Next != 0 {
			fmt.Fprintf(&b, " -> %s", strings.Trim(fmt.Sprint(s.next(Node(i))), "[]"))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// path names an object by the shortest way to it from a parameter or a result.
func (p *program) path(s *summary, o Object) string {
	names := map[Object]string{}
	var work []Object
	visit := func(o Object, name string) {
		if o != 0 && names[o] == "" {
			names[o], work = name, append(work, o)
		}
	}
	for i, param := range s.Params {
		visit(param, fmt.Sprint("p", i))
	}
	for i, result := range s.Results {
		visit(result, fmt.Sprint("r", i))
	}
	for ; len(work) > 0; work = work[1:] {
		for l, to := range s.chain(s.cells[work[0]].Parts) {
			visit(Object(to), names[work[0]]+"."+p.text(l))
		}
	}
	if names[o] == "" {
		return "local"
	}
	return names[o]
}
