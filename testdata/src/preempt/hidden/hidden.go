package hidden

import "sync/atomic"

var (
	sink any
	kept *int
)

func maps(m map[int]int) int {
	m[0] = 1    // want `a map update`
	return m[1] // want `a map lookup`
}

func mapLength(m map[int]int) int { return len(m) }

func channels(ch chan int) int {
	select {
	default:
	}
	if cap(ch) > 0 {
		return len(ch) // want `len of a channel`
	}
	return <-ch // want `a channel receive`
}

func texts(a, b string, raw []byte) string {
	if a == b || a < b || string(raw) == a {
		return string(raw) // want `a string conversion`
	}
	return a + b // want `joining strings`
}

func interfaces(err, other error, x any) bool {
	_, isInt := x.(int)
	_, isError := x.(error)
	return err == nil || isInt || isError ||
		err == other // want `comparing interfaces`
}

func inFrame(n int) int32 {
	var word int32
	atomic.AddInt32(&word, 1)
	buf := make([]int32, 8)
	buf[n]++
	add := func() { word++ }
	add()
	return word + buf[0]
}

func onHeap() {
	kept = new(int) // want `a heap allocation`
}

func appends(s *[]int, from []int) {
	*s = append((*s)[:0], from...)
	*s = append(*s, from...) // want `a growing append`
}

func boxesPointer(p *int) { sink = p }

func boxesInt(n int) { sink = n } // want `putting a value in an interface`
