package walk

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A stream has a state, which is the cause for which its calls fail at once, or none.
// A call on a stream with no such cause may block, and so ends a path.

// The variables whose states stand for what lies outside the program.
const (
	network = "(network)" // whether it refuses connections
	peer    = "(peer)"    // how a connection is when it has just been made
)

// IsPeer reports whether the state at an address is that of each new connection.
func IsPeer(address *term.Term) bool { return address.X != nil && address.X.Name == peer }

// Opened names the streams that a path has made itself.
const Opened = "Opened"

// IsOpened reports whether the state at an address is that of a stream which the path has made.
func IsOpened(address *term.Term) bool { return address.X != nil && address.X.Name == Opened }

func isStream(fn *types.Func) bool {
	return knowledge.ConductOf(fn) >= knowledge.ReadsStream || knowledge.ConductOfMethod(fn) != knowledge.MayPark
}

// followStream follows a call whose body is not seen by what its kind promises, and
// reports whether it is of such a kind.
func (w *walker) followStream(c callee, conduct knowledge.Conduct, step Step, p Path, then next) bool {
	call := step.Instr.(ssa.CallInstruction).Common()
	if conduct == knowledge.MayPark && c.object != nil {
		conduct = knowledge.ConductOfMethod(c.object)
	}
	if conduct == knowledge.MayPark {
		return w.failsWhenDone(step, p, then)
	}
	terms, results := w.Terms, call.Signature().Results()
	stream, operand := w.streamOf(c, call)
	state := w.state(stream, StreamState)
	var causes []term.Cause
	switch conduct {
	case knowledge.SharesStream:
		then(p.after(step), stream)
		return true
	case knowledge.OpensBuffer:
		// One that has data gives that first. An empty one stands in for a peer that has hung up.
		content, made := terms.Zero(term.Int8), terms.Object(term.Pointer, Opened, c.args...)
		if c.args[0].IsZero() {
			content = terms.Read(nil, w.state(terms.Variable(peer, term.Global), StreamState), term.Int8)
		}
		step.Terms = []*term.Term{made}
		then(p.writing(w.state(made, StreamState), content).after(step), made)
		return true
	case knowledge.Dials:
		w.dial(c, step, p, then)
		return true
	case knowledge.ClosesStream:
		step.Works = true
		then(p.writing(state, terms.Int(term.Int8, int64(term.Closed))).after(step), w.unknowns(results)...)
		return true
	case knowledge.SendsOnStream:
		step.Works = true
		then(p.after(step), w.unknowns(results)...)
		return true
	case knowledge.SetsDeadline:
		causes = []term.Cause{term.Closed}
		if p, ok := p.assuming(terms, Incidental, step.Instr, terms.Not(w.stateIs(state, int64(term.Closed), p))); ok {
			then(p.after(step), w.zeros(results)...)
		}
	case knowledge.Accepts:
		causes = []term.Cause{term.Closed}
	case knowledge.DecodesStream:
		causes = []term.Cause{term.Ended, term.Broken}
	case knowledge.Scanned:
		causes = []term.Cause{term.Ended}
	case knowledge.ReadsStream:
		causes = []term.Cause{term.Ended, term.Closed}
	default:
		return false
	}
	var working []*term.Term
	for _, cause := range causes {
		failing := w.stateIs(state, int64(cause), p)
		if !failing.IsTrue() && !w.mayFail(operand, cause) {
			continue
		}
		working = append(working, terms.Not(failing))
		if conduct == knowledge.Scanned {
			cause = term.NoCause // a Scanner does not count the end of its input as an error
		}
		w.fail(cause, failing, step, p, then)
	}
	if p, ok := p.assuming(terms, Gate, step.Instr, working...); ok && conduct != knowledge.SetsDeadline {
		w.yield(p, step.Instr, "the call may block until there is input")
	}
	return true
}

