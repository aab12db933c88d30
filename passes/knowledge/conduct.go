package knowledge

import (
	"go/types"
	"strings"
)

// A Conduct is what a library function does for a goroutine that runs alone,
// where its body does not show it.
type Conduct uint8

const (
	MayPark    Conduct = iota // nothing is known
	Parks                     // it yields, sleeps or does not return
	Computes                  // its result follows from its arguments alone
	KeepsEmpty                // and is empty, or false, if its first argument is empty
	Inspects                  // or also from the memory that they point to
	Searches                  // it applies its func argument to the elements of a slice
	Locks                     // it takes or releases a lock, at once when nobody else has it
	Records                   // it logs, or updates a metric
	Works                     // it changes something, and returns without parking
	ReadsClock
	MakesTimer

	ReadsContext   // Context.Err and the like
	GetsDone       // Context.Done
	DerivesContext // its result is finished when its first argument is

	NewError      // it returns an error that wraps those among its arguments
	MatchesError  // errors.Is
	ExtractsError // errors.As
	AsksTransient // Timeout and Temporary

	// The stream of each of these is the receiver, or else the first argument.
	ReadsStream   // it fails at once, for ever, after the end of the input or a Close
	DecodesStream // and after any other error too
	Accepts       // it waits for a connection or a packet, and only a Close makes it fail for ever
	Scanned       // it gives what the last read left, which is nothing at the end
	SetsDeadline  // it fails only after a Close
	SendsOnStream
	ClosesStream
	SharesStream // its result reads from its argument
	OpensBuffer  // its result reads from memory
	Dials        // it fails at once for as long as nothing listens
)

// ConductOf returns the conduct of a function or an interface method, which may be nil.
func ConductOf(fn *types.Func) Conduct {
	if conduct := Of(fn).Conduct; fn == nil || conduct != MayPark {
		return conduct
	}
	if fn.Pkg() == nil {
		return Computes // the Error method of an error
	}
	if contract := Of(fn).Contract; contract == Aborts || contract == Exits {
		return Parks
	}
	isPlain := fn.Signature().Recv() == nil && !takesFunc(fn)
	switch path := fn.Pkg().Path(); path {
	case "strings", "strconv":
		if isPlain && !strings.HasPrefix(fn.Name(), "Append") {
			return Computes
		}
	case "math/rand", "math/rand/v2":
		if isPlain {
			return Works
		}
	default:
		if isTelemetry(path) && !GuessEnds(fn) {
			return Records
		}
	}
	return MayPark
}

// isTelemetry reports whether a package is a well-known one for logs or metrics.
func isTelemetry(path string) bool {
	switch path {
	case "go.uber.org/zap", "github.com/sirupsen/logrus", "github.com/rs/zerolog", "github.com/rs/zerolog/log",
		"k8s.io/klog", "k8s.io/klog/v2", "github.com/golang/glog", "github.com/go-logr/logr", "github.com/hashicorp/go-hclog",
		"github.com/go-kit/log", "github.com/go-kit/log/level", "github.com/go-kit/kit/log", "github.com/go-kit/kit/log/level",
		"github.com/prometheus/client_golang/prometheus", "go.opentelemetry.io/otel/metric", "github.com/hashicorp/go-metrics", "github.com/armon/go-metrics":
		return true
	}
	return false
}

// ConductOfMethod returns the conduct that a method promises by implementing a
// well-known interface, such as io.Reader, net.Listener or a stream of gRPC.
func ConductOfMethod(fn *types.Func) Conduct {
	signature := fn.Signature()
	if signature.Recv() == nil || !ReturnsError(signature) {
		return MayPark
	}
	var shape strings.Builder
	shape.WriteString(fn.Name())
	for _, list := range [...]*types.Tuple{signature.Params(), signature.Results()} {
		for v := range list.Variables() {
			shape.WriteString(" " + v.Type().String())
		}
	}
	switch shape.String() {
	case "Read []byte int error", "ReadByte byte error", "ReadRune rune int error":
		return ReadsStream
	case "Write []byte int error":
		return SendsOnStream
	case "Accept net.Conn error":
		return Accepts
	case "Close error":
		return ClosesStream
	case "SetDeadline time.Time error", "SetReadDeadline time.Time error":
		return SetsDeadline
	}
	if fn.Name() == "Recv" || fn.Name() == "RecvMsg" {
		if method, _, _ := types.LookupFieldOrMethod(signature.Recv().Type(), true, nil, "RecvMsg"); method != nil && method.Pkg().Path() == "google.golang.org/grpc" {
			return DecodesStream
		}
	}
	return MayPark
}

// IsLogger reports whether a function has the form of log.Printf or slog.Info:
// it takes any number of operands of any type, and returns nothing.
func IsLogger(signature *types.Signature) bool {
	if !signature.Variadic() || signature.Results().Len() > 0 {
		return false
	}
	// An assertion has that form too, after the test that it fails.
	if first, _, _ := types.LookupFieldOrMethod(signature.Params().At(0).Type(), false, nil, "Errorf"); first != nil {
		return false
	}
	operands, ok := signature.Params().At(signature.Params().Len() - 1).Type().(*types.Slice)
	if !ok {
		return false // the string of append
	}
	_, isStruct := operands.Elem().Underlying().(*types.Struct) // a field of a structured log
	return isStruct || types.IsInterface(operands.Elem())
}

// HonoursContext reports whether a function takes a context first and returns an error.
// By the convention of package context it then fails at once if that context is done.
func HonoursContext(signature *types.Signature) bool {
	return signature.Params().Len() > 0 && TypeName(signature.Params().At(0).Type()) == "context.Context" && ReturnsError(signature)
}

// ReturnsError reports whether the last result is an error.
func ReturnsError(signature *types.Signature) bool {
	results := signature.Results()
	return results.Len() > 0 && types.Identical(results.At(results.Len()-1).Type(), types.Universe.Lookup("error").Type())
}

// ChannelClosers returns the methods of its own type after which a well-known
// library closes the channel in a field, or the one that a function returns. It
// reports whether the library also does so unasked, when its server hangs up.
func ChannelClosers(handle types.Object) (methods []string, unasked bool) {
	if handle.Pkg() == nil {
		return nil, false
	}
	switch handle.Pkg().Path() + " " + handle.Name() {
	case "github.com/fsnotify/fsnotify Events", "github.com/fsnotify/fsnotify Errors",
		"github.com/redis/go-redis/v9 Channel", "github.com/go-redis/redis/v8 Channel",
		"github.com/IBM/sarama Messages", "github.com/IBM/sarama Errors", "github.com/Shopify/sarama Messages", "github.com/Shopify/sarama Errors":
		return []string{"Close"}, false
	case "k8s.io/apimachinery/pkg/watch ResultChan", "go.etcd.io/etcd/client/v3 Watch", "go.etcd.io/etcd/client/v3 KeepAlive",
		"github.com/rabbitmq/amqp091-go Consume", "github.com/rabbitmq/amqp091-go NotifyClose", "github.com/streadway/amqp Consume", "github.com/streadway/amqp NotifyClose":
		return nil, true
	}
	return nil, false
}

func takesFunc(fn *types.Func) bool {
	for param := range fn.Signature().Params().Variables() {
		if _, ok := param.Type().Underlying().(*types.Signature); ok {
			return true
		}
	}
	return false
}

// OnlyLooks reports whether a function of this conduct changes nothing, and waits for nothing.
func (c Conduct) OnlyLooks() bool { return c == Computes || c == KeepsEmpty || c == Inspects }
