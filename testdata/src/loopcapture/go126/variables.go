package go126

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/big"
	"sync"

	"example.com/go126/model"
)

var (
	use  func(...any)
	next func() (int, error)
)

func perIteration(xs []int) {
	for i, x := range xs {
		go func() { use(i, x) }()
	}
	for i := 0; i < 3; i++ {
		go func() { use(i) }()
	}
	for i := 0; i < 3; i++ {
		go func() { use(i) }() // want `goroutine uses i, which the loop goes on changing`
		i++
	}
}

func declaredAbove() {
	var n int
	var err error
	for {
		if n, err = next(); err != nil {
			return
		}
		go func() {
			use(n)          // want `uses n`
			_, err = next() // want `goroutine assigns err while the loop does too`
			use(err)
		}()
	}
}

func onlyGoroutinesWrite(xs []int) (err error) {
	for range xs {
		go func() { _, err = next() }()
	}
	err = nil
	return
}

var current int

func report() { use(current) }

func reportInBackground() { go report() }

func global(xs []int) {
	for _, current = range xs {
		go func() { use(current) }() // want `uses current`
		go report()                  // want `uses current`
		reportInBackground()
	}
}

type request struct {
	path string
	page int
	sent int
}

func (r *request) fetch()   { use(r.path, r.page) }
func (r *request) advance() { r.page++ }
func (r *request) count()   { r.sent++ }

func fields() {
	var a, b, c request
	d := &request{}
	for page := range 3 {
		a.page = page
		go a.fetch() // want `is handed a reference to a`
		b.advance()
		go b.fetch() // want `is handed a reference to b`
		c.sent++
		c.count()
		go c.fetch()
		d.page = page
		go d.fetch() // want `is handed d`
	}
}

func unseenCallee() {
	var a, b request
	for page := range 3 {
		a.page = page
		go use(&a) // want `reference to a`
		b.sent++
		go use(&b)
		go use(a)
	}
}

func decode(data []byte, into any) { json.Unmarshal(data, into) }

func callees(lines []string) {
	var a, b request
	var n, unchanged int
	total := new(big.Int)
	for _, line := range lines {
		json.Unmarshal([]byte(line), &a)
		decode([]byte(line), &b)
		fmt.Sscan(line, &n)
		fmt.Println(&unchanged)
		total.Add(total, total)
		go func() {
			use(a.path)         // want `uses a`
			use(b.path)         // want `uses b`
			use(n)              // want `uses n`
			use(total.String()) // want `uses total`
			use(unchanged)
		}()
	}
}

func otherPackage() {
	var a, b, c model.Cursor
	for {
		a.Advance()
		go a.Print() // want `reference to a`
		b.Visit()
		go b.Print()
		c.SetLocked(1)
		go c.PrintLocked()
	}
}

func closures(xs []int) {
	var n, m int
	launch := func() {
		go func() { use(n) }() // want `uses n`
	}
	launchCopy := func(n int) {
		go func() { use(n) }()
	}
	step := func() { m++ }
	show := func() { use(m) } // want `uses m`
	for _, n = range xs {
		launch()
		launchCopy(n)
		step()
		go func() { show() }()
	}
}

func rangeOverFunc(seq iter.Seq[int]) {
	var last, joined int
	for x := range seq {
		last = x
		go func() { use(x, last) }() // want `uses last`
	}
	for x := range seq {
		joined = x
		var wg sync.WaitGroup
		wg.Go(func() { use(joined) })
		wg.Wait()
	}
	round := 0
	for {
		round++
		for range seq {
			go func() { use(round) }() // want `uses round`
		}
	}
}

func gotoLoop() {
	n := 0
again:
	go func() { use(n) }() // want `uses n`
	if n++; n < 3 {
		goto again
	}
}

func startedOutside() {
	progress := 0
	go func() { use(progress) }()
	for range 3 {
		progress++
	}
}

func generic[T any](xs []T) {
	var x T
	for _, x = range xs {
		go func() { use(x) }() // want `uses x`
	}
}
