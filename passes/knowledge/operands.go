package knowledge

import (
	"go/types"
	"slices"
	"strings"
)

// A Treatment is what a library function does with the memory that one of its
// operands refers to. Source: the documentation of each library.
type Treatment uint8

const (
	Unstated     Treatment = iota // it may read or write
	Reads                         // it changes nothing
	Overwrites                    // it replaces what the operand refers to
	Extends                       // it changes the operand but keeps the bytes that it lent out
	Appends                       // it returns the operand, appended to
	Narrows                       // its result refers to the operand, or to parts of it
	Lends                         // it returns memory that belongs to the operand
	Recycles                      // it lends, and overwrites what it lent before
	Streams                       // it calls the operand's Read or Write method
	Forwards                      // its result passes Read or Write on to the operand
	Ignores                       // it does not look behind the operand
	Synchronises                  // it is safe for concurrent use and stores nothing of the user's
	LoadsAtomically
	StoresAtomically
)

// Later has the treatments of operands 1, 2 and 3. Variadic arguments are one operand.
type Later [3]Treatment

// OperandTreatment returns the contract of fn for an operand, where a receiver
// is operand 0. It is for functions whose bodies are out of sight.
func OperandTreatment(fn *types.Func, operand int) Treatment {
	if fn.Pkg() == nil {
		return Reads // error.Error
	}
	recv := fn.Signature().Recv()
	if t := Of(fn).treatment(operand); t != Unstated {
		return t
	}
	if recv != nil && operand == 0 {
		if fn.Pkg().Path() == "sync" {
			return Synchronises
		}
		if readers, ok := stateful[TypeName(recv.Type())]; ok {
			if slices.Contains(strings.Fields(readers), fn.Name()) {
				return Reads
			}
			return Extends
		}
	}
	if t := implemented(fn).treatment(operand); t != Unstated {
		return t
	}
	if onlyListedWrite[fn.Pkg().Path()] && (recv == nil || operand > 0) {
		return Reads
	}
	return Unstated
}

func (r Row) treatment(operand int) Treatment {
	switch {
	case operand == 0:
		return r.First
	case operand <= len(r.Later):
		return r.Later[operand-1]
	}
	return Unstated
}

// onlyListedWrite has the packages in which each function that writes an argument has a row.
var onlyListedWrite = map[string]bool{
	"bytes": true, "errors": true, "fmt": true, "log": true, "log/slog": true, "maps": true, "math/big": true,
	"slices": true, "strconv": true, "strings": true, "testing": true, "time": true, "unicode/utf8": true,
}

// standardMethods has the contracts that the standard interfaces put on every
// type that implements them. A method must match by name and by signature.
var standardMethods = map[string]struct {
	signature string
	row       Row
}{
	"Read":            {"([]byte)(int,error)", Row{First: Streams, Later: Later{Overwrites}}},
	"ReadAt":          {"([]byte,int64)(int,error)", Row{Later: Later{Overwrites}}},
	"ReadFrom":        {"([]byte)(int,net.Addr,error)", Row{Later: Later{Overwrites}}},
	"Write":           {"([]byte)(int,error)", Row{First: Streams, Later: Later{Reads}}},
	"WriteAt":         {"([]byte,int64)(int,error)", Row{Later: Later{Reads}}},
	"WriteTo":         {"([]byte,net.Addr)(int,error)", Row{Later: Later{Reads}}},
	"WriteString":     {"(string)(int,error)", Row{First: Streams}},
	"Sum":             {"([]byte)([]byte)", Row{Later: Later{Appends}}},
	"AppendBinary":    {"([]byte)([]byte,error)", Row{Later: Later{Appends}}},
	"AppendText":      {"([]byte)([]byte,error)", Row{Later: Later{Appends}}},
	"GobDecode":       {"([]byte)(error)", decodesItself},
	"UnmarshalBinary": {"([]byte)(error)", decodesItself},
	"UnmarshalJSON":   {"([]byte)(error)", decodesItself},
	"UnmarshalText":   {"([]byte)(error)", decodesItself},
	"Scan":            {"(any)(error)", decodesItself}, // sql.Scanner
}

