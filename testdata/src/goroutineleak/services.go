package goroutineleak

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"
)

type reporter struct {
	stop chan struct{}
	sink func()
}

func (r *reporter) loop() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.sink()
		case <-r.stop:
			return
		}
	}
}

func newReporter(sink func(), path string) (*reporter, error) {
	r := &reporter{stop: make(chan struct{}), sink: sink}
	go r.loop() // want `can wait for the next tick for ever, because newReporter can return without stopping it`
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return r, nil
}

func newReporterStopped(sink func(), path string) (*reporter, error) {
	r := &reporter{stop: make(chan struct{}), sink: sink}
	go r.loop()
	if _, err := os.Stat(path); err != nil {
		close(r.stop)
		return nil, err
	}
	return r, nil
}

func startDaemon(sink func(), path string) error {
	go func() {
		for range time.Tick(time.Second) {
			sink()
		}
	}()
	_, err := os.Stat(path)
	return err
}

type janitor struct {
	ctx    context.Context
	cancel context.CancelFunc
	file   *os.File
}

func openJanitor(file *os.File, sweep func()) *janitor {
	j := &janitor{file: file}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	go func() { // want `because Close does not stop it`
		for {
			select {
			case <-time.After(time.Second):
				sweep()
			case <-j.ctx.Done():
				return
			}
		}
	}()
	return j
}

func (j *janitor) Close() error { return j.file.Close() }

func postZipped(client *http.Client, url string, body io.Reader) error {
	r, w := io.Pipe()
	go func() { // want `writing to a pipe`
		zipper := gzip.NewWriter(w)
		_, err := io.Copy(zipper, body)
		w.CloseWithError(errors.Join(err, zipper.Close()))
	}()
	if url == "" {
		return errors.New("no address")
	}
	_, err := client.Post(url, "application/gzip", r)
	return err
}

func firstRecord(records []int) (int, error) {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		for _, record := range records {
			json.NewEncoder(w).Encode(record)
		}
	}()
	defer r.Close()
	var first int
	return first, json.NewDecoder(r).Decode(&first)
}

func relay(a, b net.Conn) error {
	done := make(chan error)
	pump := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		done <- err
	}
	go pump(a, b) // want `sending on done`
	go pump(b, a)
	return <-done
}

func runWithin(cmd *exec.Cmd, limit time.Duration) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(limit):
		cmd.Process.Kill()
		return <-exited
	}
}

func waitWithin(group *sync.WaitGroup, limit time.Duration) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func checkAll(names []string, check func(string) error) []error {
	results := make(chan error, len(names))
	var group sync.WaitGroup
	for _, name := range names {
		group.Add(1)
		go func() { // want `can return without waking checkAll`
			if err := check(name); err != nil {
				results <- err
				return
			}
			group.Done()
		}()
	}
	group.Wait()
	close(results)
	var errs []error
	for err := range results {
		errs = append(errs, err)
	}
	return errs
}

func indexLines(input io.Reader, index func(string)) error {
	lines := make(chan string)
	for range 4 {
		go func() { // want `ranging over lines`
			for line := range lines {
				index(line)
			}
		}()
	}
	scanner := bufio.NewScanner(input)
	for scanner.Scan() {
		lines <- scanner.Text()
	}
	if err := scanner.Err(); err != nil {
		return err
	}
	close(lines)
	return nil
}

func installAfterScan(ctx context.Context, manifest *bufio.Scanner, install func() error) error {
	for manifest.Scan() {
		fmt.Println(manifest.Text())
	}
	result := make(chan error)
	go func() { result <- install() }() // want `sending on result`
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func retry(ctx context.Context, attempt func() (int, error)) (int, error) {
	values, failures := make(chan int, 1), make(chan error, 1)
	go func() { // want `sending on failures`
		for range 3 {
			value, err := attempt()
			if err == nil {
				values <- value
				return
			}
			failures <- err
		}
	}()
	select {
	case value := <-values:
		return value, nil
	case err := <-failures:
		return 0, err
	}
}

type outcome[T any] struct {
	value T
	err   error
}

func async[T any](work func() (T, error)) <-chan outcome[T] {
	out := make(chan outcome[T])
	go func() { // want `sending on out`
		value, err := work()
		out <- outcome[T]{value, err}
	}()
	return out
}

func both(a, b func() (int, error)) (int, error) {
	first, second := async(a), async(b)
	x := <-first
	if x.err != nil {
		return 0, x.err
	}
	y := <-second
	return x.value + y.value, y.err
}

func withHeartbeat(beat func(), work func() error) error {
	stop := make(chan struct{})
	go func() { // want `next tick`
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
				beat()
			}
		}
	}()
	if err := work(); err != nil {
		return fmt.Errorf("working: %w", err)
	}
	close(stop)
	return nil
}

func closeOnCancel(conn net.Conn) error {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { // want `without cancelling its context`
		<-ctx.Done()
		conn.Close()
	}()
	if _, err := conn.Write(nil); err != nil {
		return err
	}
	cancel()
	return nil
}

func limited(ctx context.Context, jobs []func() error) error {
	slots, errs := make(chan struct{}, 2), make(chan error)
	for _, job := range jobs {
		go func() { // want `can block for ever`
			slots <- struct{}{}
			defer func() { <-slots }()
			errs <- job()
		}()
	}
	for range jobs {
		if err := <-errs; err != nil {
			return err
		}
	}
	return nil
}

type mailbox struct {
	mu     sync.Mutex
	ready  *sync.Cond
	letter *string
}

func awaitLetter(ctx context.Context, post func(*mailbox)) string {
	box := new(mailbox)
	box.ready = sync.NewCond(&box.mu)
	got := make(chan string, 1)
	go func() { // want `in box.ready.Wait`
		box.mu.Lock()
		defer box.mu.Unlock()
		for box.letter == nil {
			box.ready.Wait()
		}
		got <- *box.letter
	}()
	select {
	case letter := <-got:
		return letter
	case <-ctx.Done():
		return ""
	}
}

type server struct{ handler http.Handler }

func (s *server) serve(ctx context.Context, l net.Listener) error {
	inner := &http.Server{Handler: s.handler}
	failed := make(chan error)
	go func() { failed <- inner.Serve(l) }() // want `sending on failed`
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return inner.Shutdown(context.Background())
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	done := make(chan struct{})
	go func() { // want `sending on done`
		s.handler.ServeHTTP(w, r)
		done <- struct{}{}
	}()
	select {
	case <-done:
	case <-r.Context().Done():
	}
}

func pages(ctx context.Context, fetch func(int) []string) <-chan string {
	items := make(chan string)
	go func() {
		defer close(items)
		for page := 0; ; page++ {
			batch := fetch(page)
			if len(batch) == 0 {
				return
			}
			for _, item := range batch {
				select {
				case items <- item:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return items
}

func hasItem(ctx context.Context, fetch func(int) []string, wanted string) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for item := range pages(ctx, fetch) {
		if item == wanted {
			return true
		}
	}
	return false
}

func notifyWithoutWaiting(work func()) {
	done := make(chan struct{})
	go func() { // want `receiving from done`
		<-done
		work()
	}()
	select {
	case done <- struct{}{}:
	default:
	}
}
