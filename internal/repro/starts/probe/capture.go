//go:build go1.21

package probe

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The events of the capture experiment. The first three have the details TASK USE "AT START" "SEEN".
const (
	EventStale    = "stale"    // the loop wrote the storage between a start and a use
	EventKept     = "kept"     // the loop went on to write, but not to what the task uses
	EventEarly    = "early"    // the use came before the loop wrote anything
	EventRepeated = "repeated" // the loop wrote or started again after a start
	EventEnough   = "enough"   // so many uses were sound that a longer run is not worth its time
)

// BranchesVariable is set to count it as a use when a task comes to the branch that holds one.
const BranchesVariable = "GMPLINT_BRANCHES"

// AtBranches guards those gates.
var AtBranches = os.Getenv(BranchesVariable) != ""

const (
	maxSnapshotBytes = 256 << 20
	enoughTasks      = maxTasks / 2
	useLimit         = 3 * time.Second
)

// A view is storage that a task shares with its loop.
type view struct {
	share   // as it is now
	atStart storage
	used    bool
	written []write
}

type share struct {
	index  int
	live   storage
	handed bool // the task gets it as an argument, so beginning is a use
}

// A write is certain if it is known to have happened, even if it changed nothing.
type write struct {
	extent
	certain bool
}

type writeCount struct{ certain, possible int }

var (
	shares        = map[int][]share{}     // by starting goroutine
	inTransit     = map[uintptr][]*task{} // by channel
	writes        writeCount
	snapshotBytes int
	seenUses      = map[string]bool{}
)

// Share and Hand name storage that the caller's next tasks will capture, or be given.
func Share(index int, operand any) { addShare(share{index, storage{reflect.ValueOf(operand)}, false}) }
func Hand(index int, operand any)  { addShare(share{index, storage{reflect.ValueOf(operand)}, true}) }

func addShare(s share) {
	id := goroutineID()
	mu.Lock()
	defer mu.Unlock()
	shares[id] = append(slices.DeleteFunc(shares[id], func(old share) bool { return old.index == s.index }), s)
}

// takeViews requires mu.
func (t *task) takeViews(starter int) {
	t.sawWrites = writes
	for _, s := range shares[starter] {
		if snapshotBytes += len(s.live.bytes()); snapshotBytes <= maxSnapshotBytes {
			t.views = append(t.views, &view{share: s, atStart: s.live.clone()})
		} else {
			unwatched("what they share is too large to follow")
		}
	}
	if t.number > 1 {
		reportOnce(EventRepeated)
	}
}

// Wrote follows an assignment by the loop.
func Wrote(operand any) {
	if noteWrite(true, operand) {
		runtime.Gosched() // the program may exit without waiting
	}
}

// Writing precedes a call by the loop that may overwrite the operands, or what they lead to.
func Writing(operands ...any) bool {
	noteWrite(false, operands...)
	return true
}

// noteWrite reports whether there is nothing left to hold the tasks for.
func noteWrite(certain bool, operands ...any) (shown bool) {
	mu.Lock()
	defer mu.Unlock()
	if len(tasks) == 0 {
		return false
	}
	if certain {
		writes.certain++
	} else {
		writes.possible++
	}
	reportOnce(EventRepeated)
	for _, operand := range operands {
		target := storage{reflect.ValueOf(operand)}
		if target.Kind() == reflect.Slice {
			target.Value = target.Slice(0, target.Cap())
		}
		w := write{target.extent(), certain}
		for _, t := range tasks {
			for _, v := range t.views {
				if t.ended || !v.live.extent().overlaps(w.extent) {
					continue
				}
				if !slices.Contains(v.written, w) {
					v.written = append(v.written, w)
				}
				shown = shown || certain && v.changed(w.extent)
			}
		}
	}
	if shown = !gatesOpen && (shown || control && certain); shown {
		openGates()
	}
	return shown
}

// changed compares the part of the view within e with its snapshot.
func (v *view) changed(e extent) bool {
	if v.live.Kind() == reflect.Map {
		return !reflect.DeepEqual(v.live.Interface(), v.atStart.Interface())
	}
	whole := v.live.extent()
	from, to := max(e.start, whole.start)-whole.start, min(e.end, whole.end)-whole.start
	return !slices.Equal(v.live.bytes()[from:to], v.atStart.bytes()[from:to])
}

