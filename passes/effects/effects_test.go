package effects_test

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/effects"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/passtest"
)

const library = `
import ("context"; "sync"; "time")
var mu sync.Mutex
var flag bool
func Leaf() bool { return flag }
func Getter() bool { mu.Lock(); defer mu.Unlock(); return flag }
func Sleeps(ctx context.Context) error { defer time.Sleep(1); return nil }
func Spins() { for !flag {} }
func Forever(yield func() bool) { for yield() {} }
func Once(yield func() bool) { defer yield() }
`

func TestFacts(t *testing.T) {
	for _, test := range []struct{ pkg, name, want string }{
		{"lib", "Leaf", "summary polling"},
		{"lib", "Getter", "polling"},
		{"lib", "Sleeps", "waits"},
		{"lib", "Spins", "summary polling spins"},
		{"lib", "Forever", "summary endless"},
		{"lib", "Once", ""},
		// Of a dependency, only what synchronises is followed.
		{"dep", "Leaf", ""},
		{"dep", "Getter", "polling"},
		{"dep", "Sleeps", ""},
	} {
		user := fmt.Sprintf(`package p; import "example.com/%s"; var _ = %[1]s.Leaf`, test.pkg)
		pass, r := passtest.Run[*effects.Result](t, effects.Analyzer, "package "+test.pkg+library, user)
		fn := pass.Pkg.Imports()[0].Scope().Lookup(test.name).(*types.Func)
		effect := r.Effect(fn)
		var got []string
		for i, has := range []bool{effect.Summary != nil, effect.Polling != nil, effect.Waits, effect.Endless, r.Spins(fn) != steady.Itself} {
			if has {
				got = append(got, [...]string{"summary", "polling", "waits", "endless", "spins"}[i])
			}
		}
		if got := strings.Join(got, " "); got != test.want {
			t.Errorf("%s.%s has %q, want %q", test.pkg, test.name, got, test.want)
		}
	}
}
