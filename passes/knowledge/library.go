package knowledge

const (
	atomicIntegers = "sync/atomic.Int32 sync/atomic.Int64 sync/atomic.Uint32 sync/atomic.Uint64 sync/atomic.Uintptr"
	atomicTypes    = atomicIntegers + " sync/atomic.Bool sync/atomic.Pointer sync/atomic.Value"
)

// library follows the documentation of Go 1.26, and for [Block] the sources that
// it names. A test requires that each function exists and is listed once.
var library = []entry{
	// Synchronisation.
	{"sync.WaitGroup", "Add", Row{Contract: GroupAdd}},
	{"sync.WaitGroup", "Done", Row{Contract: GroupDone}},
	{"sync.WaitGroup", "Wait", Row{Contract: GroupWait, Conduct: Parks}},
	{"sync.WaitGroup", "Go", Row{Contract: GroupGo}},
	{"sync.Mutex sync.RWMutex", "Lock", Row{Contract: Lock, Conduct: Locks, Lock: Acquire}},
	{"sync.Mutex sync.RWMutex", "Unlock", Row{Contract: Unlock, Conduct: Locks, Lock: Release}},
	{"sync.Mutex", "TryLock", Row{Contract: Lock, Lock: Acquire | IfAvailable}},
	{"sync.RWMutex", "RLock", Row{Contract: Lock, Conduct: Locks, Lock: Acquire | ForReading}},
	{"sync.RWMutex", "RUnlock", Row{Contract: Unlock, Conduct: Locks, Lock: Release | ForReading}},
	{"sync.RWMutex", "TryLock", Row{Contract: Lock, Conduct: Inspects, Lock: Acquire | IfAvailable}},
	{"sync.RWMutex", "TryRLock", Row{Contract: Lock, Conduct: Inspects, Lock: Acquire | IfAvailable | ForReading}},
	{"sync.Locker", "Lock", Row{Conduct: Locks, Lock: Acquire}},
	{"sync.Locker", "Unlock", Row{Conduct: Locks, Lock: Release}},
	{"sync", "NewCond", Row{Contract: Constructs}},
	{"sync.Cond", "Signal Broadcast", Row{Contract: CondWake}},
	{"sync.Cond", "Wait", Row{Contract: CondWait, Conduct: Parks}},
	{"sync.Once", "Do", Row{Contract: RunsOnce}},
	{"sync", "OnceFunc OnceValue OnceValues", Row{Contract: WrapsFunc}},
	{"sync.Map", "Load", Row{Conduct: Inspects}},
	{"sync.Map", "Range", Row{Contract: RunsMany}},
	{"golang.org/x/sync/semaphore", "NewWeighted", Row{Contract: Constructs}},
	{"golang.org/x/sync/semaphore.Weighted", "Acquire", Row{Contract: AcquiresAll}},
	{"golang.org/x/sync/semaphore.Weighted", "Release", Row{Contract: Releases}},

	// Atomics. The receiver, or the first argument, is the address.
	{atomicTypes, "Load", Row{Atomic: AtomicLoad, Contract: ReadsAtomic, First: LoadsAtomically}},
	{atomicTypes, "Store", writesAtomic(AtomicStore)},
	{atomicTypes, "Swap", writesAtomic(AtomicSwap)},
	{atomicTypes, "CompareAndSwap", writesAtomic(AtomicCompareAndSwap)},
	{atomicIntegers, "Add", writesAtomic(AtomicAdd)},
	{atomicIntegers, "And", writesAtomic(AtomicAnd)},
	{atomicIntegers, "Or", writesAtomic(AtomicOr)},
	{"sync/atomic", forIntegers("Load") + "LoadPointer", Row{Atomic: AtomicLoad, Contract: ReadsAtomic, First: LoadsAtomically}},
	{"sync/atomic", forIntegers("Store") + "StorePointer", writesAtomic(AtomicStore)},
	{"sync/atomic", forIntegers("Swap") + "SwapPointer", writesAtomic(AtomicSwap)},
	{"sync/atomic", forIntegers("CompareAndSwap") + "CompareAndSwapPointer", writesAtomic(AtomicCompareAndSwap)},
	{"sync/atomic", forIntegers("Add"), writesAtomic(AtomicAdd)},
	{"sync/atomic", forIntegers("And"), writesAtomic(AtomicAnd)},
	{"sync/atomic", forIntegers("Or"), writesAtomic(AtomicOr)},

	// The runtime.
	{"runtime", "Gosched", Row{Contract: Pauses, Conduct: Parks}},
	{"runtime", "Goexit", Row{Contract: Aborts, Conduct: Parks}},
	{"runtime", "GC", Row{Conduct: Parks}},
	{"runtime", "NumGoroutine", Row{Contract: CountsGoroutines, Conduct: Inspects}},
	{"runtime", "NumCPU GOMAXPROCS", Row{Input: Processors}},
	{"runtime", "KeepAlive", Row{Conduct: Computes, First: Ignores}},
	{"runtime", "SetFinalizer", Row{First: Ignores}},
	{"runtime", "LockOSThread", Row{Conduct: Computes, Block: LockedThread}},
	{"runtime", "UnlockOSThread", Row{Conduct: Computes, Block: UnlockedThread}},
	{"runtime/pprof", "Do", Row{Contract: RunsOnce}},
	{"runtime/trace", "WithRegion", Row{Contract: RunsOnce}},
	{"internal/bytealg", others, Row{Conduct: Inspects}},

	// Time.
	{"time", "Sleep", Row{Contract: Pauses, Conduct: Parks, Block: Sleeps}},
	{"time", "Now Since Until", Row{Conduct: ReadsClock}},
	{"time", "After Tick", Row{Contract: TimerChannel, Conduct: MakesTimer}},
	{"time", "NewTimer NewTicker", Row{Contract: Constructs, Conduct: MakesTimer}},
	{"time", "AfterFunc", Row{Contract: RunsLater}},
	{"time.Timer", "Stop", Row{Contract: StopsTimer, Conduct: Works}},
	{"time.Ticker", "Stop", Row{Conduct: Works}},
	{"time.Time", "UnmarshalBinary UnmarshalJSON UnmarshalText GobDecode", Row{First: Overwrites}},
	{"time.Time time.Duration", others, Row{Conduct: Computes}},

	// Contexts and signals.
	{"context", "Background TODO WithoutCancel", Row{Contract: RootContext}},
	{"context", "WithValue", Row{Contract: ChildContext}},
	{"context", "WithCancel WithCancelCause", Row{Contract: CancelContext}},
	{"context", "WithTimeout WithTimeoutCause WithDeadline WithDeadlineCause", Row{Contract: TimedContext}},
	{"context", "AfterFunc", Row{Contract: RunsLater}},
	{"context", "Cause", Row{Conduct: ReadsContext}},
	{"context.Context", "Err", Row{Conduct: ReadsContext}},
	{"context.Context", "Done", Row{Conduct: GetsDone}},
	{"context.Context", "Deadline Value", Row{Conduct: Computes}},
	{"os/signal", "NotifyContext", Row{Contract: SignalContext}},
	{"os/signal", "Notify", Row{Contract: NotifiesSignals}},

	// Files. Read and Write of an *os.File hold no thread for sure: it may be a pipe or a terminal.
	{"os io/ioutil", "ReadFile", Row{Block: FileSystem, Input: ReadsFile}},
	{"io/fs os.Root", "ReadFile", Row{Input: ReadsFile}},
	{"os io/ioutil", "WriteFile", Row{Contract: Writes, Block: FileSystem}},
	{"os", "Create CreateTemp MkdirAll Remove RemoveAll Rename", Row{Contract: Writes, Block: FileSystem}},
	{"os", "Mkdir Link Symlink Truncate Chmod Chown CopyFS", Row{Contract: Writes}},
	{"os.Root", "WriteFile Create Rename Remove RemoveAll Mkdir MkdirAll Link Symlink Chmod Chown", Row{Contract: Writes}},
	{"os", "Open OpenFile", Row{Block: FileSystem}},
	{"os", "Stat Lstat", Row{Conduct: Inspects, Block: FileSystem}},
	{"os", "IsExist IsNotExist", Row{Conduct: Computes}},
	{"os io/ioutil", "ReadDir", Row{Block: FileSystem, Input: Lists}},
	{"os.File", "ReadDir Readdir Readdirnames", Row{Block: FileSystem, Input: Lists}},
	{"os.File", "ReadAt WriteAt", Row{Block: FileSystem}},
	{"os.File", "Sync", Row{Block: Kernel}},
	{"io/fs", "ReadDir Glob", Row{Input: Lists}},
	{"io/fs", "WalkDir", Row{Contract: RunsMany}},
	{"io/fs.FileInfo", "Size", Row{Input: Measures}},
	{"path/filepath", "Glob", Row{Block: FileSystem, Input: Lists}},
	{"path/filepath", "Walk WalkDir", Row{Contract: RunsMany, Block: FileSystem}},
	{"syscall golang.org/x/sys/unix", "Mmap", Row{Input: Maps}},

	// Processes.
	{"os", "Exit", Row{Contract: Exits, Conduct: Parks}},
	{"syscall", "Exit", Row{Contract: Exits}},
	{"syscall", "Exec", Row{Contract: Aborts}},
	{"os.Process", "Wait", Row{Block: ChildProcess}},
	{"os/exec.Cmd", "CombinedOutput Output Run Wait", Row{Block: ChildProcess}},
	{"os/exec.Cmd", "StdinPipe", Row{Contract: FeedsCommand}},
	{"flag flag.FlagSet", "Visit VisitAll", Row{Contract: RunsMany}},
	{"flag flag.FlagSet", "Int Int64 Uint Uint64", Row{Input: Parses}},
	{"flag flag.FlagSet", "Args", Row{Input: Lists}},

	// Streams and buffers.
	{"io os net", "Pipe", Row{Contract: MakesPipe}},
	{"io io/ioutil", "ReadAll", Row{Input: ReadsAll}},
	{"io", "Copy CopyBuffer", Row{Input: Copies}},
	{"io", "LimitReader NewSectionReader", Row{Input: Limits}},
	{"io", "NopCloser", Row{Input: Wraps}},
	{"bufio strings", "NewReader", Row{Input: Wraps}},
	{"bufio.Reader", "Peek ReadLine ReadSlice", Row{First: Lends}},
	{"bufio.Scanner", "Bytes", Row{First: Lends}},
	{"bufio.Scanner", "Scan", Row{First: Overwrites, Input: Advances}},
	{"bytes", "NewReader", Row{First: Narrows, Input: Wraps}},
	{"bytes", "NewBuffer NewBufferString", Row{Input: Wraps}},
	{"bytes.Buffer", "Bytes", Row{First: Lends, Input: Gathered}},
	{"bytes.Buffer", "ReadFrom", Row{Input: Copies}},
	{"bytes.Buffer", "Truncate", Row{First: Overwrites}},
	{"bytes.Buffer strings.Builder", "String", Row{Input: Gathered}},
	{"bytes.Buffer strings.Builder", "Write WriteString", Row{First: Extends, Input: Gathers}},
	{"bytes.Buffer strings.Builder", "WriteByte WriteRune", Row{First: Extends}},
	{"bytes.Buffer strings.Builder strings.Reader", "Reset", Row{First: Overwrites}},
	{"encoding/json.Decoder", "More", Row{Input: Advances}},

	// The network and databases.
	{"net.Listener", "Accept", Row{Contract: Serves}},
	{"net.TCPListener", "Accept AcceptTCP", Row{Contract: Serves}},
	{"net.UnixListener", "Accept AcceptUnix", Row{Contract: Serves}},
	{"net.PacketConn", "ReadFrom", Row{Contract: Serves}},
	{"net.UDPConn", "ReadFrom ReadFromUDP ReadFromUDPAddrPort ReadMsgUDP", Row{Contract: Serves}},
	{"net.UnixConn", "ReadFrom ReadFromUnix", Row{Contract: Serves}},
	{"net/http net/http.Server", "Serve ServeTLS ListenAndServe ListenAndServeTLS", Row{Contract: Serves}},
	{"net/http.Server", "Shutdown", Row{Contract: ShutsDown}},
	{"net/http net/http.Client", "Post PostForm", Row{Contract: Writes}},
	{"net/http", "NewRequest NewRequestWithContext", Row{Contract: MakesRequest}},
	{"net/http", "MaxBytesReader", Row{Input: Limits}},
	{"net/http.Header net/url.Values", "Add Set", Row{First: Overwrites}},
	{"net/http/fcgi", "Serve", Row{Contract: Serves}},
	{"net/rpc net/rpc.Server", "Accept ServeConn ServeCodec", Row{Contract: Serves}},
	{"net/smtp", "SendMail", Row{Contract: Writes}},
	{"database/sql.DB database/sql.Stmt database/sql.Tx", "Exec ExecContext", Row{Contract: Writes}},
	{"database/sql.Conn", "ExecContext", Row{Contract: Writes}},
	{"database/sql.Tx", "Commit", Row{Contract: Writes}},
	{"database/sql.Rows", "Next", Row{Input: Advances}},

	// Printing and logging.
	{"fmt", "Print Println", Row{Contract: Writes, Conduct: Works, Formats: Prints}},
	{"fmt", "Printf", Row{Contract: Writes, Conduct: Works, Formats: Prints | ByVerbs}},
	{"fmt", "Fprint Fprintln", Row{Formats: Prints | ToWriter}},
	{"fmt", "Fprintf", Row{Formats: Prints | ByVerbs | ToWriter}},
	{"fmt", "Append Appendln", Row{Formats: Prints}},
	{"fmt", "Appendf", Row{Formats: Prints | ByVerbs}},
	{"fmt", "Scan Scanf Scanln", Row{Contract: ReadsInput}},
	{"fmt", "Sprint Sprintln", Row{Conduct: Inspects, Formats: Prints}},
	{"fmt", "Sprintf", Row{Conduct: Inspects, Formats: Prints | ByVerbs}},
	{"fmt", "Errorf", Row{Conduct: Computes, Formats: Prints | ByVerbs}},
	{"log log.Logger", "Print Println", Row{Contract: Logs, Conduct: Works, Formats: Prints}},
	{"log log.Logger", "Printf", Row{Contract: Logs, Conduct: Works, Formats: Prints | ByVerbs}},
	{"log log.Logger", "Output", Row{Contract: Logs}},
	{"log log.Logger", "Fatal Fatalf Fatalln Panic Panicf Panicln", Row{Contract: Aborts}},
	{"log/slog", "Debug Info Warn Error", Row{Contract: Logs, Conduct: Works}},
	{"log/slog.Logger", "Debug Info Warn Error", Row{Contract: Logs}},
	{"log/slog log/slog.Logger", "DebugContext InfoContext WarnContext ErrorContext Log LogAttrs", Row{Contract: Logs}},

	// Computation.
	{"math math/bits math/cmplx unicode", others, Row{Conduct: Computes}},
	{"errors", "Is New", Row{Conduct: Computes}},
	{"bytes", "Equal Contains", Row{Conduct: Inspects}},
	{"bytes slices strings", "Repeat", Row{Input: Repeats}},
	{"strings", "Fields Split", Row{Input: Splits}},
	{"strconv", "Atoi ParseInt ParseUint", Row{Input: Parses}},
	{"slices", "Contains Index Equal", Row{Conduct: Inspects}},
	{"slices", "Reverse Sort SortFunc SortStableFunc", Row{First: Overwrites}},
	{"maps", "Copy", Row{First: Overwrites}},
	{"sort", "Float64s Ints Strings", Row{First: Overwrites}},
	{"sort", "Slice SliceStable", Row{Contract: RunsMany, First: Overwrites}},
	{"sort", "Search", Row{Contract: RunsMany}},
	{"go/ast", "Walk Inspect", Row{Contract: RunsMany}},

	// Tests.
	{"testing.T", "Run", Row{Contract: RunsSubtest}},
	{"testing.T", "Parallel", Row{Contract: GoesParallel}},
	{"testing.B", "Run", Row{Contract: RunsOnce}},
	{"testing.common testing.TB", "Fatal Fatalf FailNow Skip Skipf SkipNow", Row{Contract: Aborts}},
}

func writesAtomic(op AtomicOp) Row {
	return Row{Atomic: op, Contract: WritesAtomic, First: StoresAtomically}
}

func forIntegers(op string) string {
	return op + "Int32 " + op + "Int64 " + op + "Uint32 " + op + "Uint64 " + op + "Uintptr "
}