var decodesItself = Row{First: Overwrites, Later: Later{Reads}}

func implemented(fn *types.Func) Row {
	sig := fn.Signature()
	method, ok := standardMethods[fn.Name()]
	if !ok || sig.Recv() == nil || spell(sig.Params())+spell(sig.Results()) != method.signature {
		return Row{}
	}
	return method.row
}

func spell(tuple *types.Tuple) string {
	var names []string
	for v := range tuple.Variables() {
		names = append(names, types.TypeString(types.Unalias(v.Type()), nil))
	}
	return strings.NewReplacer("interface{}", "any", "uint8", "byte").Replace("(" + strings.Join(names, ",") + ")")
}

// stateful has the types that are not safe for concurrent use, each with those
// of its methods that change nothing. Every other method writes.
var stateful = map[string]string{
	"archive/tar.Reader":    "",
	"archive/tar.Writer":    "",
	"archive/zip.Writer":    "",
	"bufio.Reader":          "Buffered Size",
	"bufio.Scanner":         "Err Text",
	"bufio.Writer":          "Available AvailableBuffer Buffered Size",
	"bytes.Buffer":          "Available AvailableBuffer Cap Len Peek String",
	"bytes.Reader":          "Len ReadAt Size",
	"compress/gzip.Reader":  "",
	"compress/gzip.Writer":  "",
	"compress/zlib.Writer":  "",
	"container/list.List":   "Back Front Len",
	"encoding/csv.Reader":   "FieldPos InputOffset",
	"encoding/csv.Writer":   "Error",
	"encoding/json.Decoder": "Buffered InputOffset",
	"encoding/xml.Decoder":  "InputOffset InputPos",
	"encoding/xml.Encoder":  "",
	"hash.Hash":             "BlockSize Size Sum",
	"hash.Hash32":           "Sum32",
	"hash.Hash64":           "Sum64",
	"hash/maphash.Hash":     "BlockSize Size",
	"math/rand.Rand":        "",
	"math/rand/v2.Rand":     "",
	"mime/multipart.Writer": "Boundary FormDataContentType",
	"strings.Builder":       "Cap Len String",
	"strings.Reader":        "Len ReadAt Size",
	"text/tabwriter.Writer": "",
}

// IsStateful reports whether a Read or a Write changes a value of type t, or
// what it points to, with no lock.
func IsStateful(t types.Type) bool {
	_, ok := stateful[TypeName(t)]
	return ok
}

// IsImmutable reports whether nobody writes what a value of type t refers to, other than in a safe way.
func IsImmutable(t types.Type) bool {
	return t == types.Universe.Lookup("error").Type() || TypeName(t) == "context.Context"
}

// LendsIf returns the field of its receiver by which a method is told to lend
// its result, or "".
func LendsIf(fn *types.Func) string {
	if fn.Name() == "Read" && fn.FullName() == "(*encoding/csv.Reader).Read" {
		return "ReuseRecord"
	}
	return ""
}

// NeverWaits reports whether no other goroutine of the program can hold a call of fn up for long.
func NeverWaits(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil {
		return fn != nil // error.Error
	}
	return Of(fn).Lock&Release != 0 || Of(fn).Conduct == ReadsContext || Of(fn).Conduct == GetsDone || neverWaiting[fn.Pkg().Path()]
}

var neverWaiting = wordSet(`bytes encoding/base64 encoding/hex errors fmt log log/slog math math/bits slices strconv strings
	time unicode unicode/utf8`)

// ImplementsWriter reports whether fn is the Write of an io.Writer, which must not retain its argument.
func ImplementsWriter(fn *types.Func) bool { return fn.Name() == "Write" && implemented(fn) != Row{} }
