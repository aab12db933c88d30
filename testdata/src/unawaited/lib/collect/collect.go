package collect

import (
	"context"
	"fmt"
	"sync"
	"time"
)

func produce(out chan<- int) { out <- 1 }

func AfterClose() []int {
	var all []int
	values := make(chan int)
	go func() { // want `AfterClose can read all before the goroutine has stored the last value`
		for v := range values {
			all = append(all, v)
		}
	}()
	values <- 1
	close(values)
	return all
}

func count(values <-chan int, counts map[int]int) {
	for v := range values {
		counts[v]++
	}
}

func AfterSenders() map[int]int {
	counts := map[int]int{}
	values := make(chan int)
	go count(values, counts) // want `can read its results before the goroutine running count`
	var senders sync.WaitGroup
	senders.Go(func() { values <- 1 })
	senders.Wait()
	return counts
}

func Joined() []int {
	var all []int
	values, done := make(chan int), make(chan struct{})
	go func() {
		defer close(done)
		for v := range values {
			all = append(all, v)
		}
	}()
	produce(values)
	close(values)
	<-done
	return all
}

func CountedByItem() []int {
	var all []int
	var pending sync.WaitGroup
	values := make(chan int)
	go func() {
		for v := range values {
			all = append(all, v)
			pending.Done()
		}
	}()
	pending.Add(1)
	values <- 1
	pending.Wait()
	return all
}

func Progress() {
	var mu sync.Mutex
	total := 0
	values := make(chan int)
	go func() {
		for v := range values {
			mu.Lock()
			total += v
			mu.Unlock()
		}
	}()
	produce(values)
	for range time.Tick(time.Second) {
		mu.Lock()
		fmt.Println(total)
		mu.Unlock()
	}
}

func UntilCancelled(ctx context.Context) (total int) {
	values := make(chan int)
	go func() { // want `can read total`
		for {
			select {
			case v := <-values:
				total += v
			case <-ctx.Done():
				return
			}
		}
	}()
	produce(values)
	return total + 1
}

func UntilTold() (total int) {
	values, quit := make(chan int), make(chan bool)
	go func() {
		for {
			select {
			case v := <-values:
				total += v
			case <-quit:
				return
			}
		}
	}()
	produce(values)
	quit <- true
	return total + 1
}
