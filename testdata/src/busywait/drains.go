package busywait

import "time"

// No timer's channel is ever closed, whatever its reader expects.
func pumpOnTime(timer *time.Timer, ready chan bool, work func()) {
	for {
		select {
		case _, ok := <-timer.C:
			if !ok {
				continue
			}
			work()
		case <-ready:
		}
	}
}

// Each call closes its own channel, after the loop.
func drainThenClose(subscribe func(chan int)) {
	events := make(chan int, 2)
	subscribe(events)
drain:
	for {
		select {
		case <-events:
		default:
			break drain
		}
	}
	close(events)
}

func drainTwice(subscribe func(chan int)) {
	go drainThenClose(subscribe)
	go drainThenClose(subscribe)
}
