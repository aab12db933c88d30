package main

var count int

func main() {
	deferred, last, early := make(chan int), make(chan int), make(chan int)
	defer close(deferred)
	go func() {
		for {
			count += <-deferred
		}
	}()
	go func() {
		for {
			count += <-last
		}
	}()
	go func() {
		for { // want "loop does not end when early is closed"
			count += <-early
		}
	}()
	close(early)
	last <- 1
	close(last)
}
