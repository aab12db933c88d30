package reach

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/lab"
)

const (
	maxStates        = 32 // for the function around the site
	maxCallerStates  = 9
	maxGuardStates   = 18
	maxGuardSettings = 3       // for one variable
	repeats          = 100_000 // enough calls to fill a ring or use up a semaphore
)

// A generator writes calls of the functions around one site.
type generator struct {
	source        *lab.Source
	opts          Options
	bodies        map[types.Object]ast.Node
	imports       map[string]string // the name of each path, the same in every entry
	stores        stores
	stubTypes     map[string]*stubType // by the type of the interface
	siteLine      int                  // of the site
	goal          inspector.Cursor
	closure       bool         // the site is in a function literal
	depth, places int          // how deep values go, and how many parts the entry at hand has
	concrete      []types.Type // see declaredTypes
	stubCount     int

	around *survey // all that the functions on the way mention
	polled *survey // what the held loop's exit depends on
	inLoop *survey // all that the held loop mentions
	guards *survey // what the branches before the goal depend on
}

// A callee is something that the harness can name and call.
type callee struct {
	name     string
	object   types.Object // a function, or a variable that holds one
	path     string       // from the variable to the field that holds the function
	variable *types.Signature
	used     *survey
	goals    []inspector.Cursor // other statements that a call must get to, ahead of the generator's
}

// A state is one variation on the plainest usable arguments.
type state struct {
	lab.Variation
	settings   map[*types.Var]setting
	repeat     bool // call again and again, so that the function takes its own lock or fills its own buffer
	bare       bool // do without the package's constructors
	stubbed    bool // give every interface a stub, and none of the package's types
	full       bool // leave no number or string empty that the API lets in
	empty      bool // inputs are at their end, and peers hang up
	configured bool // durations are long, and no address is empty that the API lets in
	ending     bool // contexts and signals to stop soon say so
	started    bool // what has a Start method has been started
	closed     bool // the object is closed while its loop runs
	used       bool // objects have a history
	young      bool // objects hold nothing yet, and the times that they are given have come
	guess      bool // it is not worth a run if it is made up
	fallback   bool
}

