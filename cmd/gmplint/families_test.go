package main

import (
	"fmt"
	"math/rand/v2"
)

// dice make the choices of a sample.
type dice struct {
	*rand.Rand
	plain bool // always take the first
}

func roll[T any](d dice, choices ...T) T {
	if d.plain {
		return choices[0]
	}
	return choices[d.IntN(len(choices))]
}

// A part is a piece of a program, with the lines that it adds to the output.
type part struct{ code, prints string }

// families generate the programs around each fix. Choices after the first are
// other spellings of the hazard, or the ways in which its fix could do harm.
var families = map[string]func(dice) sample{
	"yield": func(d dice) sample {
		return sample{
			decls: roll(d, "", "var runtime = 1"),
			main: "var done atomic.Bool\ngo done.Store(true)\n" + roll(d,
				"for !done.Load() {\n}",
				"for !done.Load() { /* why */ }",
				"for {\nif !done.Load() {\ncontinue // why\n}\nbreak\n}",
				"again:\nfor {\nswitch {\ncase !done.Load():\ncontinue again\n}\nbreak\n}",
			) + "\nfmt.Println(`end`)",
			prints: "end",
		}
	},
	"import": func(d dice) sample {
		return sample{
			tagged: roll(d, "", "func runtime() {}", "type runtime int", "var (\n_, runtime = 1, 2\n)"),
			main:   "var done atomic.Bool\ngo done.Store(true)\nfor !done.Load() {\n}\nfmt.Println(`end`)", prints: "end",
		}
	},
	"default": func(d dice) sample {
		channel := roll(d,
			struct{ expr, send string }{"ch", "ch <- 1"},
			struct{ expr, send string }{"b.ch", "b.ch <- 1"},
			struct{ expr, send string }{"b.get()", "b.late.Store(&ch); ch <- 1"},
			struct{ expr, send string }{"*b.late.Load()", "b.late.Store(&ch); ch <- 1"},
		)
		return sample{
			decls: "type box struct {\nch chan int\nlate atomic.Pointer[chan int]\n}\nfunc (b *box) get() chan int { return *b.late.Load() }",
			main: fmt.Sprintf("ch := make(chan int, 1)\nb := &box{ch: ch}\nb.late.Store(new(chan int))\ntime.AfterFunc(10*time.Millisecond, func() { %s })\n"+
				"for {\nselect {\ncase n := <-%s:\nfmt.Println(n)\nreturn\n%s\n}\n}", channel.send, channel.expr, roll(d, "default:", "default: // why", "default /* why */ :")),
			prints: "1",
		}
	},
	"iteration": func(d dice) sample {
		header := roll(d, "for i := 0; i < 3; i++", "for i := range [3]int{}", "for _, i := range []int{0, 1, 2}")
		extra := roll(d, part{}, part{"i2 := i; _ = i2", ""}, part{"if i == 5 {\ncontinue\n}", ""},
			part{"if i == 0 {\ndefer func() { fmt.Println(i >= 2) }()\n}", "|true"},
			part{"if i == 0 {\np := &i\ndefer func() { fmt.Println(*p >= 2) }()\n}", "|true"})
		return sample{
			version: "go1.21",
			main: fmt.Sprintf("var wg sync.WaitGroup\n%s { // why\n%s\nwg.Add(1)\ngo func() { defer wg.Done(); fmt.Println(`!`, i) }()\n}\nwg.Wait()",
				header, extra.code),
			prints: "! 0|! 1|! 2" + extra.prints,
		}
	},
	"copy": func(d dice) sample {
		body := roll(d,
			part{"fmt.Println(`!`, n)", "! 1|! 2|! 3"},
			part{"m := n * 2 // why\nfmt.Println(`!`, m)", "! 2|! 4|! 6"},
			part{"<-over\nfmt.Println(n)", "3|3|3"},
			part{"fmt.Println(n + <-over)", "3|3|3"},
			part{"await(over)\nif n == step+1 {\nfmt.Println(`last`)\n}", "last"},
			part{"defer func() { fmt.Println(n) }()\n<-over", "3|3|3"},
		)
		start := roll(d, "wg.Add(1)\ngo func() {\ndefer wg.Done()\n%s\n}()", "wg.Go(func() {\n%s\n})")
		return sample{
			decls: "func await(ch chan int) { <-ch }",
			main: fmt.Sprintf("var wg sync.WaitGroup\nn, over := 0, make(chan int)\nfor step := range 3 {\n_ = step\n%s\n"+start+"\n%s\n}\nclose(over)\nwg.Wait()",
				roll(d, "n++", "n = step + 1"), body.code, roll(d, "", "_ = n")),
			prints: body.prints,
		}
	},
	"clone": func(d dice) sample {
		use := roll(d,
			struct{ body, after, prints string }{"fmt.Println(`!`, string(b))", "", "! a|! b"},
			struct{ body, after, prints string }{"for _, c := range b {\nfmt.Println(`!`, c)\n}", "", "! 97|! 98"},
			struct{ body, after, prints string }{"fmt.Println(len(b[:cap(b)]))", "", "64|64"},
			struct{ body, after, prints string }{"out.Fill(b)", "fmt.Println(buf[0])", "7"},
			struct{ body, after, prints string }{"_ = append(b, 9)", "fmt.Println(buf[1])", "9"},
			struct{ body, after, prints string }{"<-over\nfmt.Println(string(b))", "", "b|b"},
		)
		return sample{
			version: roll(d, "", "go1.21"),
			decls: "type filler struct{}\nfunc (filler) Fill(b []byte) { b[0] = 7 }\nvar Out interface{ Fill([]byte) } = filler{}\n" +
				"func handle(b []byte, out interface{ Fill([]byte) }, over chan int, wg *sync.WaitGroup) {\ndefer wg.Done()\n" + use.body + "\n}",
			main: "var wg sync.WaitGroup\nbuf, over := make([]byte, 64), make(chan int)\nfor _, s := range []string{`a`, `b`} {\nn := copy(buf, s)\nwg.Add(1)\n" +
				"go handle(" + roll(d, "buf[:n]", "buf[: /* why */ n]") + ", Out, over, &wg)\n}\nclose(over)\nwg.Wait()\n" + use.after,
			prints: use.prints,
		}
	},
	"group": func(d dice) sample {
		start := roll(d,
			part{"go save(b)", "! 2"},
			part{"go fmt.Println(`!`, len(b))\nb = nil", "! 2"},
			part{"go func() { // why\nfor i := 0; i < 2; i++ {\nfmt.Println(`!`, i)\n}\n}()", "! 0|! 1"},
			part{"go save(b /* why */)", "! 2"},
			part{"go /* why */ save(b)", "! 2"},
			part{"go save(b)\nb.reset()", "! 2"},
			part{"go b.save()\nb.reset()", "! 2"},
			part{"go func() { time.Sleep(time.Hour); fmt.Println(`slow`) }()\nfmt.Println(`fast`)", "fast"},
			part{"ctx, stop := context.WithCancel(context.Background())\ndefer stop()\n" +
				"go func() {\nfor i := 0; i < 3600; i++ {\nif ctx.Err() != nil {\nbreak\n}\ntime.Sleep(time.Second)\n}\nfmt.Println(`! stopped`)\n}()", "! stopped"},
		)
		return sample{
			version: roll(d, "", "go1.21"),
			decls:   "type batch []int\nfunc (b *batch) reset() { *b = nil }\nfunc (b batch) save() { save(b) }\nfunc save(b batch) { fmt.Println(`!`, len(b)) }",
			main:    "b := batch{1, 2}\n_ = b\n" + start.code + "\nfmt.Println(`end`)\n" + roll(d, "", "return", "os.Exit(0)", "if len(os.Args) > 5 {\nreturn\n}"),
			prints:  start.prints + "|end",
		}
	},
	"wait": func(d dice) sample {
		start := roll(d, "wg.Go(func() { %s })", "wg.Add(1)\ngo func() { defer wg.Done(); %s }()", "wg.Add(2)\ngo func() { defer wg.Done(); %s }()")
		work := roll(d, "fmt.Println(`! sent`)", "time.Sleep(time.Millisecond); fmt.Println(`! sent`)", "fmt.Println(`!`, locked{&mu})")
		return sample{
			decls: "type locked struct{ mu *sync.Mutex }\nfunc (l locked) String() string { l.mu.Lock(); return `sent` }",
			main: "var wg sync.WaitGroup\nvar mu sync.Mutex\nmu.Lock()\n" + fmt.Sprintf(start, work) + "\nfmt.Println(`end`)\n" +
				roll(d, "", "if len(os.Args) > 5 {\nwg.Wait()\n}", "defer mu.Unlock()", "os.Exit(0)"),
			prints: "! sent|end",
		}
	},
	"add": func(d dice) sample {
		other := roll(d, "", "", "go func() { wg.Add(1); defer wg.Done(); <-make(chan int) }()")
		return sample{
			decls:  "func work(wg *sync.WaitGroup, say bool) {\nwg.Add(1) // why\ndefer wg.Done()\nif say {\nfmt.Println(`! sent`)\n}\n}",
			tagged: roll(d, "", "import `sync`\nfunc init() { work(new(sync.WaitGroup), false) }"),
			main:   "var wg sync.WaitGroup\n" + other + "\ngo work(&wg, true)\nwg.Wait()\nfmt.Println(`end`)",
			prints: "! sent|end",
		}
	},
	"done": func(d dice) sample {
		return sample{
			main: "var wg sync.WaitGroup\nvar stop atomic.Bool\nwg.Add(1)\ngo func() {\n" + roll(d,
				"defer fmt.Println(`! flushed`)\ndefer wg.Done()",
				"defer fmt.Println(`! flushed`)\n// why\ndefer wg.Done() // why",
				"wg.Done()\nfor range 3600 {\nif stop.Load() {\nbreak\n}\ntime.Sleep(time.Second)\n}\nfmt.Println(`! flushed`)",
			) + "\n}()\nwg.Wait()\nstop.Store(true)\nfmt.Println(`end`)",
			prints: "! flushed|end",
		}
	},
}
