package knowledge

import (
	"go/types"
	"slices"
	"strings"
)

// A Model says how to run a library function abstractly.
type Model uint8

const (
	Opaque Model = iota // it may do anything with its operands, also wait and signal

	Pure         // it neither keeps nor changes its operands, and orders nothing
	CallsBack    // Plain, and it calls its func operand before it returns
	WalksTree    // likewise, until that returns an error
	RangesShared // Opaque, and it then calls its func operand, until that returns false
	Plain        // it may keep or change its operands, but orders nothing
	MakesError   // Pure, and its result is not nil
	Halts        // it ends the process or the goroutine
	MarksFailed
	Yields

	// Objects that are not safe for concurrent use.
	ChangesReceiver
	ReadsReceiver
	MakesStateful // returns such an object behind an interface
	WrapsStreams  // returns a reader or writer that uses those it is given
	WrapsReader   // likewise, but has state of its own
	WritesStream  // to its first operand
	DrainsStream  // its first operand
	CopiesStream  // from its second operand to its first

	// From here on, they coordinate goroutines.
	LocksMutex
	ReadLocksMutex
	TriesMutex
	UnlocksMutex
	ReadUnlocksMutex
	AddsToGroup
	LeavesGroup
	WaitsForGroup
	StartsInGroup
	CallsOnce
	MakesOnce
	MakesCond
	WaitsOnCond
	WakesCond
	LoadsAtomic
	StoresAtomic
	SwapsAtomic
	ComparesAtomic
	AddsAtomic
	MakesTimerChannel
	MakesTickerChannel
	MakesTimerObject
	MakesTickerObject
	StartsLater
	StartsOnCancel
	DisarmsTimer
	RearmsTimer
	MakesRootContext
	PassesContext
	MakesCancelContext
	MakesTimedContext
	CancelsContext // the func that those two return
	GivesDone
	GivesContextError
	RelaysSignals
	StopsSignals
	OpensPipe
	ReadsPipe
	WritesPipe
	ClosesPipe
	RunsTest
	PausesTest
	WaitsForBubble
)

// Coordinates reports whether the function starts, orders or wakes goroutines.
func (m Model) Coordinates() bool { return m >= LocksMutex }

// ModelOf returns the model of fn, which may be nil. A name is evidence only if the body is out of sight.
func ModelOf(fn *types.Func, hasBody bool) Model {
	if fn == nil || fn.Pkg() == nil {
		if fn != nil {
			return Pure // error.Error
		}
		return Opaque
	}
	row := Of(fn)
	switch {
	case row.Lock != 0:
		return lockModel(row.Lock)
	case row.Atomic != "":
		return atomicModels[row.Atomic]
	case row.Contract == Exits || row.Contract == Aborts:
		return Halts
	}
	if model := lookup(modelRows, fn); model != Opaque || hasBody {
		return model
	}
	return guessModel(fn)
}

func lockModel(op LockOp) Model {
	switch op {
	case Acquire:
		return LocksMutex
	case Acquire | ForReading:
		return ReadLocksMutex
	case Release:
		return UnlocksMutex
	case Release | ForReading:
		return ReadUnlocksMutex
	}
	return TriesMutex
}

var atomicModels = map[AtomicOp]Model{
	AtomicLoad: LoadsAtomic, AtomicStore: StoresAtomic, AtomicSwap: SwapsAtomic, AtomicCompareAndSwap: ComparesAtomic, AtomicAdd: AddsAtomic,
}

