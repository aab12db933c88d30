package preempt

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// A jump is a return, break, continue or goto on its way to its target.
type jump struct {
	kind  token.Token
	label string
	paths paths
}

func (w *walker) leave(kind token.Token, label string) {
	w.addJump(jump{kind, label, w.here})
	w.here = paths{}
}

func (w *walker) addJump(j jump) {
	for i, other := range w.jumps {
		if other.kind == j.kind && other.label == j.label {
			w.jumps[i].paths = other.paths.or(j.paths)
			return
		}
	}
	w.jumps = append(w.jumps, j)
}

// land removes the pending jumps of a kind to a label, and returns their paths.
func (w *walker) land(kind token.Token, label string) (landed paths) {
	w.jumps = slices.DeleteFunc(w.jumps, func(j jump) bool {
		match := j.kind == kind && j.label == label
		if match {
			landed = j.paths
		}
		return match
	})
	return landed
}

// breakable walks a statement that a break can leave. The jumps out of it get
// the prefix that walk returns, which lets a loop start its paths afresh.
func (w *walker) breakable(label string, walk func() (prefix paths)) {
	outer := w.jumps
	w.jumps = nil
	prefix := walk()
	w.here = prefix.then(w.here.or(w.land(token.BREAK, "")).or(w.land(token.BREAK, label)))
	inner := w.jumps
	w.jumps = outer
	for _, j := range inner {
		w.addJump(jump{j.kind, j.label, prefix.then(j.paths)})
	}
}

// loop walks a loop: test returns the paths that leave at its head, and post may be nil.
func (w *walker) loop(s ast.Stmt, label string, entered bool, test func() paths, block *ast.BlockStmt, post ast.Stmt) {
	w.breakable(label, func() paths {
		entry := w.here
		w.here = start
		exit := test()
		w.stmts(block.List)
		w.here = w.here.or(w.land(token.CONTINUE, "")).or(w.land(token.CONTINUE, label))
		w.stmt(post, "")
		round := w.here
		if w.rounds == nil {
			w.rounds = map[ast.Stmt]paths{}
		}
		w.rounds[s] = round
		w.here = exit
		if entered {
			w.here = round.then(exit)
		}
		return entry.then(start.or(round))
	})
}

func (w *walker) forStmt(s *ast.ForStmt, label string) {
	w.count(1)
	w.stmt(s.Init, "")
	if s.Cond == nil {
		w.loop(s, label, false, func() paths { return paths{} }, s.Body, s.Post)
		return
	}
	cond, outcome, known := w.fold(s.Cond)
	if known && !outcome {
		w.expr(cond)
		return
	}
	w.loop(s, label, w.entered(s), func() paths { return w.branch(cond) }, s.Body, s.Post)
}

func (w *walker) rangeStmt(s *ast.RangeStmt, label string) {
	w.count(1)
	t := w.info.TypeOf(s.X)
	if is[*types.Signature](t) {
		w.rangeFunc(s, label)
		return
	}
	if is[*types.Array](pointee(t)) && (s.Value == nil || isBlank(s.Value)) && !w.hasCall(s.X) {
		w.count(1) // only the length is needed
	} else {
		w.compared(s.X)
	}
	rounds, _ := w.integer(s.X)
	var step *operation
	switch u := core(pointee(t)).(type) {
	case *types.Map:
		step = mapRange
	case *types.Chan:
		step = chanReceive
	case *types.Array:
		rounds = u.Len()
		if s.Value != nil && !isBlank(s.Value) && !is[*types.Pointer](t) {
			w.reserve(t)
		}
	case *types.Basic:
		if hasInfo(u, types.IsString) {
			w.noteCall(Yes)
		}
	}
	w.loop(s, label, rounds > 0, func() paths {
		w.emit(s.X, step)
		exit := w.here
		for _, variable := range []ast.Expr{s.Key, s.Value} {
			if variable != nil {
				w.store(variable, nil, s.Tok == token.DEFINE)
			}
		}
		w.relateKey(s.Key, s.X)
		return exit
	}, s.Body, nil)
}

// rangeFunc follows cmd/compile/internal/rangefunc, which moves the body into a
// closure and wraps the call of the iterator in checks of a state variable.
func (w *walker) rangeFunc(s *ast.RangeStmt, label string) {
	const (
		scaffoldCost  = 36
		earlyExitCost = 14
		scaffoldSlack = 8
	)
	w.confined(s.X)
	iterator := w.resolve(w.fn, s.X)
	w.charge(iterator)
	w.count(scaffoldCost)
	w.Slack += scaffoldSlack
	if iterator.summary == nil {
		w.Slack += realCallCost // the result of an inlined call may turn out to be cheap
	}
	w.noteCall(Yes)
	w.Retains = true
	w.cross(presumed, witness{})
	cost, slack, nodes := w.Cost, w.Slack, w.nodes
	w.loop(s, label, false, func() paths { return w.here }, s.Body, nil)
	w.Cost, w.Slack, w.nodes = cost, slack, nodes
	for n := range ast.Preorder(s.Body) {
		if _, ok := n.(*ast.ReturnStmt); ok {
			w.count(earlyExitCost)
			break
		}
	}
}

