package trial

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// The running goroutine is on another thread than the one that took the signal, so its stack comes second.
const hungOutput = `gmplint: beat
no newlinegmplint: passes 4
gmplint: beat
hello
SCHED 0ms: gomaxprocs=1 idleprocs=0 threads=4 runqueue=0 gcwaiting=false nmidlelocked=0
  P0: status=1 schedtick=8 syscalltick=0 m=2 runqsize=1 gfreecnt=0 timerslen=2
  M2: p=0 curg=11 mallocing=0 throwing=0 preemptoff= locks=0 dying=0 spinning=false blocked=false lockedg=nil
  G1: status=4(force gc (idle)) m=nil lockedm=nil
  G8: status=1() m=nil lockedm=nil
  G11: status=2(sleep) m=2 lockedm=nil
SIGQUIT: quit
PC=0x484d49 m=0 sigcode=0

goroutine 0 gp=0x547f80 m=0 mp=0x547f80 [idle]:
runtime.futex(0x0, 0x80)
	/go/src/runtime/sys_linux_amd64.s:557 +0x21 fp=0x7ffd0 sp=0x7ffc8 pc=0x47e2a1

goroutine 11 gp=0x2b9b70842000 m=2 mp=0x547f80 [running]:
	goroutine running on other thread; stack unavailable
created by main.main in goroutine 1
	/my code/main.go:6 +0x65

-----

SIGQUIT: quit
goroutine 11 gp=0x2b9b70842000 m=2 mp=0x547f80 [running]:
sync/atomic.(*Bool).Load(...)
	/go/src/sync/atomic/type.go:18
main.(*Ring[...]).spin(0x1?, {0x2, 0x3})
	/my code/main.go:5 +0x9 fp=0x2b9b708007e0 sp=0x2b9b708007d8 pc=0x484d49
created by main.main in goroutine 1
	/my code/main.go:6 +0x65
`

func TestLogDoesNotDependOnHowOutputArrives(t *testing.T) {
	running := &Goroutine{ID: 11, Stack: []Frame{
		{"sync/atomic.(*Bool).Load", "/go/src/sync/atomic/type.go", 18},
		{"main.(*Ring[...]).spin", "/my code/main.go", 5},
	}}
	want := &Record{End: Hung, Beats: 2, Events: []Event{{"passes", "4", 1}}, Output: "no newlinehello\n", Dump: &Dump{
		Processors: []Processor{{0, "2", running}},
		Goroutines: []*Goroutine{{ID: 1, Waiting: "force gc (idle)"}, {ID: 8, Runnable: true}, running},
	}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		log := newLog(nil)
		for rest := hungOutput; rest != ""; {
			n := min(len(rest), 1+random.IntN(200))
			log.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if got := log.record(Hung, 0, 0); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v with %+v\nwant %+v", got, got.Dump, want)
		}
	}
}

func TestLogIsBounded(t *testing.T) {
	log := newLog([]string{"enough"})
	for range 200 {
		log.Write([]byte(strings.Repeat("x", 50_000)))
		log.Write([]byte(strings.Repeat("gmplint: event\n", 1000)))
	}
	log.Write([]byte("last words\ngmplint: enough\n"))
	select {
	case <-log.stop:
	default:
		t.Error("a flood hid the event that ends the run")
	}
	record := log.record(Stopped, 0, 0)
	if len(record.Output) > 2*maxOutput || len(record.Events) > maxEvents || !strings.HasSuffix(record.Output, "last words\n") {
		t.Errorf("kept %d bytes and %d events, ending in %q", len(record.Output), len(record.Events), record.Output[len(record.Output)-20:])
	}
}
