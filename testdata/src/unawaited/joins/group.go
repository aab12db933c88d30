package main

import (
	"fmt"
	"os"
	"sync"
)

func report(name string, wg *sync.WaitGroup) {
	defer wg.Done()
	fmt.Println(name)
}

func groupWaited() {
	var wg sync.WaitGroup
	wg.Add(2)
	go report("a", &wg)
	go report("b", &wg)
	wg.Wait()
}

func groupCountsTooFew() {
	var wg sync.WaitGroup
	wg.Add(2)
	for range 3 {
		go report("a", &wg) // want "counts fewer goroutines"
	}
	wg.Wait()
}

func groupCountsSomeRounds() {
	var wg sync.WaitGroup
	wg.Add(2)
	for i := range 4 {
		if i%2 == 0 {
			go report("a", &wg)
		}
	}
	wg.Wait()
}

func groupWithoutAdd() {
	var wg sync.WaitGroup
	go report("a", &wg) // want "does not count it"
	wg.Wait()
}

type stages struct{ read, write sync.WaitGroup }

func otherField() {
	var s stages
	s.write.Add(1)
	go report("a", &s.write) // want "nothing waits for it"
	s.read.Wait()
}

func otherInstance() {
	a, b := new(stages), new(stages)
	a.read.Add(1)
	b.read.Add(1)
	go report("a", &a.read)
	go report("b", &b.read) // want "nothing waits for it"
	a.read.Wait()
}

func (s stages) startOnCopy() {
	s.read.Add(1)
	go report("a", &s.read) // want "nothing waits for it"
}

func copiedGroup() {
	var s stages
	s.startOnCopy()
	s.read.Wait()
}

func addByUncountedParent() {
	var wg sync.WaitGroup
	go func() {
		for _, name := range os.Args {
			wg.Add(1)
			go report(name, &wg) // want "Wait can run before Add"
		}
	}()
	wg.Wait()
}

func addByCountedParent() {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		defer wg.Done()
		for _, name := range os.Args {
			wg.Add(1)
			go report(name, &wg)
		}
	}()
	wg.Wait()
}

func childOfJoinedParent() {
	var wg sync.WaitGroup
	wg.Go(func() {
		go fmt.Println("child") // want "goroutine running fmt.Println"
	})
	wg.Wait()
}

func childJoinedByParent() {
	var outer sync.WaitGroup
	outer.Go(func() {
		var inner sync.WaitGroup
		inner.Go(func() { fmt.Println("child") })
		inner.Wait()
	})
	outer.Wait()
}

func parentOfJoinedChild() {
	go func() { // want "nothing waits for it"
		var inner sync.WaitGroup
		inner.Go(func() { fmt.Println("child") })
		inner.Wait()
	}()
}

func donePerJob() {
	var pending sync.WaitGroup
	jobs := make(chan string)
	go func() {
		for job := range jobs {
			fmt.Println(job)
			pending.Done()
		}
	}()
	for _, job := range os.Args {
		pending.Add(1)
		jobs <- job
	}
	pending.Wait()
	close(jobs)
}

func doneAsMethodValue() {
	var wg sync.WaitGroup
	wg.Add(1)
	go func(done func()) {
		defer done()
		fmt.Println("a")
	}(wg.Done)
	wg.Wait()
}

func crawl(depth int, wg *sync.WaitGroup) {
	fmt.Println(depth)
	if depth > 0 {
		wg.Go(func() { crawl(depth-1, wg) }) // want "nothing waits for it"
	}
}

func recursiveNotWaited() { crawl(3, new(sync.WaitGroup)) }

func batchLeftOver() {
	var wg sync.WaitGroup
	for i, name := range os.Args {
		wg.Add(1)
		go report(name, &wg) // want "a path skips the wait"
		if i%10 == 9 {
			wg.Wait()
		}
	}
}
