package fixes

var use func(...any)

type host struct{ name string }

func (h *host) rename() { h.name = "" }

func twoStarts(hosts []host) {
	for i, h := range hosts {
		// All three fixes are the same edit.
		go func() { use(i, h) }() // want `variable i` `variable h`
		go h.rename()             // want `variable h`
	}
}

func bodyAdvances(args []string) {
	for i := 0; i < len(args); i++ {
		go func() { use(args[i]) }() // want `variable i`
		if args[i] == "-o" {
			i++
		}
	}
}

func bodyRedeclares(names []string) {
	for _, name := range names {
		go func() { use(name) }() // want `variable name`
		name := len(name)
		use(name)
	}
}

func goroutineAdvances() {
	for i := 0; i < 10; i++ {
		go func() { i++ }() // want `variable i`
	}
}
