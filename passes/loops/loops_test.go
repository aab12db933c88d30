package loops_test

import (
	"fmt"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/loops"
	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/target"
)

const imports = `
import ("bufio"; "context"; "crypto/rand"; "encoding/json"; "errors"; "fmt"; "io"; "log"; "net"; "os"; "strings"; "sync"; "sync/atomic"; "time")
var _, _, _, _, _, _, _ = bufio.NewReader, context.TODO, rand.Read, json.Valid, errors.Is, fmt.Sprint, io.Copy
var _, _, _, _, _, _, _ = log.Print, net.Dial, os.Open, strings.Cut, sync.OnceFunc, atomic.AddInt32, time.Now
`

const declarations = `
type Logger interface { Errorf(string, ...any); Fatalf(string, ...any) }
type Client interface { Fetch(context.Context) (int, error) }
type S struct {
	ln net.Listener; conn net.Conn; log Logger; delay time.Duration
	stopped atomic.Bool; idle atomic.Int64; quit chan struct{}; data chan int
}
//go:noinline
func work(...any) { time.Sleep(1) }
`

var forms = [...]string{
	loops.Polls: "polls", loops.EmptyDefault: "default", loops.ClosedArm: "closed channel", loops.PollsClock: "clock",
	loops.AtEnd: "end", loops.AfterClose: "closed", loops.AfterError: "error", loops.AfterCancel: "cancelled", loops.Redials: "refused", loops.Reconnects: "hung up",
}

// judge returns what is found of the first loop in source. A library is imported as lib.
func judge(t *testing.T, source, library string) string {
	t.Helper()
	sources := []string{"package p" + imports + source + "\n" + declarations}
	if library != "" {
		sources = []string{"package lib" + imports + library, `package p; import "example.com/lib"` + imports + source + "\n" + declarations}
	}
	pass, _ := passtest.Run[any](t, loops.Analyzer, sources...)
	found := loops.Of(pass).Loops
	if failures := contain.Of(pass).Drain(); len(failures) > 0 {
		t.Errorf("%s: %v", source, failures)
	}
	switch {
	case len(found) == 0:
		return "no loop"
	case found[0].Tight != nil:
		return "tight"
	case found[0].Busy != nil:
		return forms[found[0].Busy.Form]
	case found[0].BusyDoubt != "":
		return "unknown"
	}
	return "safe"
}

type row struct{ want, source, library string }

func check(t *testing.T, rows []row) {
	t.Helper()
	for _, row := range rows {
		if got := judge(t, row.source, row.library); got != row.want {
			t.Errorf("got %s, want %s:\n%s", got, row.want, row.source)
		}
	}
}

