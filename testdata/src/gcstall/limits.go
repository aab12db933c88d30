package gcstall

const chunk = 64 << 10

func Chunks(p []byte) {
	for len(p) > chunk {
		sweep(p[:chunk])
		p = p[chunk:]
	}
	sweep(p)
}

func OneChunk(p []byte) {
	if len(p) > chunk {
		sweep(p[:chunk])
		p = p[chunk:]
	}
	sweep(p) // want `a large p`
}

func Least(p []byte) { sweep(p[:min(len(p), chunk)]) }
func Most(p []byte)  { sweep(p[:max(len(p), chunk)]) } // want `a large p`

func Remainder(p []byte)   { sweep(p[:len(p)%64]) }
func WholeBlocks(p []byte) { sweep(p[:len(p)&^63]) } // want `a large p`

func BySize(p []byte) {
	if len(p) <= chunk {
		sweep(p)
	} else {
		sweep(p) // want `a large p`
	}
}

func AfterLoops(p []byte) {
	for i := 0; i < len(p); i++ {
		p[i]++
	}
	for i := range p {
		p[i]++
	}
	for i := range len(p) {
		p[i]++
	}
	sweep(p) // want `a large p`
}

func alwaysCut(p []byte) { sweep(p) }
func onceWhole(p []byte) { sweep(p) } // want `a large p`

func Wrappers(p []byte) {
	alwaysCut(p[:chunk])
	onceWhole(p[:chunk])
	onceWhole(p)
}

const debug, careful = false, true

func Constants(p []byte) {
	if debug {
		sweep(p)
		alwaysCut(p)
		func() { sweep(p) }()
	}
	if careful {
		sweep(p) // want `a large p`
	}
}

func Vector(x []byte, n, stride int) {
	_ = x[(n-1)*stride]
	sweep(x[:n]) // want `a large x`
}

func Rows(a []byte, rows, columns int) {
	for i := range rows {
		sweep(a[i*columns : i*columns+columns])
	}
}

func Repeatedly(p []byte, times int) {
	for range times {
		sweep(p) // want `a large p`
	}
}

func Square(a, x []byte, n int) {
	_ = a[n*(n+1)/2]
	sweep(x[:n])
}

func StridedSquare(a, x []byte, n, stride int) {
	if stride < max(1, n) || len(a) < stride*(n-1)+n {
		panic("short")
	}
	sweep(x[:n])
}

// The fields and calls below lead to each other, and must each be followed once.
type ring struct{ a, b, c []byte }

func (r *ring) first() []byte  { return append(r.a, r.b...) }
func (r *ring) second() []byte { return append(r.first(), r.third()...) }
func (r *ring) third() []byte  { return append(r.c, r.second()...) }

func (r *ring) Turn(p []byte) {
	r.a, r.b, r.c = r.second(), r.third(), r.first()
	r.a, r.b, r.c = r.third(), r.first(), r.second()
	r.c = p
	sweep(r.a) // want `a large r.a`
}
