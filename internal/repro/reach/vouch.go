package reach

import (
	"go/types"
	"slices"
)

// This file decides which generated states the program's own code can make too.
//
// What a loop polls with atomics, locks or channels is changed by other goroutines at any
// moment, so any value that the package stores there can be met. Plain memory may instead have
// an invariant that constructors and callers keep, such as a buffer that ends in a terminator.

// invent notes a part of the state that the program is not known to make.
func (w *writer) invent(what string) {
	if !slices.Contains(w.madeUp, what) {
		w.madeUp = append(w.madeUp, what)
	}
}

// isAPI reports whether code outside the package can name an object.
func (g *generator) isAPI(object types.Object) bool {
	return object.Exported() && (object.Pkg() != g.source.Pkg.Types || object.Pkg().Name() != "main")
}

// isOpen reports whether outsiders may put any value in a variable.
func (w *writer) isOpen(v *types.Var) bool {
	if v.IsField() || v.Kind() == types.PackageVar {
		return w.isAPI(v)
	}
	return w.isAPI(w.owner)
}

// vouchSetting checks that a value, given as a literal or else as "", is one that a place can have.
func (w *writer) vouchSetting(p place, literal, what string) {
	known := w.stores.of[p.slot.Origin()]
	isFlag := literal == "true" || literal == "false" || literal == ""
	switch {
	case w.isOpen(p.slot), slices.Contains(known.constants, literal):
	case known.computed && (isFlag || w.polled.synchronises):
	case !p.built && (literal == "0" || literal == "nil"):
	default:
		w.invent(p.slot.Name() + " " + what)
	}
}

// isNeedless reports whether a setting clears a flag that is clear already, or that nothing in the package clears.
func (w *writer) isNeedless(p place, s setting) bool {
	known := w.stores.of[p.slot.Origin()]
	return s.kind == assign && s.value == "false" && (!p.built || !w.isOpen(p.slot) && !known.computed && !slices.Contains(known.constants, s.value))
}

// vouchContent checks a number, a string or a container that was generated for a place.
func (w *writer) vouchContent(p place) {
	if w.polled.has(p.slot) && !w.polled.synchronises && !w.isOpen(p.slot) {
		w.invent("a generated " + p.slot.Name())
	}
}

// vouchSkipping checks that a constructor which is not called as the program calls it sets nothing that steers the loop.
func (w *writer) vouchSkipping(constructor *types.Func, how string) {
	body := w.bodies[constructor]
	if body == nil {
		return
	}
	for _, v := range w.survey(body).vars {
		switch v.Type().Underlying().(type) {
		case *types.Basic, *types.Signature, *types.Interface:
			if v.IsField() && w.inLoop.has(v) && !w.polled.has(v) && !isNamed(v.Type(), "context", "Context") {
				w.invent(v.Name() + " " + how + constructor.Name())
			}
		}
	}
}

// vouchCall checks a call of a function whose own callers may lock for it, or keep it from the data that holds its loop.
func (w *writer) vouchCall() {
	if w.opts.Locks && !w.isAPI(w.target.object) && w.stores.underLock[w.target.object] {
		w.invent("a call of " + w.target.name + " without the locking that its callers do")
	}
	if w.polled.synchronises || w.isAPI(w.target.object) {
		return
	}
	for _, v := range w.polled.vars {
		switch t := v.Type().Underlying().(type) {
		case *types.Slice, *types.Map, *types.Array:
		case *types.Basic:
			if t.Info()&types.IsString == 0 && !w.state.repeat {
				continue
			}
		default:
			continue
		}
		w.invent("a call of " + w.target.name + " that its callers may never make")
	}
}

// usual returns a constant that the package gives a variable which gets nothing but constants.
func (w *writer) usual(v *types.Var) (literal string, ok bool) {
	known := w.stores.of[v.Origin()]
	if known.computed || len(known.constants) == 0 || known.constants[0] == "nil" || w.isOpen(v) {
		return "", false
	}
	return known.constants[0], true
}
