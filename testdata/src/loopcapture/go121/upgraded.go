//go:build go1.22

package go121

func upgraded(xs []int) {
	for i, x := range xs {
		go func() { use(i, x) }()
	}
}
