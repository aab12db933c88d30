package reach

import (
	"go/types"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth    = 6    // of pointers and containers under an argument
	maxPlaces   = 1500 // in one entry, which else is written again less deeply
	plainLength = 4    // a power of two, for rings
	plainNumber = 2    // a valid index, and more than one round of a counted loop
)

// A place is a variable, or a part of one, that is being given a usable value.
type place struct {
	expr  string
	t     types.Type
	slot  *types.Var // the variable or field that it is, or is an element or the target of
	depth int

	argument bool // it is passed, so its zero value is as arbitrary as any
	built    bool // the package's own code has initialised it, and what it holds must stay
	flipped  bool // the slot's flip has been applied further out
}

func (p place) part(expr string, t types.Type) place {
	p.expr, p.t = expr, t
	p.depth++
	return p
}

func (w *writer) settingOf(p place) setting {
	if s, ok := w.required[p.slot.Origin()]; ok && s.kind != flip {
		return s
	}
	if s := w.state.settings[p.slot.Origin()]; s.kind != flip || !p.flipped {
		return s
	}
	return setting{}
}

func (w *writer) note(p place, what string) {
	if text := p.slot.Name() + " " + what; !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

// fill writes the statements that make a place usable by the code under test, and apply the state's settings in it.
// A place that needs a type which the harness cannot name is left as it is.
func (w *writer) fill(p place) {
	failed, needs := w.failed, w.needs
	w.failed = false
	if text := w.capture(func() { w.fillByType(p) }); w.failed {
		w.needs = needs
	} else {
		w.body.WriteString(text)
	}
	w.failed = failed
}

func (w *writer) fillByType(p place) {
	if w.places++; w.places > maxPlaces || w.tooDeep(p) || w.fillKnown(p) {
		return
	}
	if named := namedBase(p.t); named != nil && deref(p.t) != p.t {
		w.filling[named.Obj()]++
		defer func() { w.filling[named.Obj()]-- }()
	}
	if content, ok := cellContent(p.t); ok {
		w.fillCell(p, content)
		return
	}
	switch t := p.t.Underlying().(type) {
	case *types.Basic:
		w.fillBasic(p, t)
	case *types.Struct:
		w.fillStruct(p, t)
	case *types.Array:
		w.fillElements(p, t.Elem())
	default:
		if w.nameable(p.t) {
			w.fillReference(p)
		}
	}
}

// tooDeep ends recursive types: a node gets a neighbour, which gets none.
func (w *writer) tooDeep(p place) bool {
	named := namedBase(p.t)
	return p.depth > w.depth || named != nil && deref(p.t) != p.t && w.filling[named.Obj()] >= 2
}

// ifNil guards what body writes, where the place may have a value already.
func (w *writer) ifNil(p place, body func()) {
	if p.built {
		w.block(body, "if %s == nil", p.expr)
	} else {
		body()
	}
}

// ifEmpty is ifNil for a container, which the way to the site may need an element in.
func (w *writer) ifEmpty(p place, body func()) {
	if p.built && w.settingOf(p).kind == nonzero {
		w.block(body, "if len(%s) == 0", p.expr)
	} else {
		w.ifNil(p, body)
	}
}

// staysEmpty spares a new object the generated elements on which its code may panic.
func (w *writer) staysEmpty(p place) bool {
	return w.state.young && !p.argument && w.settingOf(p).kind != nonzero
}

func (w *writer) fillBasic(p place, t *types.Basic) {
	setting := w.settingOf(p)
	// An unset flag is the plain state of what a loop polls through a pointer or a field.
	polledTarget := w.polled.has(p.slot) && (!p.argument || p.t != p.slot.Type())
	usual, isUsual := w.usual(p.slot)
	isUsual = isUsual && types.Identical(p.t, p.slot.Type())
	wanted := w.state.full || w.around.opened[p.slot.Origin()] && w.opts.Hold == nil || w.state.configured && t.Info()&types.IsString != 0 && textFor(p.slot) != anyText
	switch {
	case w.isNeedless(p, setting):
	case (setting.kind == nonzero || setting.kind == plain && wanted && w.isOpen(p.slot)) && !p.argument && t.Info()&(types.IsNumeric|types.IsString) != 0:
		w.fillNonzero(p, t)
	case setting.kind == assign:
		w.line("%s = %s", p.expr, setting.value)
		w.note(p, "= "+setting.value)
		w.vouchSetting(p, setting.value, "= "+setting.value)
	case t.Kind() == types.UnsafePointer && setting.kind == flip:
		w.line("%s = %s.Pointer(new([64]uintptr))", p.expr, w.std("unsafe"))
		w.note(p, "not nil")
	case p.built || polledTarget:
	case isUsual && (p.argument && !p.slot.IsField() || w.inLoop.has(p.slot)):
		w.line("%s = %s", p.expr, usual)
	case isNamed(p.t, "time", "Duration"):
		w.line("%s = %s", p.expr, w.duration(p))
	case t.Info()&types.IsNumeric != 0 && p.argument:
		w.line("%s = %d", p.expr, plainNumber+w.round)
		w.vouchContent(p)
	case t.Info()&types.IsNumeric != 0 && w.inLoop.has(p.slot):
		w.line("%s = 1", p.expr) // it may be the limit on spins, which no program leaves at zero
	case t.Info()&types.IsString != 0 && p.argument:
		w.line("%s = %s", p.expr, w.text(p.slot))
		w.vouchContent(p)
	}
}

// fillNonzero leaves alone a value that a constructor has set.
func (w *writer) fillNonzero(p place, t *types.Basic) {
	zero, value := "0", strconv.Itoa(plainNumber)
	if t.Info()&types.IsString != 0 {
		zero, value = `""`, w.text(p.slot)
	} else if isNamed(p.t, "time", "Duration") {
		value = w.duration(p)
	}
	w.line("if %[1]s == %[2]s {\n%[1]s = %[3]s\n}", p.expr, zero, value)
	w.vouchSetting(p, "", "not zero")
}

// fillCell handles atomics. One that is polled starts out unset, and any other pointer is made valid.
func (w *writer) fillCell(p place, content types.Type) {
	setting := w.settingOf(p)
	_, isPointer := content.Underlying().(*types.Pointer)
	switch {
	case !w.nameable(content) || w.tooDeep(p.part("", content)) || w.isNeedless(p, setting):
	case !isPointer && setting.kind == assign:
		w.line("%s.Store(%s)", p.expr, setting.value)
		w.note(p, "= "+setting.value)
		w.vouchSetting(p, setting.value, "= "+setting.value)
	case isPointer && p.built && setting.kind == plain:
		target := p.part(w.local(p.slot.Name()), content)
		w.block(func() { w.fillTarget(target) }, "if %[1]s := %[2]s.Load(); %[1]s != nil", target.expr, p.expr)
	case isPointer && (setting.kind != plain || !w.polled.has(p.slot)):
		target := p.part(p.slot.Name(), content)
		target.flipped = true
		w.line("%s.Store(%s)", p.expr, w.declare(target))
		if setting.kind == flip {
			w.note(p, "not nil")
			w.vouchSetting(p, "", "not nil")
		}
	}
}

func (w *writer) fillStruct(p place, t *types.Struct) {
	if w.settingOf(p).kind == lock && isLock(p.t) {
		w.line("%s.Lock()", p.expr)
		w.note(p, "locked")
	}
	if !p.built && p.argument {
		p.built = w.construct(p)
	}
	for field := range t.Fields() {
		if _, required := w.required[field.Origin()]; w.visible(field) && (required || w.target.used.has(field)) {
			w.fill(place{expr: p.expr + "." + field.Name(), t: field.Type(), slot: field, depth: p.depth, built: p.built})
		}
	}
}

func (w *writer) fillElements(p place, element types.Type) {
	index := w.local("i")
	w.block(func() { w.fill(p.part(p.expr+"["+index+"]", element)) }, "for %s := range %s", index, p.expr)
}

// fillReference handles the types that can be nil.
func (w *writer) fillReference(p place) {
	flipped := w.settingOf(p).kind == flip
	if _, isChannel := p.t.Underlying().(*types.Chan); flipped && !isChannel {
		w.line("%s = nil", p.expr)
		w.note(p, "= nil")
		w.vouchSetting(p, "nil", "= nil")
		return
	}
	switch t := p.t.Underlying().(type) {
	case *types.Pointer:
		w.fillPointer(p, t)
	case *types.Slice:
		if w.staysEmpty(p) {
			return
		}
		w.ifEmpty(p, func() { w.line("%s = make(%s, %d)", p.expr, w.typeText(p.t), plainLength) })
		w.fillElements(p, t.Elem())
		if !p.built {
			w.vouchContent(p)
		}
	case *types.Map:
		w.ifEmpty(p, func() { w.fillMap(p, t) })
		if !p.built {
			w.vouchContent(p)
		}
	case *types.Chan:
		w.fillChannel(p, t, flipped)
	case *types.Signature:
		// A made-up function in the loop would decide whether the loop can be preempted.
		if !w.inLoop.has(p.slot) {
			w.ifNil(p, func() { w.line("%s = %s", p.expr, w.stub(p.slot.Name(), t)) })
		} else if w.opts.Hold.Burns && !w.polled.has(p.slot) {
			w.ifNil(p, func() { w.line("%s = %s", p.expr, w.rareStub(p.slot.Name(), t)) })
		}
	case *types.Interface:
		if setting := w.settingOf(p); setting.kind == concrete && types.AssignableTo(setting.typ, p.t) && w.nameable(setting.typ) && !p.flipped {
			value := p.part(p.slot.Name(), setting.typ)
			value.flipped = true
			w.line("%s = %s", p.expr, w.declare(value))
			return
		}
		w.ifNil(p, func() { w.fillInterface(p, t) })
	}
}

// ownerOf returns the object that holds a place's own, if the place is the link back to it.
// A link between objects of one type may as well lead to a sibling, or down a tree.
func (w *writer) ownerOf(p place) (place, bool) {
	for i, holder := range slices.Backward(w.holders) {
		if types.Identical(holder.t, p.t) {
			return holder, (i < len(w.holders)-1 || !p.slot.IsField()) && w.stores.linksBack(p.slot)
		}
	}
	return place{}, false
}

func (w *writer) fillPointer(p place, t *types.Pointer) {
	if owner, ok := w.ownerOf(p); ok && p.t == p.slot.Type() && w.opts.Hold == nil {
		w.ifNil(p, func() { w.line("%s = %s", p.expr, owner.expr) })
		return
	}
	// Invariants of another package's struct are unknown, and one that breaks them could hold a loop, unless its constructor asks for nothing.
	if named := namedBase(t); w.opts.Hold != nil && named != nil && named.Obj().Pkg() != nil && p.slot.IsField() && named.Obj().Pkg() != w.source.Pkg.Types && !w.inLoop.has(p.slot) {
		fn, signature := w.constructor(named, p.t)
		plain := fn != nil && signature.Results().Len() == 1 && (signature.Params().Len() == 0 || signature.Params().Len() == 1 && signature.Variadic())
		if !plain && w.settingOf(p).kind != nonzero {
			return
		}
	}
	p.depth++
	constructed := false
	w.ifNil(p, func() {
		if w.construct(p) {
			p.built, constructed = true, !p.built
		} else {
			w.line("%s = new(%s)", p.expr, w.typeText(t.Elem()))
		}
	})
	w.holders = append(w.holders, p)
	w.fillTarget(p)
	w.holders = w.holders[:len(w.holders)-1]
	if constructed {
		w.start(p)
	}
}

// fillTarget fills what a valid pointer points to.
func (w *writer) fillTarget(p place) {
	target := p.part("(*"+p.expr+")", deref(p.t))
	target.depth = p.depth
	if _, isStruct := target.t.Underlying().(*types.Struct); isStruct && !isNamed(target.t, "time", "Time") {
		target.expr, target.argument = p.expr, false
	}
	w.fill(target)
}

func (w *writer) fillMap(p place, t *types.Map) {
	w.line("%s = make(%s)", p.expr, w.typeText(p.t))
	if w.staysEmpty(p) {
		return
	}
	key, ok := t.Key().Underlying().(*types.Basic)
	if !ok || key.Info()&(types.IsNumeric|types.IsString) == 0 {
		if only := p.part("key", t.Key()); w.settingOf(p).kind == nonzero && !w.tooDeep(only) {
			w.line("%s[%s] = %s", p.expr, w.declare(only), w.declare(p.part("value", t.Elem())))
		}
		return
	}
	value := w.declare(p.part("value", t.Elem()))
	// A map that the way to the site needs something in has the key that generated arguments look up.
	hit := w.settingOf(p).kind == nonzero
	for n := range plainNumber {
		switch isText := key.Info()&types.IsString != 0; {
		case isText && hit:
			w.line("%s[%q] = %s", p.expr, strings.Repeat(anyText, 1+n), value)
		case isText:
			w.line("%s[\"%d\"] = %s", p.expr, n, value)
		case hit:
			w.line("%s[%d] = %s", p.expr, plainNumber-n, value)
		default:
			w.line("%s[%d] = %s", p.expr, n, value)
		}
	}
}

// fillChannel leaves a channel empty for a loop that is to wait, and gives other code something to receive.
func (w *writer) fillChannel(p place, t *types.Chan, closed bool) {
	p.built = p.built && !closed
	w.ifNil(p, func() {
		channel := w.local("channel")
		w.line("%s := make(%s, %d)\n%s = %[1]s", channel, w.typeText(types.NewChan(types.SendRecv, t.Elem())), 4*plainLength, p.expr)
		if signal, ok := t.Elem().Underlying().(*types.Struct); w.opts.Hold == nil && t.Dir() != types.SendOnly && (!ok || signal.NumFields() > 0) {
			w.sendItems(channel, p.part("item", t.Elem()))
			closed = t.Dir() == types.RecvOnly
		}
		if signal, ok := t.Elem().Underlying().(*types.Struct); ok && signal.NumFields() == 0 && t.Dir() == types.RecvOnly && w.state.ending && !closed {
			w.line("%[1]s.AfterFunc(10*%[1]s.Millisecond, func() { close(%s) })", w.std("time"), channel)
			w.note(p, "closed soon")
		}
		if closed {
			w.line("close(%s)", channel)
			w.note(p, "closed")
			w.closes = true
		}
	})
}

// sendItems sends different numbers or strings, so that a later one can be told from an earlier.
func (w *writer) sendItems(channel string, item place) {
	defer func(round int) { w.round = round }(w.round)
	name := ""
	for i := range plainLength {
		if i == 0 || isBasic(item.t) && item.argument {
			name = w.declare(item)
			w.round++
		}
		w.line("%s <- %s", channel, name)
	}
}

// fillInterface uses one of the package's own types: within the loop, only if there is no other.
// Outside it, a stub will do.
func (w *writer) fillInterface(p place, t *types.Interface) {
	if t.Empty() {
		if p.argument {
			w.line("%s = %d", p.expr, plainNumber)
		}
		return
	}
	// func NewOptions() Options
	if named := namedBase(p.t); named != nil && named.Obj().Pkg() != nil && !w.inLoop.has(p.slot) && !w.state.stubbed && !w.hasMethod(p.t, w.state.Failing) {
		if fn, signature := w.constructor(named, p.t); fn != nil && signature.Params().Len() == 0 && w.construct(p) {
			return
		}
	}
	var candidates []types.Type
	for _, candidate := range w.declaredTypes() {
		if types.Implements(candidate, t) && (len(candidates) == 0 || candidates[len(candidates)-1] != deref(candidate)) {
			candidates = append(candidates, candidate)
		}
	}
	if len(candidates) != 1 && w.inLoop.has(p.slot) || p.t == errorType {
		return
	}
	if len(candidates) > 0 && !w.state.stubbed && !w.hasMethod(p.t, w.state.Failing) {
		if value := p.part(p.slot.Name(), candidates[0]); !w.tooDeep(value) {
			w.line("%s = %s", p.expr, w.declare(value))
			return
		} else if w.inLoop.has(p.slot) {
			return
		}
	}
	w.line("%s = %s{}", p.expr, w.stubType(p.t))
}
