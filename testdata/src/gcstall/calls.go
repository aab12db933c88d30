package gcstall

import (
	"gcstall.example/gcstall/internal/kernel"
	"other.example/fast"
)

func sweep(p []byte)
func sweepString(s string)
func sweepCount(p *byte, n int)
func sweepArray(p *[4096]byte, n int)
func shuffle(seed uint64)
func length(p []byte) int
func oneBlock(p []byte)
func forwards(p []byte)
func yields(p []byte)
func search(p []byte) int
func sweepWords(p *uint64, words uint64)

func Slice(p []byte) {
	sweep(p) // want `^call of assembly function sweep cannot be preempted, so a large p stalls every goroutine at the next garbage collection `
}

func String(s string)            { sweepString(s) }            // want `a large s `
func Pointer(p []byte)           { sweepCount(&p[0], len(p)) } // want `a large p `
func Count(p *byte, n int)       { sweepCount(p, n) }          // want `a large n `
func Forwarded(p []byte)         { forwards(p) }               // want `function forwards`
func OwnModule(p []byte)         { kernel.Sum(p) }             // want `function Sum`
func OtherModule(p []byte)       { fast.Sum(p) }
func Array(p *[4096]byte, n int) { sweepArray(p, n) }
func Search(p []byte) int { return search(p) }

func Words(p *uint64, words uint64) { sweepWords(p, words) } // want `a large words `

func NoCount(seed uint64)        { shuffle(seed) }
func NoLoop(p []byte)            { length(p) }
func IgnoresLength(p []byte)     { oneBlock(p) }
func CallsGo(p []byte)           { yields(p) }

var chosen = sweep

func ThroughVariable(p []byte) { chosen(p) } // want `function sweep`

func Ignored(p []byte) {
	//lint:ignore gcstall callers pass one page
	sweep(p)
}