func TestErrorsThatStay(t *testing.T) {
	accept := func(onError, rest string) string {
		return `func (s *S) serve() { for { c, err := s.ln.Accept(); if err != nil { ` + onError + `; continue }; go work(c) } }; ` + rest
	}
	const stop = `func (s *S) Stop() { s.stopped.Store(true); close(s.quit); s.ln.Close() }`
	read := func(onError string) string {
		return `func (s *S) pump(b []byte) { fails := 0; _ = fails; for { n, err := s.conn.Read(b); if err != nil { ` + onError + `; continue }; work(b[:n]) } }`
	}
	fetch := func(onError string) string {
		return `func Poll(ctx context.Context, c Client) { for { n, err := c.Fetch(ctx); if err != nil { ` + onError + `; continue }; work(n) } }`
	}
	check(t, []row{
		{"closed", accept(`s.log.Errorf("accept: %v", err)`, stop), ""},
		{"closed", accept(`if err == io.EOF { return }`, stop), ""},
		{"closed", accept(`var ne net.Error; if errors.As(err, &ne) && ne.Timeout() { time.Sleep(1) }`, stop), ""},
		{"closed", `func Serve(l net.Listener) { for { if c, err := l.Accept(); err == nil { go work(c) } } }`, ""},
		{"safe", accept(`log.Print(err)`, ""), ""},
		{"safe", accept(`if errors.Is(err, net.ErrClosed) { return }`, stop), ""},
		{"safe", accept(`if strings.Contains(err.Error(), "closed") { return }`, stop), ""},
		{"safe", accept(`if ne, ok := err.(net.Error); !ok || !ne.Timeout() { return }`, stop), ""},
		{"safe", accept(`time.Sleep(time.Second)`, stop), ""},
		{"safe", `func f() { l, _ := net.Listen("tcp", ""); defer l.Close(); for { if c, err := l.Accept(); err == nil { go work(c) } } }`, ""},
		{"unknown", accept(`if s.stopped.Load() { return }`, stop), ""},
		{"unknown", accept(`select { case <-s.quit: return; default: }`, stop), ""},
		{"unknown", accept(`s.log.Fatalf("%v", err)`, stop), ""},

		{"end", read(`log.Print(err)`), ""},
		{"end", read(`if s.stopped.Load() { return }`), ""},
		{"end", read(`s.idle.Add(1); s.log.Errorf("%v", fmt.Errorf("read: %w", err))`), ""},
		{"closed", read(`if err == io.EOF { return }`) + `; func (s *S) Close() { s.conn.Close() }`, ""},
		{"closed", read(`s.conn.Close()`), ""},
		{"safe", read(`if err == io.EOF { return }`), ""},
		{"safe", read(`if errors.Is(fmt.Errorf("read: %w", err), io.EOF) { return }`), ""},
		{"safe", read(`if !os.IsTimeout(err) { return }`), ""},
		{"safe", read(`if fails++; fails > 3 { return }`), ""},
		{"unknown", read(`if s.delay > 0 { time.Sleep(s.delay) }`), ""},
		{"end", `func F(r *bufio.Reader) { for { line, err := r.ReadString('\n'); if strings.TrimSpace(line) == "" { continue }; if err != nil { return }; work() } }`, ""},
		{"end", `func F(r io.Reader, b []byte) { for { n, err := r.Read(b); if n == 0 { continue }; if err != nil { return }; work() } }`, ""},
		{"end", `func F(in *bufio.Scanner) { for { if in.Scan() { work(in.Text()) } } }`, ""},
		{"end", `func F(in *bufio.Scanner) { for { in.Scan(); if words := strings.Fields(in.Text()); len(words) > 0 { work() } } }`, ""},
		{"end", `func F(ctx context.Context, c net.Conn, b []byte) { for { select { case <-ctx.Done(): return; default: }; c.SetReadDeadline(time.Now()); if _, err := c.Read(b); err == nil { work() } } }`, ""},
		{"safe", `func F(in *bufio.Scanner) { for in.Scan() {} }`, ""},
		{"safe", `func F(b []byte) { for { if _, err := io.ReadFull(rand.Reader, b); err == nil { return } } }`, ""},
		{"safe", `func F(c *net.UDPConn, b []byte) { for { if _, err := c.Read(b); err == nil { work() } } }`, ""},
		{"unknown", `func F(r io.Reader, b []byte) { for { if n, _ := r.Read(b); n < len(b) { return } } }`, ""},

		{"error", `func F(d *json.Decoder) { for { var v int; if err := d.Decode(&v); err == io.EOF { return } else if err != nil { continue }; work(v) } }`, ""},
		{"end", `type T struct{ in struct{ d *json.Decoder } }; func (t *T) F() { for { var v struct{ A, B string }; if t.in.d.Decode(&v) == nil { work(v) } } }`, ""},
		{"safe", `func F(d *json.Decoder) { for { var v int; if d.Decode(&v) != nil { return }; work(v) } }`, ""},

		{"cancelled", fetch(`log.Print(err)`), ""},
		{"cancelled", `func Poll(ctx context.Context, c Client) { for { one, cancel := context.WithTimeout(ctx, 1); _, err := c.Fetch(one); cancel(); if err == nil { work() } } }`, ""},
		{"unknown", fetch(`if ctx.Err() != nil { return }`), ""},
		{"unknown", fetch(`if errors.Is(err, context.Canceled) { return }`), ""},
		{"unknown", `func Poll(c Client) { ctx := context.Background(); for { if _, err := c.Fetch(ctx); err == nil { work() } } }`, ""},
		{"unknown", `func Poll(c Client) { ctx, cancel := context.WithCancel(context.TODO()); defer cancel(); for { if _, err := c.Fetch(ctx); err == nil { work() } } }`, ""},
		{"unknown", `func Poll(c Client) { for { if once(c) == nil { work() } } }
			func once(c Client) error { ctx, cancel := context.WithTimeout(context.Background(), 1); defer cancel(); _, err := c.Fetch(ctx); return err }`, ""},
		{"safe", `func F() { for { ctx, cancel := context.WithTimeout(context.Background(), 1); <-ctx.Done(); cancel() } }`, ""},

		{"refused", `func F() net.Conn { for { if c, err := net.Dial("tcp", "h"); err == nil { return c } } }`, ""},
		{"safe", `func F() net.Conn { for { if c, err := net.Dial("tcp", "h"); err == nil { return c }; time.Sleep(1) } }`, ""},
		{"hung up", `func F(b []byte) { for { c, err := net.Dial("tcp", "h"); if err != nil { return }; drain(c, b); c.Close() } }
			func drain(r io.Reader, b []byte) { total := 0; for { n, err := r.Read(b); if err != nil { return }; total += n } }`, ""},

		{"end", `func F(r *lib.R) { for r.Next() == nil {} }`,
			`type R struct{ in *bufio.Reader }; func (r *R) Next() error { if _, err := r.in.ReadByte(); err != io.EOF { return err }; return nil }`},
		{"closed", `func F(q *lib.Q) { for { if v, err := q.Pop(); err == nil { work(v) } } }`, queue},
		{"safe", `func F(q *lib.Q) { for { if _, err := q.Pop(); errors.Is(err, lib.ErrClosed) { return } } }`, queue},
	})
}