// streamOf returns the stream that a call works on, and its operand if it has one.
func (w *walker) streamOf(c callee, call *ssa.CallCommon) (*term.Term, ssa.Value) {
	operands := ssaindex.Operands(call)
	if len(operands) == 0 || knowledge.Of(c.object).Contract == knowledge.ReadsInput {
		return w.Terms.Variable("standard input", term.Global), nil
	}
	operand := operands[0]
	for {
		switch outer := operand.(type) {
		case *ssa.MakeInterface:
			operand = outer.X
		case *ssa.ChangeInterface:
			operand = outer.X
		default:
			stream := w.value(operand)
			for stream.Op == term.Object && stream.Name != Opened && stream.X != nil {
				stream = stream.X // out of its box
			}
			return stream, operand
		}
	}
}

// mayFail reports whether there is a sign that a stream gets into a state.
func (w *walker) mayFail(stream ssa.Value, cause term.Cause) bool {
	switch {
	case stream == nil || w.engine.Closes == nil:
		return cause != term.Closed
	case cause == term.Closed:
		return w.closable(stream)
	}
	return !w.closes().Endless(stream)
}

// fail goes on with the results of a call that has done nothing, if the path allows the test.
func (w *walker) fail(cause term.Cause, test *term.Term, step Step, p Path, then next) {
	p, ok := p.assuming(w.Terms, Gate, step.Instr, test)
	if !ok {
		return
	}
	signature := step.Instr.(ssa.CallInstruction).Common().Signature()
	results := w.zeros(signature.Results())
	if knowledge.ReturnsError(signature) && cause != term.NoCause {
		results[len(results)-1] = w.Terms.Failure(cause)
	}
	step.Terms = []*term.Term{test}
	then(p.after(step), results...)
}

// dial follows an attempt to connect. It takes too little time to count as a pause.
func (w *walker) dial(c callee, step Step, p Path, then next) {
	terms := w.Terms
	refused := w.stateIs(w.state(terms.Variable(network, term.Global), StreamState), int64(term.Refused), p)
	step.Works = true
	w.fail(term.Refused, refused, step, p, then)
	if p, ok := p.assuming(terms, Gate, step.Instr, terms.Not(refused)); ok {
		made := terms.Object(w.kind(c.object.Signature().Results().At(0).Type()), Opened, terms.Zero(term.Pointer))
		first := terms.Read(nil, w.state(terms.Variable(peer, term.Global), StreamState), term.Int8)
		step.Terms = []*term.Term{made}
		then(p.writing(w.state(made, StreamState), first).after(step), made, terms.Zero(term.Interface))
	}
}

// failsWhenDone follows a call that takes a context and returns an error, and reports whether the step is one.
func (w *walker) failsWhenDone(step Step, p Path, then next) bool {
	call := step.Instr.(ssa.CallInstruction).Common()
	if !knowledge.HonoursContext(call.Signature()) {
		return false
	}
	context := call.Args[len(call.Args)-call.Signature().Params().Len()]
	done := w.stateIs(w.state(w.doneOf(w.value(context)), ChannelState), ChannelClosed, p)
	w.fail(term.Cancelled, done, step, p, then)
	if p, ok := p.assuming(w.Terms, Gate, step.Instr, w.Terms.Not(done)); ok {
		w.doubt(p, step.Instr)
	}
	return true
}

// Failure returns the cause for which a condition says that a call fails, and the address of that state.
func (c Condition) Failure() (term.Cause, *term.Term) {
	t := c.Term
	if t.Op != term.Equal || t.X.Op != term.Load || t.Y.Op != term.Const {
		return term.NoCause, nil
	}
	switch address := t.X.X; {
	case address.Name == StreamState:
		return term.Cause(t.Y.Int), address
	case address.Name != ChannelState || t.Y.Int != ChannelClosed:
	case IsDone(address):
		return term.Cancelled, address
	default:
		return term.Closed, address
	}
	return term.NoCause, nil
}

// Fails reports whether a path needs a channel, a stream or a context to be over.
func (p *Path) Fails() bool {
	return slices.ContainsFunc(p.Conditions, func(c Condition) bool {
		cause, _ := c.Failure()
		return cause != term.NoCause
	})
}
