package go121

import "testing"

func TestParallel(t *testing.T) {
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			use(name)
			t.Parallel()
			use(name) // want `parallel subtest uses loop variable name`
		})
		t.Run(name, func(t *testing.T) {
			name := name
			t.Parallel()
			use(name)
		})
		t.Run(name, func(t *testing.T) { use(name) })
		t.Run("group", func(t *testing.T) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				use(name)
			})
		})
	}
}