const queue = `var ErrClosed = errors.New("closed")
type Q struct{ c chan int; done chan struct{} }
func (q *Q) Close() { close(q.done) }
func (q *Q) Pop() (int, error) { select { case v := <-q.c: return v, nil; case <-q.done: return 0, ErrClosed } }`

func TestClosedChannels(t *testing.T) {
	const watcher = `type W struct{ Events chan int; stop chan struct{} }
func New() *W { w := &W{make(chan int), make(chan struct{})}; go func() { defer close(w.Events); <-w.stop }(); return w }
func (w *W) Close() { close(w.stop) }
func (w *W) C() <-chan int { return w.Events }
func Lines(in *bufio.Scanner) <-chan int { c := make(chan int); go func() { for in.Scan() { c <- 1 }; close(c) }(); return c }
func Ticks(ctx context.Context) <-chan int { c := make(chan int); go func() { defer close(c); <-ctx.Done() }(); return c }
func Until(a chan int, quit chan struct{}) { for { select { case <-a: case <-quit: return } } }`
	const drain = `func (s *S) drain() { for { select { case <-s.data: default: return } } }; func (s *S) shut() { close(s.data) }; `
	check(t, []row{
		{"closed channel", `func F() { w := lib.New(); defer w.Close(); go func() { for { log.Print(<-w.Events) } }() }`, watcher},
		{"closed channel", `type T struct{ w *lib.W; quit chan int }; func (t *T) run() { for { select { case <-t.w.C(): case <-t.quit: return } } }; func (t *T) Stop() { t.w.Close() }`, watcher},
		{"unknown", `type T struct{ w *lib.W; quit chan int }; func (t *T) run() { for { select { case <-t.w.C(): case <-t.quit: return } } }; func (t *T) Stop() { t.w.Close(); close(t.quit) }`, watcher},
		{"safe", `func F() { w := lib.New(); defer w.Close(); for { log.Print(<-w.Events) } }`, watcher},
		{"safe", `func F() { w := lib.New(); for { log.Print(<-w.Events) } }`, watcher},
		{"closed channel", `func F(ctx context.Context) { c := lib.Lines(nil); for { select { case <-c: case <-ctx.Done(): return } } }`, watcher},
		{"unknown", `func F(ctx context.Context) { c := lib.Ticks(ctx); for { select { case <-c: case <-ctx.Done(): return } } }`, watcher},
		{"closed channel", `func F(quit chan struct{}) { a := make(chan int); go func() { close(a) }(); lib.Until(a, quit) }`, watcher},
		{"no loop", `func F(quit chan struct{}) { a := make(chan int); go func() { close(quit); close(a) }(); lib.Until(a, quit) }`, watcher},
		{"no loop", `func F(quit chan struct{}) { a := make(chan int); lib.Until(a, quit); close(a) }`, watcher},

		{"closed channel", drain + `func (s *S) Reset() { s.shut(); s.drain() }`, ""},
		{"safe", drain + `func (s *S) Reset() { s.drain(); s.shut() }`, ""},
		{"unknown", drain, ""},
		{"safe", `func (s *S) wait() { for { <-s.quit; log.Print() } }; func (s *S) wake() { close(s.quit); s.quit = make(chan struct{}) }`, ""},
		{"safe", `type m struct{ n int }; func F(c chan *m) { go func() { close(c) }(); for { log.Print((<-c).n) } }`, ""},
	})
}

