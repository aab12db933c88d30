package walk

import (
	"go/token"
	"go/types"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
)

// atomic follows an operation of sync/atomic on args[0].
func (w *walker) atomic(op knowledge.AtomicOp, args []*term.Term, results *types.Tuple, step Step, p Path, then next) {
	address, operand := args[0], args[len(args)-1]
	w.Terms.MarkAtomic(address)
	kind := operand.Kind
	if op == knowledge.AtomicLoad {
		kind = w.kind(results.At(0).Type())
	}
	old := w.Terms.Read(p.Memory, address, kind)
	step.Terms, step.Records = []*term.Term{old}, op == knowledge.AtomicAdd && operand.Op == term.Const && operand.Int == 1
	p = p.after(step)
	switch op {
	case knowledge.AtomicLoad:
		then(p, old)
	case knowledge.AtomicStore, knowledge.AtomicSwap:
		then(p.writing(address, operand), old)
	case knowledge.AtomicAdd:
		sum := w.Terms.Binary(token.ADD, old, operand)
		then(p.writing(address, sum), sum)
	case knowledge.AtomicAnd:
		then(p.writing(address, w.Terms.Binary(token.AND, old, operand)), old)
	case knowledge.AtomicOr:
		then(p.writing(address, w.Terms.Binary(token.OR, old, operand)), old)
	case knowledge.AtomicCompareAndSwap:
		matches := w.Terms.Expected(old, args[1])
		if p, ok := p.assuming(w.Terms, Gate, step.Instr, matches); ok {
			then(p.writing(address, operand), w.Terms.Bool(true))
		}
		if p, ok := p.assuming(w.Terms, Gate, step.Instr, w.Terms.Not(matches)); ok {
			then(p, w.Terms.Bool(false))
		}
	}
}
