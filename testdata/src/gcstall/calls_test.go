package gcstall

import "testing"

func BenchmarkSweep(b *testing.B) {
	sweep(make([]byte, 64<<20))
	alwaysCut(make([]byte, 64<<20))
}
