package goroutineleak

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

func upload(items []int, check func() error, post func(io.Reader) error) error {
	r, w := io.Pipe()
	go func() { // want `writing to a pipe`
		packed := gzip.NewWriter(w)
		err := json.NewEncoder(packed).Encode(items)
		packed.Close()
		w.CloseWithError(err)
	}()
	if err := check(); err != nil {
		return err
	}
	return post(r)
}

func relayLines(lines []string, check func(string) error, show func(string)) error {
	r, w := io.Pipe()
	go func() { // want `reading from a pipe`
		for s := bufio.NewScanner(r); s.Scan(); {
			show(s.Text())
		}
	}()
	for _, line := range lines {
		if err := check(line); err != nil {
			return err
		}
		fmt.Fprintln(w, line)
	}
	return w.Close()
}

func readAllLines(lines []string, show func(string)) error {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		for _, line := range lines {
			fmt.Fprint(w, line)
			fmt.Fprintln(w)
		}
	}()
	s := bufio.NewScanner(r)
	for s.Scan() {
		show(s.Text())
	}
	return s.Err()
}

func decodeOnce(head, body string) (v int, err error) {
	r, w := io.Pipe()
	go func() {
		io.WriteString(w, head)
		io.WriteString(w, body)
	}()
	return v, json.NewDecoder(r).Decode(&v)
}

func readAhead(s *bufio.Scanner, check func(string) error) error {
	lines := make(chan string, 16)
	go func() { // want `sending on lines`
		defer close(lines)
		for s.Scan() {
			lines <- s.Text()
		}
	}()
	for line := range lines {
		if err := check(line); err != nil {
			return err
		}
	}
	return nil
}

func fewEnough(load func(int) int) int {
	loaded := make(chan int, 3)
	go func() {
		for i := range 3 {
			loaded <- load(i)
		}
	}()
	return <-loaded
}

func drainedLater(items []int) (sum int) {
	loaded := make(chan int, 64)
	var wg sync.WaitGroup
	wg.Go(func() {
		for _, item := range items {
			loaded <- item
		}
	})
	wg.Wait()
	close(loaded)
	for item := range loaded {
		sum += item
	}
	return sum
}

func testedTwice(next func() error) {
	done := make(chan struct{})
	go func() { <-done }()
	err := next()
	if err != io.EOF {
		close(done)
	}
	if err == io.EOF {
		close(done)
	}
}
