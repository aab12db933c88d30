package main

import (
	"fmt"
	"log"
	"os"
	"sync"
	"time"
)

func work() { fmt.Println("done") }

func main() {
	switch os.Args[1] {
	case "clock":
		go func() { fmt.Println(now()) }() // want `main can exit`
	case "field":
		s := &server{logf: log.Printf}
		go s.save() // want `main can exit`
	case "map":
		byName[os.Args[2]]()
	case "list":
		for _, c := range commands {
			if c.name == os.Args[2] {
				c.run()
			}
		}
	case "generic":
		startSaver(&server{logf: log.Printf})
	case "global":
		go store.save() // want `main can exit`
	case "release":
		borrow := func() (int, func()) { return 1, func() {} }
		go func() { // want `main can exit`
			_, release := borrow()
			defer release()
			work()
		}()
	case "waiter":
		var wg sync.WaitGroup
		wg.Go(work)
		var w interface{ Wait() } = &wg
		w.Wait()
	case "otherWaiter":
		var wg, other sync.WaitGroup
		wg.Go(work) // want `main can exit`
		var w interface{ Wait() } = &other
		w.Wait()
	case "counter":
		go fmt.Fprint(new(counter), "a")
	case "view":
		go fmt.Fprint(&view{}, "a")
	case "exit":
		go work()
		exit(1)
	case "printer":
		go fprintf(os.Stdout, "a") // want `main can exit`
	case "tee":
		go fmt.Fprint(tee{}, "a") // want `main can exit`
	case "recursion":
		ping(3)
	}
}

var (
	now     = time.Now
	exit    = os.Exit
	fprintf = fmt.Fprintf
)

type server struct{ logf func(string, ...any) }

func (s *server) save() { s.logf("saving"); work() }

type saver interface{ save() }

type disk struct{}

func (disk) save() { work() }

var store saver = disk{}

func startSaver[T saver](s T) {
	go s.save() // want `main can exit`
}

var byName = map[string]func(){
	"left":   func() { go work() }, // want `main can exit`
	"waited": waited,
}

var commands = []struct {
	name string
	run  func()
}{{"left", left}, {"waited", waited}}

func left() { go work() } // want `main can exit`

func waited() {
	var wg sync.WaitGroup
	wg.Go(work)
	wg.Wait()
}

func ping(n int) {
	if n > 0 {
		pong(n - 1)
		pong(n - 2)
	}
	go work() // want `main can exit`
}

func pong(n int) {
	if n > 0 {
		ping(n - 1)
		ping(n - 2)
	}
	go work() // want `main can exit`
}

type counter struct{ n int }

func (c *counter) Write(p []byte) (int, error) { c.n += len(p); return len(p), nil }

type tee struct{}

func (tee) Write(p []byte) (int, error) { return os.Stdout.Write(p) }

type view struct{ changed func() }

func (v *view) Write(p []byte) (int, error) { v.changed(); return len(p), nil }
