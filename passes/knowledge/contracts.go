package knowledge

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A Contract is what a library function means for the goroutines around it.
// The entries follow the documentation of Go 1.26.
type Contract int

const (
	NoContract Contract = iota

	GroupAdd
	GroupDone
	GroupWait
	GroupGo
	RunsLater // runs its func argument on a goroutine of its own, maybe never
	RunsOnce  // has run its func argument when it returns
	RunsMany  // calls its func argument any number of times before it returns
	RunsSubtest
	RunsBubble   // runs its func argument, and waits for all the goroutines that it starts
	AwaitsBubble // waits until each of those has ended or is blocked
	OnceDo       // runs its func argument on the first call; later calls wait for that one
	GoesParallel
	Constructs // returns a new object that nothing else refers to
	WrapsFunc  // returns a func that calls its argument

	CondWake
	CondWait
	Lock
	Unlock
	AcquiresAll // a weighted semaphore, whose slots can be taken in one call
	Releases
	ReadsAtomic
	WritesAtomic
	CountsGoroutines
	Pauses

	RootContext
	ChildContext  // ends with its parent
	CancelContext // also returns the func that ends it
	TimedContext
	SignalContext
	NotifiesSignals
	TimerChannel
	StopsTimer

	MakesPipe
	FeedsCommand // returns the write end of a pipe
	ReadsInput
	Serves    // blocks while a server runs
	ShutsDown // makes Serve return at once, then drains

	Writes       // has an effect outside the process
	MakesRequest // prepares an HTTP request, whose method says whether it writes
	Logs
	Exits
	Aborts // ends the goroutine or fails the process
)

// TypeName returns "path.Name" for a named type or a pointer to one, or "".
func TypeName(t types.Type) string {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

var (
	abortName = regexp.MustCompile(`^(Fatal|Panic|Exit|FailNow$|Skip(f|Now)?$)`)
	logName   = regexp.MustCompile(`^((Print|Trace|Debug|Info|Notice|Warn|Warning|Error|Log|Msg)(f|ln|w|S|Context|Ctx)?)$`)
	serveName = regexp.MustCompile(`^(Run|Serve|Listen|Accept|Start|Wait|Main|Loop|Watch|ShowAndRun)`)
)

// ContractByName guesses the contract of a function whose body is out of
// sight, such as a logger's Fatal or a framework's Run. Each guess is one that
// can take a finding away; Logs stands for "neither blocks nor signals".
func ContractByName(fn *types.Func) Contract {
	switch name := fn.Name(); {
	case abortName.MatchString(name):
		return Aborts
	case logName.MatchString(name):
		return Logs
	case serveName.MatchString(name) && (fn.Pkg() == nil || !isCommandLibrary(fn.Pkg().Path())):
		return Serves
	}
	return NoContract
}

func isCommandLibrary(path string) bool {
	return path == "github.com/spf13/cobra" || strings.HasPrefix(path, "github.com/urfave/cli") || strings.HasPrefix(path, "gopkg.in/urfave/cli")
}

// IsCommandBody reports whether a field holds what a cobra or urfave/cli
// program does in place of main.
func IsCommandBody(field *types.Var) bool {
	name := field.Name()
	return (name == "Run" || name == "RunE" || name == "Action") && field.Pkg() != nil && isCommandLibrary(field.Pkg().Path())
}

var standardRoots = wordSet(`archive bufio builtin bytes cmp compress container context crypto database debug embed
	encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin
	reflect regexp runtime simd slices sort strconv strings structs sync syscall testing text time unicode unique unsafe
	uuid vendor weak`)

// IsStandard reports whether an import path lies in the standard library.
func IsStandard(path string) bool {
	root, _, _ := strings.Cut(path, "/")
	return standardRoots[root]
}

var (
	coordinatingTypes = wordSet(`sync.WaitGroup sync.Once sync.Cond sync.Mutex sync.RWMutex context.Context context.CancelFunc
		context.CancelCauseFunc net/http.Server testing.T time.Timer time.Ticker`)
	encoderTypes = wordSet(`bufio.Scanner encoding/json.Encoder encoding/json.Decoder encoding/gob.Encoder
		encoding/gob.Decoder encoding/xml.Encoder encoding/xml.Decoder archive/zip.Writer`)
	memoryWriters = wordSet(`bytes.Buffer strings.Builder hash.Hash hash.Hash32 hash.Hash64 hash/maphash.Hash
		net/http/httptest.ResponseRecorder`)
	processTypes   = wordSet(`os/exec.Cmd os.Process`)
	processMethods = wordSet(`Start Run Output CombinedOutput Signal Kill`)
	writeMethod    = regexp.MustCompile(`^(Write|Flush$|Sync$|Encode|ReadFrom$)`)
)

// Coordinates reports whether goroutines wait for each other through values
// of a standard type, given by its [TypeName].
func Coordinates(name string) bool {
	return coordinatingTypes[name] || strings.HasPrefix(name, "sync/atomic.")
}

// WrapsStream reports whether a standard type reads or writes a stream
// although it has no Read or Write method.
func WrapsStream(name string) bool { return encoderTypes[name] }

// WritesToMemory reports whether what is written to a standard type stays in the process.
func WritesToMemory(name string) bool { return memoryWriters[name] }

// ControlsProcess reports whether fn starts or signals another process, to unknown effect.
func ControlsProcess(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && processMethods[fn.Name()] && processTypes[TypeName(recv.Type())]
}

// IsWriteMethod reports whether a method of a standard stream sends data on.
func IsWriteMethod(name string) bool { return writeMethod.MatchString(name) }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsGroupWait reports whether fn, which may be nil, is the Wait of a WaitGroup or an errgroup.
func IsGroupWait(fn *types.Func) bool {
	return Of(fn).Contract == GroupWait || fn != nil && fn.FullName() == "(*golang.org/x/sync/errgroup.Group).Wait"
}

// HasCommandSignature reports whether a function can be the body of a cobra or urfave/cli command.
func HasCommandSignature(signature *types.Signature) bool {
	if results := signature.Results().Len(); results > 1 || results == 1 && !ReturnsError(signature) {
		return false
	}
	var params []string
	for param := range signature.Params().Variables() {
		name := TypeName(param.Type())
		if dot := strings.LastIndexByte(name, '.'); dot > 0 && isCommandLibrary(name[:dot]) {
			params = append(params, name[dot+1:])
		} else {
			params = append(params, param.Type().String())
		}
	}
	return slices.Contains([]string{"Command []string", "Context", "context.Context Command"}, strings.Join(params, " "))
}
