package tightloop

var sink uint64

func empty(a, b bool) {
	if a {
		for { // want `endless loop has no preemption point`
		}
	}
	if b {
		for true { // want `endless loop`
		}
	}
	for {
		break
	}
}

func constantCondition() {
	x := true
	for x { // want `endless loop`
	}
}

func forgottenStep(values []uint64) {
	for i := 0; i < len(values); { // want `endless loop`
		sink += values[i]
	}
}

func nested() {
	for { // want `endless loop`
		for i := range 10 {
			sink += uint64(i)
		}
	}
}

func wraps(n uint) {
	switch n {
	case 0:
		for i := n; i >= 0; i-- { // want `endless loop`
			sink++
		}
	case 1:
		for i := uint32(0); i != 7; i += 2 { // want `endless loop`
			sink++
		}
	case 2:
		for b := uint8(0); b < 255; b += 2 { // want `endless loop`
			sink++
		}
	case 3:
		for b := byte(0); int(b) < 256; b++ { // want `endless loop`
			sink++
		}
	case 4:
		for i := uint32(0); i != 8; i += 2 {
			sink++
		}
		for b := uint8(1); b != 0; b++ {
			sink++
		}
		for i := n - 1; i < n; i-- {
			sink++
		}
	}
}

// The index panics long before the counter wraps.
func wrapsOutOfBounds(values []uint64) {
	for i := uint(len(values)) - 1; i >= 0; i-- {
		sink += values[i]
	}
}

func huge() {
	for range 1_000_000_000 { // want `loop of 1e\+09 passes has no preemption point and can stall`
	}
	for range 999_999_999 {
	}
	for i := 0; i < 100_000; i++ { // want `loop of 1e\+10 passes`
		for j := 0; j < 100_000; j++ {
			sink++
		}
	}
	rounds := 5_000_000_000
	for i := 0; i < rounds; i++ { // want `loop of 5e\+09 passes`
		sink++
	}
	for n := int64(3e9); n > 0; n-- { // want `loop of 3e\+09 passes`
		sink++
	}
	for i := uint64(0); i < 1<<40; i++ {
		if i*i > sink {
			break
		}
	}
}

func orbits(which int) {
	switch which {
	case 0:
		for mask := uint8(1); mask <= 128; mask <<= 1 { // want `endless loop`
			sink++
		}
	case 1:
		for size := 0; size < 100; size *= 2 { // want `endless loop`
			sink++
		}
	}
	for mask := uint8(1); mask != 0; mask <<= 1 {
		sink++
	}
	for size := 1; size < 1<<50; size *= 3 {
		sink++
	}
}

func continueSkipsTheStep(values []uint64) {
	for i := 0; i < len(values); { // want `loop polling values\[i\]`
		if values[i] == 0 {
			continue
		}
		sink += values[i]
		i++
	}
	for i := 0; i < len(values); {
		i++
		if values[i-1] == 0 {
			continue
		}
		sink++
	}
}

func burn(rounds int) {
	for i := 0; i < rounds; i++ { // want `loop of 4e\+09 passes`
		sink++
	}
}

func sumUpTo(limit int, values []uint64) {
	for i := 0; i < limit; i++ {
		if values[i] == 0 {
			return
		}
	}
}

func passesCounts() {
	burn(10)
	burn(4e9)
	sumUpTo(1<<40, nil)
}