func TestRoundsThatOnlyLookBusy(t *testing.T) {
	idle := func(body string) string {
		return `func (s *S) run(q *lib.Q) { n := 0; for { select { case <-s.quit: work(n); return; default: ` + body + ` } } }`
	}
	const library = `type Q struct{ mu sync.Mutex; items []int; end time.Time; waits atomic.Int64 }
func (q *Q) TryPop() (int, bool) { q.mu.Lock(); defer q.mu.Unlock(); if len(q.items) == 0 { return 0, false }; v := q.items[0]; q.items = q.items[1:]; return v, true }
func (q *Q) Expired() bool { return time.Now().After(q.end) }
func (q *Q) Note() { q.waits.Add(1) }
func Forever() func(func(int) bool) { return func(yield func(int) bool) { for i := 0; yield(i); i++ {} } }
func Thrice(yield func() bool) { _ = yield() && yield() && yield() }
func Slowly(yield func() bool) { for yield() { time.Sleep(1) } }`
	const poll = ` { select { case <-s.quit: return; default: } } }`
	check(t, []row{
		{"default", idle(`s.idle.Add(1)`), library},
		{"default", idle(`q.Note()`), library},
		{"default", idle(`s.log.Errorf("idle %d", n)`), library},
		{"default", idle(`if v, ok := q.TryPop(); ok { work(v) }`), library},
		{"unknown", idle(`n++`), library},
		{"safe", idle(`work()`), library},
		{"clock", `func F(q *lib.Q) { for !q.Expired() {} }`, library},
		{"clock", `var now = time.Now; func F(end time.Time) { for now().Before(end) {} }`, ""},
		{"default", `func (s *S) run() { for range lib.Forever()` + poll, library},
		{"safe", `func (s *S) run() { for range lib.Thrice` + poll, library},
		{"safe", `func (s *S) run() { for range lib.Slowly` + poll, library},
	})
}

func TestDynamicCalls(t *testing.T) {
	const wait = `var done bool; type w struct{ pause func() }; func (w *w) wait() { for !done { %s } }; `
	check(t, []row{
		{"tight", fmt.Sprintf(wait, `w.pause()`) + `var _ = &w{pause: func() {}}`, ""},
		{"safe", fmt.Sprintf(wait, `w.pause()`) + `var _ = &w{pause: func() { work() }}`, ""},
		{"unknown", fmt.Sprintf(wait, `w.pause()`) + `var _ = &w{pause: func() {}}; func (w *w) Set(f func()) { w.pause = f }`, ""},
		{"tight", fmt.Sprintf(wait, `if w.pause != nil { w.pause() }`) + `var a, b = &w{}, &w{pause: func() { work() }}`, ""},
		{"unknown", fmt.Sprintf(wait, `if w.pause != nil { w.pause() }`) + `var _ = &w{pause: func() { work() }}`, ""},
	})
}

// Neither branches nor calls may make a finding vanish, and what is too much to follow is not safe.
func TestNoCliffs(t *testing.T) {
	var branches, calls, chain strings.Builder
	for i := range 40 {
		fmt.Fprintf(&branches, "if on[%d] { level = %[1]d }; ", i)
		fmt.Fprintf(&calls, "if on[%d] { log.Print() }; ", i)
		fmt.Fprintf(&chain, "func f%d(r io.Reader) error { return f%d(r) }; ", i, i+1)
	}
	const loop = `var done atomic.Bool; var on [40]bool; func F() (level int) { for !done.Load() { %s }; return }`
	check(t, []row{
		{"tight", strings.NewReplacer("atomic.Bool", "bool", ".Load()", "").Replace(fmt.Sprintf(loop, &branches)), ""},
		{"unknown", fmt.Sprintf(loop, &calls), ""},
		{"end", `func F(r io.Reader) { for f0(r) != nil {} }; ` + chain.String() + `func f40(r io.Reader) error { _, err := r.Read(nil); return err }`, ""},
	})
}

func TestProfileMayInlineThePoint(t *testing.T) {
	const wait = "package p\nimport \"runtime\"\nvar _ = runtime.GC\nvar done bool\nfunc F() { for !done { %s } }\n%s"
	const costly = "func costly() { var a [64]int; a[len(os)] = 1; println(a[1], a[2]); os = append(os, a[:]...); " +
		"for range os { os[0], os[1], os[2], os[3] = os[4], os[5], os[6], os[7]; os[0], os[1], os[2], os[3] = os[4], os[5], os[6], os[7] } }\nvar os []int"
	for _, test := range []struct {
		body, rest      string
		profiled, doubt bool
	}{
		{"costly()", costly, false, false},
		{"costly()", costly, true, true},
		{"costly()", "//go:noinline\n" + costly, true, false},
		{"costly(); runtime.Gosched()", costly, true, false},
	} {
		to := target.FromEnvironment()
		to.Profiled = test.profiled
		pass, result := passtest.Run[any](t, target.Bind(to, loops.Analyzer)[0], fmt.Sprintf(wait, test.body, test.rest))
		pass.ResultOf[loops.Analyzer] = result // the pass has it under the bound copy
		if loop := loops.Of(pass).Loops[0]; loop.Tight != nil || (loop.TightDoubt != "") != test.doubt {
			t.Errorf("%s, profiled %t: tight %t, doubt %q", test.body, test.profiled, loop.Tight != nil, loop.TightDoubt)
		}
	}
}