// models follows the documentation of Go 1.26. It has a table to itself because
// most of its entries cover a whole package or type.
var models = []struct {
	owners, names string
	model         Model
}{
	{"sync.WaitGroup", "Add", AddsToGroup},
	{"sync.WaitGroup", "Done", LeavesGroup},
	{"sync.WaitGroup", "Wait", WaitsForGroup},
	{"sync.WaitGroup", "Go", StartsInGroup},
	{"sync.Once", "Do", CallsOnce},
	{"sync", "OnceFunc OnceValue OnceValues", MakesOnce},
	{"sync", "NewCond", MakesCond},
	{"sync.Cond", "Wait", WaitsOnCond},
	{"sync.Cond", "Signal Broadcast", WakesCond},
	{"runtime", "Gosched", Yields},
	{"runtime", "NumCPU GOMAXPROCS KeepAlive LockOSThread UnlockOSThread", Pure},
	{"time", "Sleep", Yields},
	{"time", "After", MakesTimerChannel},
	{"time", "Tick", MakesTickerChannel},
	{"time", "NewTimer", MakesTimerObject},
	{"time", "NewTicker", MakesTickerObject},
	{"time", "AfterFunc", StartsLater},
	{"time.Timer time.Ticker", "Stop", DisarmsTimer},
	{"time.Timer time.Ticker", "Reset", RearmsTimer},
	{"context", "Background TODO WithoutCancel", MakesRootContext},
	{"context", "AfterFunc", StartsOnCancel},
	{"context", "WithValue", PassesContext},
	{"context", "WithCancel WithCancelCause", MakesCancelContext},
	{"context", "WithTimeout WithTimeoutCause WithDeadline WithDeadlineCause", MakesTimedContext},
	{"context.Context", "Done", GivesDone},
	{"context.Context", "Err", GivesContextError},
	{"context", "Cause", GivesContextError},
	{"context.Context", "Deadline Value", Pure},
	{"os/signal", "Notify", RelaysSignals},
	{"os/signal", "Stop", StopsSignals},
	{"io", "Pipe", OpensPipe},
	{"io.PipeReader", "Read", ReadsPipe},
	{"io.PipeWriter", "Write", WritesPipe},
	{"io.PipeReader io.PipeWriter", "Close CloseWithError", ClosesPipe},
	{"testing.T", "Run", RunsTest},
	{"testing.T", "Parallel", PausesTest},
	{"testing/synctest", "Wait", WaitsForBubble},
	{"testing.common testing.TB", "Error Errorf Fail", MarksFailed},
	{"testing.common testing.TB", "Helper Log Logf Name TempDir Failed", Pure},

	{"io", "Copy CopyBuffer", CopiesStream},
	{"io io/ioutil", "ReadAll", DrainsStream},
	{"io", "WriteString", WritesStream},
	{"fmt", "Fprint Fprintf Fprintln", WritesStream},
	{"bufio", "NewReader NewReaderSize NewScanner", WrapsReader},
	{"encoding/json", "NewDecoder", WrapsReader},
	{"encoding/csv", "NewReader", WrapsReader},
	{"io", "MultiWriter", WrapsStreams},
	{"encoding/json encoding/gob encoding/xml", "NewEncoder", WrapsStreams},
	{"bytes.Buffer strings.Builder", "Len Cap String", ReadsReceiver},
	{"bytes.Buffer", "Bytes Available AvailableBuffer Peek", ReadsReceiver},
	{"net/http.Header", "Get Values Clone", ReadsReceiver},
	{"net/url.Values", "Get Has Encode", ReadsReceiver},
	{"net/http.Header net/url.Values", "Add Set Del", ChangesReceiver},
	{"container/list.List", "Len Front Back", ReadsReceiver},
	{"bufio.Reader bufio.Writer", "Size Buffered", ReadsReceiver},
	{"bufio.Scanner", "Bytes Err Text", ReadsReceiver},
	{"bufio.Scanner", "Buffer Split", Plain},
	{"encoding/json.Encoder encoding/gob.Encoder encoding/xml.Encoder", "Encode", WritesStream},
	{"bytes.Buffer strings.Builder bufio.Reader bufio.Writer bufio.Scanner container/list.List math/rand.Rand math/rand/v2.Rand " +
		"encoding/csv.Reader encoding/csv.Writer encoding/json.Decoder compress/gzip.Writer archive/tar.Writer archive/zip.Writer text/tabwriter.Writer",
		others, ChangesReceiver},
	{"crypto/md5 crypto/sha1 crypto/sha256 crypto/sha512 crypto/hmac hash/adler32 hash/crc32 hash/crc64", "New", MakesStateful},
	{"hash/fnv", "New32 New32a New64 New64a", MakesStateful},
	{"hash/crc32", "NewIEEE", MakesStateful},

	{"errors", "New", MakesError},
	{"fmt", "Errorf", MakesError},
	{"sort", "Slice SliceStable Search", CallsBack},
	{"slices", "ContainsFunc IndexFunc DeleteFunc SortFunc SortStableFunc BinarySearchFunc MinFunc MaxFunc", CallsBack},
	{"slices", "Collect AppendSeq Sorted", CallsBack},
	{"maps", "DeleteFunc Collect Insert", CallsBack},
	{"sync.Map", "Range", RangesShared},
	{"path/filepath", "Walk WalkDir", WalksTree},
	{"io/fs", "WalkDir", WalksTree},
	{"errors", "As", Plain},
	{"fmt", "Sscan Sscanf Sscanln Scan Scanf Scanln Fscan Fscanf Fscanln", Plain},
	{"errors fmt log log.Logger log/slog log/slog.Logger strings bytes strconv unicode unicode/utf8 math math/bits math/rand math/rand/v2 " +
		"time time.Time time.Duration path cmp", others, Pure},
	{"slices maps sort encoding/json encoding/hex encoding/binary regexp regexp.Regexp net/url net/url.URL path/filepath", others, Plain},
}

var modelRows = func() map[key]Model {
	rows := map[key]Model{}
	for _, m := range models {
		for _, k := range (entry{owners: m.owners, names: m.names}).keys() {
			rows[k] = m.model
		}
	}
	return rows
}()

// CarriesNoSignal reports whether a callee that gets a value of this type cannot use it to wake or wait for anyone.
func CarriesNoSignal(t types.Type) bool {
	if _, basic := t.Underlying().(*types.Basic); basic {
		return true
	}
	return slices.Contains([]string{"context.Context", "time.Time", "testing.T", "testing.B", "testing.TB"}, TypeName(t)) ||
		t == types.Universe.Lookup("error").Type()
}

// RunsGoroutines reports whether a dependency's purpose is to run its users' funcs, so that its bodies are worth their cost.
func RunsGoroutines(path string) bool {
	return slices.ContainsFunc([]string{"golang.org/x/sync/errgroup", "github.com/oklog/run", "github.com/sourcegraph/conc"}, func(root string) bool {
		return unvendored(path) == root || strings.HasPrefix(path, root+"/")
	})
}

// ClosingMethods are the names by which, in order of preference, Go types offer to release what they own.
func ClosingMethods() []string { return []string{"Close", "Shutdown", "Stop"} }

// Walks reports whether the func operand is called once for each of some items.
func (m Model) Walks() bool { return m == WalksTree || m == RangesShared }
