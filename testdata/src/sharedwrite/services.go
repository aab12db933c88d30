package sharedwrite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func countWords(texts []string) int {
	total := 0
	var group sync.WaitGroup
	for _, text := range texts {
		group.Go(func() { total += len(strings.Fields(text)) }) // want `writes total`
	}
	group.Wait()
	return total
}

func mixedCounter(n int) int64 {
	var done int64
	var group sync.WaitGroup
	for range n {
		group.Go(func() {
			atomic.AddInt64(&done, 1) // want `writes done`
			fmt.Println(done)
		})
	}
	group.Wait()
	return done
}

func digestAll(files []*os.File) []byte {
	hash := sha256.New()
	var group sync.WaitGroup
	for _, file := range files {
		group.Go(func() { io.Copy(hash, file) }) // want `changes hash`
	}
	group.Wait()
	return hash.Sum(nil)
}

func lockOfTheirOwn(keys []string) map[string]int {
	lengths := map[string]int{}
	var group sync.WaitGroup
	for _, key := range keys {
		var mu sync.Mutex
		group.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			lengths[key] = len(key) // want `different mutexes`
		})
	}
	group.Wait()
	return lengths
}

func readOutsideLock(parts []string, load func(string) []int) (all []int) {
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, part := range parts {
		group.Go(func() {
			chunks := load(part)
			if len(all) > 100 {
				return
			}
			mu.Lock()
			all = append(all, chunks...) // want `only one of them holds a mutex`
			mu.Unlock()
		})
	}
	group.Wait()
	return all
}

func timedOut(work func() error) error {
	expired := false
	timer := time.AfterFunc(time.Second, func() { expired = true }) // want `writes expired`
	defer timer.Stop()
	if err := work(); err != nil && expired {
		return errors.New("too slow")
	}
	return nil
}

func decodeWithin(ctx context.Context, data []byte) (map[string]int, error) {
	var counts map[string]int
	done := make(chan error, 1)
	go func() { done <- json.Unmarshal(data, &counts) }() // want `counts`
	select {
	case err := <-done:
		return counts, err
	case <-ctx.Done():
		return counts, ctx.Err()
	}
}

func sortWhileSaving(rows []int, save func(int)) {
	done := make(chan struct{})
	rows = []int{3, 1, 2}
	go func() {
		defer close(done)
		for i := range rows {
			save(rows[i]) // want `reads rows`
		}
	}()
	sort.Ints(rows)
	<-done
}

func fanOut(client *http.Client, request *http.Request, hosts []string) {
	var group sync.WaitGroup
	for _, host := range hosts {
		group.Go(func() {
			request.Header.Set("Host", host) // want `changes request.Header`
			client.Do(request)
		})
	}
	group.Wait()
}

func fanOutClones(client *http.Client, request *http.Request, hosts []string) {
	var group sync.WaitGroup
	for _, host := range hosts {
		group.Go(func() {
			own := request.Clone(context.Background())
			own.Header.Set("Host", host)
			client.Do(own)
		})
	}
	group.Wait()
}

type summary struct {
	failed int
	log    bytes.Buffer
}

func (s *summary) note(err error) {
	if err != nil {
		s.failed++
	}
}

func parallel(n int, work func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

func noteAll(jobs []func() error) *summary {
	s := new(summary)
	parallel(len(jobs), func(i int) { s.note(jobs[i]()) }) // want `writes s.failed`
	return s
}

func resultsByIndex(jobs []func() error) []error {
	errs := make([]error, len(jobs))
	parallel(len(jobs), func(i int) { errs[i] = jobs[i]() })
	return errs
}

func addInside(jobs []func() int) int {
	var group sync.WaitGroup
	var mu sync.Mutex
	sum := 0
	for _, job := range jobs {
		go func() {
			group.Add(1)
			defer group.Done()
			mu.Lock()
			sum += job() // want `writes sum`
			mu.Unlock()
		}()
	}
	group.Wait()
	return sum
}

func semaphoreOfTwo(jobs []func() string) (out []string) {
	slots := make(chan struct{}, 2)
	var group sync.WaitGroup
	for _, job := range jobs {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			out = append(out, job()) // want `writes out`
		})
	}
	group.Wait()
	return out
}

func drainedSemaphore(jobs []func() int) []int {
	out := make([]int, len(jobs))
	slots := make(chan struct{}, 2)
	for i, job := range jobs {
		slots <- struct{}{}
		go func() {
			out[i] = job()
			<-slots
		}()
	}
	for range cap(slots) {
		slots <- struct{}{}
	}
	return append(out, out[0])
}

func sleepIsNoJoin(load func() string) string {
	var text string
	go func() { text = load() }() // want `writes text`
	time.Sleep(time.Second)
	return text
}

func stopFlag(step func()) {
	stop := false
	done := make(chan struct{})
	go func() {
		defer close(done)
		for !stop { // want `reads stop`
			step()
			time.Sleep(time.Millisecond)
		}
	}()
	time.Sleep(time.Second)
	stop = true
	<-done
}

func lazyClient(urls []string) {
	var client *http.Client
	var group sync.WaitGroup
	for _, url := range urls {
		group.Go(func() {
			if client == nil {
				client = new(http.Client) // want `writes client`
			}
			client.Get(url)
		})
	}
	group.Wait()
}

func largest(sizes []func() int) int {
	most := 0
	var group sync.WaitGroup
	for _, size := range sizes {
		group.Go(func() {
			if n := size(); n > most {
				most = n // want `writes most`
			}
		})
	}
	group.Wait()
	return most
}

func sharedScratch(readers []io.Reader, use func([]byte)) {
	scratch := make([]byte, 512)
	var group sync.WaitGroup
	for _, r := range readers {
		group.Go(func() {
			n, _ := r.Read(scratch) // want `scratch`
			use(scratch[:n])
		})
	}
	group.Wait()
}

func sharedPrefix(names []string, use func([]string)) {
	prefix := make([]string, 1, 8)
	var group sync.WaitGroup
	for _, name := range names {
		group.Go(func() { use(append(prefix, name)) }) // want `prefix`
	}
	group.Wait()
}

func fullPrefix(names []string, use func([]string)) {
	prefix := []string{"root"}
	var group sync.WaitGroup
	for _, name := range names {
		group.Go(func() { use(append(prefix, name)) })
	}
	group.Wait()
}

type session struct {
	closed bool
	hooks  []func()
}

func (s *session) watch(ended <-chan struct{}) {
	go func() {
		<-ended
		s.closed = true
	}()
	s.closed = true
}

func cancelledLater(query func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		time.Sleep(time.Second)
		cancel()
	}()
	query(ctx)
	ctx, cancel = context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	query(ctx)
}

func deferredClose(path string, send func(*os.File) error) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	go func() {
		if err = send(file); err != nil { // want `writes err`
			fmt.Println(err)
		}
	}()
	return nil
}

func clearedMap(items map[string]int, flush func(string)) {
	pending := map[string]int{"a": 1, "b": 2}
	go func() {
		for key := range pending { // want `reads pending`
			flush(key)
		}
	}()
	clear(pending)
}

func sharedBuilder(names []string) string {
	var text strings.Builder
	var group sync.WaitGroup
	for _, name := range names {
		group.Go(func() { fmt.Fprintf(&text, "%s,", name) }) // want `changes text`
	}
	group.Wait()
	return text.String()
}

func printedWhileWritten(work func() int) {
	progress := map[string]int{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		progress["rows"] = work() // want `writes progress`
	}()
	fmt.Println(progress)
	<-done
}
