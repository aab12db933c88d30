package stalls_test

import (
	"testing"

	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/stalls"
)

// Calls of assembly need its files, and are among gcstall's fixtures.
func TestNosplitLoops(t *testing.T) {
	const preamble = "package p\nimport \"runtime\"\nvar _ = runtime.GC\nvar total int\n//go:nosplit\n//go:noinline\n"
	for _, test := range []struct {
		want size.Kind
		body string
	}{
		{size.Large, `for _, b := range p { total += int(b) }`},
		{size.Large, `for i := 0; i < len(p); i += 2 { total++ }`},
		{size.Small, `for range p[:64] { total++ }`},
		{size.Small, `for i := range p { if i%64 == 0 { runtime.Gosched() } }`},
		{size.Unknown, `for range p { hook() }`},
		{size.Unknown, `for i := 1; i < len(p); i *= 2 { total++ }`},
	} {
		_, r := passtest.Run[*stalls.Result](t, stalls.Analyzer, preamble+"func F(p []byte, hook func()) { "+test.body+" }")
		if len(r.Works) != 1 {
			t.Errorf("%s: got %d works, want one", test.body, len(r.Works))
		} else if got := r.Works[0].Size; got.Kind != test.want {
			t.Errorf("%s: got %+v, want kind %d", test.body, got, test.want)
		}
	}
}