func (t *task) receive() {
	t.hold()
	for _, v := range t.views {
		if v.handed {
			t.judgeUse(v.index, v.live)
		}
	}
}

// Sending precedes a send that hands storage to whichever goroutine receives it.
func Sending(channel any) {
	if t := newTask(goroutineID(), false); t != nil {
		mu.Lock()
		defer mu.Unlock()
		key := reflect.ValueOf(channel).Pointer()
		inTransit[key] = append(inTransit[key], t)
	}
}

// Received follows a receive from a channel of that type. The task ends with its first use.
func Received(channel any) {
	g, key := stacks.Current(), reflect.ValueOf(channel).Pointer()
	mu.Lock()
	queue := inTransit[key]
	if len(queue) > 0 {
		inTransit[key] = queue[1:]
	}
	mu.Unlock()
	if len(queue) > 0 && queue[0].claim(g) {
		defer queue[0].end()
		queue[0].receive()
	}
}

// Use is the gate before a use of shared storage.
func Use(index int, operand any) {
	if t := currentTask(true); t != nil {
		t.hold()
		t.judgeUse(index, storage{reflect.ValueOf(operand)})
	}
}

func (t *task) judgeUse(index int, used storage) {
	mu.Lock()
	defer mu.Unlock()
	for _, v := range t.views {
		if !v.live.extent().overlaps(used.extent()) {
			continue
		}
		event := EventEarly
		// A loop that has started another task has come round, though its write may be out of the probes' sight.
		if v.isStale(used.extent(), writes.possible > t.sawWrites.possible || len(tasks) > t.number && len(seenUses) == 0) {
			event = EventStale
		} else if writes != t.sawWrites || len(tasks) > t.number {
			event = EventKept
		}
		if v.used = true; t.number == enoughTasks && event != EventStale {
			unwatched("the run was ended after " + strconv.Itoa(enoughTasks) + " goroutines")
			defer reportOnce(EventEnough)
		}
		if key := event + strconv.Itoa(index); !seenUses[key] {
			seenUses[key] = true
			before, now := v.describe(used)
			report(event, t.number, index, strconv.Quote(before), strconv.Quote(now))
		}
	}
}

// isStale tells the loop's writes from those of the tasks themselves, which can
// change the storage only after their first use.
func (v *view) isStale(used extent, mayHaveWritten bool) bool {
	changed := v.changed(used)
	for _, w := range v.written {
		if w.overlaps(used) && (w.certain || changed) {
			return true
		}
	}
	return changed && mayHaveWritten && !v.used
}

// describe shows the used part of the view, at the start and now.
func (v *view) describe(used storage) (before, now string) {
	old, whole, part := v.atStart, v.live.extent(), used.extent()
	if used.Kind() == reflect.Pointer && whole.start <= part.start && part.end <= whole.end {
		old = storage{reflect.NewAt(used.Type().Elem(), unsafe.Add(old.UnsafePointer(), part.start-whole.start))}
	} else {
		used = v.live
	}
	return format(reflect.Indirect(old.Value)), format(reflect.Indirect(used.Value))
}

// Detach makes the pointer or slice in a variable refer to a copy, for a control.
func Detach(variable any) {
	operand := reflect.ValueOf(variable).Elem()
	operand.Set(storage{operand}.clone().Value)
}

// HandCopy is Detach and Hand in one, for an expression.
func HandCopy(index int, operand any) any {
	copied := storage{reflect.ValueOf(operand)}.clone().Interface()
	Hand(index, copied)
	return copied
}

// Restore makes the pointer or slice in a variable refer to the copy that was
// taken when the calling task was started, for a control.
func Restore(index int, variable any) {
	t := currentTask(true)
	if t == nil {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	for _, v := range t.views {
		if v.index == index {
			v.live, v.written = v.atStart.clone(), nil
			reflect.ValueOf(variable).Elem().Set(v.live.Value)
		}
	}
}

// letUsesHappen gives the tasks their turn before the program ends.
func letUsesHappen() {
	caller := goroutineID()
	mu.Lock()
	openGates()
	mu.Unlock()
	settle(useLimit, func() bool { return len(unended(caller)) == 0 })
}
