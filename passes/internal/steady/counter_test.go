package steady

import (
	"math/rand/v2"
	"testing"

	"gmplint.example/gmplint/passes/internal/term"
)

func TestFirstFailureMatchesStepping(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		kind := [...]term.Kind{term.Int8, term.Uint8}[random.IntN(2)]
		start, bound := kind.Wrap(random.Int64()), kind.Wrap(random.Int64())
		step := (random.Int64N(8) + 1) * (2*random.Int64N(2) - 1)
		comparison := random.IntN(5)
		holdsAt := func(n int64) bool {
			return [...]bool{n < bound, n <= bound, n > bound, n >= bound, n != bound}[comparison]
		}
		want := uint64(0)
		for n := start; want != forever && holdsAt(n); n = kind.Wrap(n + step) {
			if want++; want > 256 {
				want = forever
			}
		}
		if got := firstFailure(kind, start, kind.Wrap(step), bound, holdsAt); got != want {
			t.Fatalf("kind %d from %d by %d, comparison %d with %d: got %d passes, want %d", kind, start, step, comparison, bound, got, want)
		}
	}
}