// branch evaluates a condition. It goes on along the paths where that is true,
// and returns the others.
func (w *walker) branch(cond ast.Expr) (otherwise paths) {
	if value := w.constant(cond); value != nil {
		w.count(1)
		if !constant.BoolVal(value) {
			w.here, otherwise = otherwise, w.here
		}
		return otherwise
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			w.count(1)
			otherwise = w.branch(e.X)
			w.here, otherwise = otherwise, w.here
			return otherwise
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			w.count(1)
			first := w.branch(e.X)
			return first.or(w.branch(e.Y))
		case token.LOR:
			w.count(1)
			second := w.branch(e.X)
			early := w.here
			w.here = second
			otherwise = w.branch(e.Y)
			w.here = early.or(w.here)
			return otherwise
		}
	}
	w.expr(cond)
	return w.here
}

func (w *walker) ifStmt(s *ast.IfStmt) {
	w.stmt(s.Init, "")
	cond, outcome, known := w.fold(s.Cond)
	if known {
		if w.constant(cond) == nil {
			w.count(2) // it is assigned to _
			w.expr(cond)
		}
		if outcome {
			w.stmts(s.Body.List)
		} else {
			w.stmt(s.Else, "")
		}
		return
	}
	w.count(1)
	otherwise := w.branch(cond)
	w.stmts(s.Body.List)
	then := w.here
	w.here = otherwise
	w.stmt(s.Else, "")
	w.here = then.or(w.here)
}

func (w *walker) switchStmt(s *ast.SwitchStmt, label string) {
	w.count(1)
	w.stmt(s.Init, "")
	if chosen, decided := w.chosenClause(s); decided {
		if chosen != nil {
			w.clauses(label, []ast.Stmt{&ast.CaseClause{Body: chosen.Body}}, nil)
		}
		return
	}
	if s.Tag == nil {
		w.clauses(label, s.Body.List, w.branch)
		return
	}
	w.compared(s.Tag)
	tag := w.info.TypeOf(s.Tag)
	w.clauses(label, s.Body.List, func(e ast.Expr) paths {
		w.comparand(e, tag)
		w.comparison(e, token.EQL, s.Tag, e)
		return w.here
	})
}

func (w *walker) typeSwitch(s *ast.TypeSwitchStmt, label string) {
	w.count(2)
	w.stmt(s.Init, "")
	var guard ast.Expr
	switch assign := s.Assign.(type) {
	case *ast.AssignStmt:
		guard = assign.Rhs[0]
		w.count(1 + len(s.Body.List)) // the variable, and its copy in each clause
	case *ast.ExprStmt:
		guard = assign.X
	}
	w.expr(ast.Unparen(guard).(*ast.TypeAssertExpr).X)
	w.clauses(label, s.Body.List, func(e ast.Expr) paths {
		if tv := w.info.Types[e]; tv.IsNil() {
			w.count(1)
		} else {
			w.emit(e, w.typeAssertion(tv.Type, true))
		}
		return w.here
	})
}

// clauses walks the clauses of a switch. match works like [walker.branch].
func (w *walker) clauses(label string, list []ast.Stmt, match func(ast.Expr) paths) {
	w.breakable(label, func() paths {
		entries := make([]paths, len(list))
		fallback := -1
		for i, clause := range list {
			w.count(1)
			cases := clause.(*ast.CaseClause).List
			if cases == nil {
				fallback = i
			}
			for _, e := range cases {
				otherwise := match(e)
				entries[i], w.here = entries[i].or(w.here), otherwise
			}
		}
		var done paths
		if fallback >= 0 {
			entries[fallback] = w.here
		} else {
			done = w.here
		}
		w.here = paths{}
		for i, clause := range list {
			clause := clause.(*ast.CaseClause)
			w.here = w.here.or(entries[i])
			w.stmts(clause.Body)
			if !fallsThrough(clause) {
				done, w.here = done.or(w.here), paths{}
			}
		}
		w.here = done
		return start
	})
}

func (w *walker) selectStmt(s *ast.SelectStmt, label string) {
	w.count(1 + len(s.Body.List))
	if len(s.Body.List) != 1 || s.Body.List[0].(*ast.CommClause).Comm != nil {
		w.emit(s, chanSelect)
	}
	w.breakable(label, func() paths {
		entry, done := w.here, paths{}
		for _, clause := range s.Body.List {
			clause := clause.(*ast.CommClause)
			// Every receive becomes an assignment of two values.
			switch comm := clause.Comm.(type) {
			case *ast.ExprStmt:
				w.count(3)
			case *ast.AssignStmt:
				w.count(2 - len(comm.Lhs))
			}
			w.here = entry
			w.stmt(clause.Comm, "")
			w.stmts(clause.Body)
			done = done.or(w.here)
		}
		w.here = done
		return start
	})
}