func generate(source *lab.Source, at inspector.Cursor, callers []caller, opts Options) []lab.Entry {
	if len(callers) == 0 {
		return nil
	}
	g := &generator{source: source, opts: opts, goal: at, bodies: funcBodies(source), imports: map[string]string{}, stores: storesOf(source), depth: maxDepth}
	g.stubTypes, g.siteLine = map[string]*stubType{}, source.Fset.Position(at.Node().Pos()).Line
	for range at.Enclosing((*ast.FuncLit)(nil)) {
		g.closure = true
	}
	var way []ast.Node
	for _, c := range callers {
		if c.typed && c.distance <= maxCallerLevels && len(way) <= maxCallers {
			way = append(way, c.syntax)
		}
	}
	g.around = g.survey(way...)
	g.surveyLoop(callers[0].syntax)
	g.surveyGuards(callers[0].syntax)

	var entries []lab.Entry
	tried := 0
	for _, c := range callers {
		if !c.typed || c.distance > maxCallerLevels || tried > maxCallers {
			continue
		}
		target, ok := g.calleeOf(c.decl, at)
		if !ok {
			continue
		}
		// A first call with only what the way to the goal needs makes a test that is short enough to read.
		if c.distance == 0 && opts.Goal.Valid() {
			target.used = g.survey(wayTo(at)...)
			entries = append(entries, g.entries(target, 1)...)
		}
		run := []ast.Node{c.syntax, callers[0].syntax}
		for _, stop := range opts.Stops {
			run = append(run, lab.FunctionAround(stop).Node())
		}
		target.used = g.survey(run...)
		target.goals = g.goalsFrom(c, callers)
		limit := maxStates
		if tried++; tried > 1 {
			limit = maxCallerStates
		}
		for _, entry := range g.entries(target, limit) {
			if len(entries) == 0 || entry.Body != entries[0].Body {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// goalsFrom returns the statements that a caller must get to, such as its mention of a nearer caller.
func (g *generator) goalsFrom(c caller, callers []caller) []inspector.Cursor {
	goals := slices.Clone(g.opts.Stops)
	declaration, _ := g.source.Root.FindNode(c.syntax)
	for name := range declaration.Preorder((*ast.Ident)(nil)) {
		used := g.source.Pkg.TypesInfo.Uses[name.Node().(*ast.Ident)]
		if used != nil && slices.ContainsFunc(callers, func(nearer caller) bool {
			fn, ok := nearer.syntax.(*ast.FuncDecl)
			return ok && nearer.typed && nearer.distance < c.distance && fn.Name.Pos() == used.Pos()
		}) {
			return append(goals, name)
		}
	}
	return goals
}

func (g *generator) surveyLoop(declaration ast.Node) {
	g.polled, g.inLoop = g.survey(), g.survey()
	if g.opts.Hold == nil {
		return
	}
	var polled []ast.Node
	for _, span := range g.opts.Hold.Polled {
		if cursor, ok := g.source.Node(span); ok {
			polled = append(polled, cursor.Node())
		}
	}
	g.polled, g.inLoop = g.survey(polled...), g.survey(g.opts.Hold.Loop)
	g.polled.followLocals(declaration)
	g.inLoop.followLocals(declaration)
}

// surveyGuards takes the nearest branch first.
func (g *generator) surveyGuards(declaration ast.Node) {
	var conditions []ast.Node
	for n := range ast.Preorder(declaration) {
		if !g.opts.Goal.Valid() || n.Pos() >= g.opts.Goal.Node().End() {
			break
		}
		switch n := n.(type) {
		case *ast.IfStmt:
			conditions = append(conditions, n.Cond)
			if n.Init != nil {
				conditions = append(conditions, n.Init)
			}
		case *ast.SwitchStmt:
			if n.Tag != nil {
				conditions = append(conditions, n.Tag)
			}
		case *ast.CaseClause:
			for _, value := range n.List {
				conditions = append(conditions, value)
			}
		}
	}
	slices.Reverse(conditions)
	g.guards = g.survey(conditions...)
	g.guards.followLocals(declaration)
}

// calleeOf returns the function that d declares, or the literal around the site that d's variable holds.
func (g *generator) calleeOf(d *decl, at inspector.Cursor) (callee, bool) {
	info := g.source.Pkg.TypesInfo
	if fn, ok := d.syntax.(*ast.FuncDecl); ok {
		callable := fn.Name.Name != "_" && (d.role == ordinary || d.role == niladic)
		return callee{name: d.name, object: info.Defs[fn.Name]}, callable
	}
	var literal inspector.Cursor
	for literal = range at.Enclosing((*ast.FuncLit)(nil)) {
	}
	if !g.closure {
		return callee{}, false
	}
	path := ""
	for parent := range literal.Parent().Enclosing() {
		switch n := parent.Node().(type) {
		case *ast.CompositeLit, *ast.UnaryExpr:
		case *ast.KeyValueExpr:
			key := g.source.Text(n.Key)
			if _, inStruct := deref(info.TypeOf(parent.Parent().Node().(ast.Expr))).Underlying().(*types.Struct); inStruct {
				path = "." + key + path
			} else {
				path = "[" + key + "]" + path
			}
		case *ast.ValueSpec:
			signature := info.TypeOf(literal.Node().(ast.Expr)).(*types.Signature)
			return callee{name: d.name + path, object: info.Defs[n.Names[0]], path: path, variable: signature}, n == d.syntax && len(n.Names) == 1
		default:
			return callee{}, false
		}
	}
	return callee{}, false
}

// entries returns the distinct calls of a function, up to a limit.
func (g *generator) entries(target callee, limit int) []lab.Entry {
	var entries []lab.Entry
	for _, st := range g.states(target) {
		entry, ok := g.write(target, st)
		entry.Vary = func(variation lab.Variation) (lab.Entry, bool) {
			varied := st
			varied.Variation = variation
			varied.Slow, varied.Failing = varied.Slow || st.Slow, cmp.Or(st.Failing, varied.Failing)
			return g.write(target, varied)
		}
		if ok && (!st.guess || entry.MadeUp == "") && len(entries) < limit && !slices.ContainsFunc(entries, func(e lab.Entry) bool { return e.Body == entry.Body }) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// write keeps an entry small where objects lead to ever more objects, as a large server's do.
func (g *generator) write(target callee, st state) (lab.Entry, bool) {
	for {
		g.places = 0
		if entry, ok := g.newWriter(target, st).entry(); g.places <= maxPlaces || g.depth == 1 {
			return entry, ok
		}
		g.depth--
		g.stubTypes = map[string]*stubType{} // one may have been cut short
	}
}

// states returns the variations worth trying, likeliest first. Only what the
// loop polls is varied freely: other state in the loop, such as a limit on its
// spins, could make a loop hang that never does in the program.
func (g *generator) states(target callee) []state {
	if g.opts.Hold == nil {
		aimed := g.aimAt(slices.Concat(target.goals, []inspector.Cursor{g.goal})...)
		states := []state{{settings: aimed}, {}, {used: true}, {settings: aimed, young: true}, {settings: aimed, started: true}, {settings: aimed, ending: true, Variation: lab.Variation{Slow: true}}, {settings: aimed, stubbed: true}, {settings: aimed, full: true}, {settings: aimed, empty: true}, {settings: aimed, configured: true}}
		states = append(states, state{settings: aimed, Variation: lab.Variation{Slow: true}}, state{settings: aimed, Variation: lab.Variation{Failing: everyCall}})
		for round := range maxGuardSettings {
			for _, v := range g.guards.vars {
				if options := g.settings(v); round < len(options) && options[round].kind != lock && len(states) < maxGuardStates {
					settings := maps.Clone(aimed)
					settings[v] = options[round]
					states = append(states, state{settings: settings, guess: true})
				}
			}
		}
		return append(states, state{settings: aimed, bare: true, fallback: true})
	}
	holding := []state{{}, {repeat: true}}
	if g.opts.Hold.Fails {
		holding = append(holding, state{ending: true}, state{closed: true}, state{started: true, closed: true}, state{empty: true})
	}
	if g.opts.Hold.Closed && g.opts.Hold.Burns {
		holding = append(holding, state{closed: true, young: true})
	}
	if g.opts.Hold.Burns {
		holding = append(holding, state{used: true})
	}
	together := map[*types.Var]setting{}
	for round := range maxSettings {
		for _, v := range g.polled.vars {
			if options := g.settings(v); round < len(options) {
				holding = append(holding, state{settings: map[*types.Var]setting{v: options[round]}})
				if round == 0 && options[0].kind == assign {
					together[v] = options[0]
				}
			}
		}
		if round == 0 {
			holding = append(holding, state{settings: together})
		}
	}
	states := slices.Clone(holding)
	// With its channel closed, the loop may get to a call that blocks until the callee has been started.
	for _, st := range holding[:min(len(holding), maxCallerStates)] {
		if st.started = true; g.opts.Hold.Closed && g.opts.Hold.Burns && len(st.settings) > 0 {
			states = append(states, st)
		}
	}
	aimed := g.aimAt(slices.Concat(target.goals, []inspector.Cursor{g.goal})...)
	maps.DeleteFunc(aimed, func(v *types.Var, _ setting) bool { return g.inLoop.has(v) })
	for _, st := range holding[:min(len(holding), maxCallerStates)] {
		if len(aimed) > 0 && !st.repeat {
			settings := maps.Clone(aimed)
			maps.Copy(settings, st.settings)
			states = append(states, state{settings: settings, fallback: true})
		}
	}
	states = append(states, state{started: true, fallback: true}, state{used: true, fallback: true})
	for _, st := range holding[:min(len(holding), maxCallerStates)] {
		if st.young, st.fallback = true, true; g.opts.Hold.Burns && !st.repeat && !st.used {
			bare := st
			bare.bare = true
			states = append(states, st, bare)
		}
	}
	for _, st := range holding[:min(len(holding), maxCallerStates)] {
		st.bare, st.fallback = true, true
		states = append(states, st)
	}
	// What the loop does not mention may guard the way to it.
	for _, v := range target.used.vars {
		if options := g.settings(v); len(options) > 0 && options[0].kind == assign && !g.inLoop.has(v) {
			states = append(states, state{settings: map[*types.Var]setting{v: options[0]}, fallback: true})
		}
	}
	return states
}
