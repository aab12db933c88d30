package knowledge

// An Input is a library function that says how much data comes from outside the program.
type Input uint8

const (
	NotInput  Input = iota
	ReadsFile       // it returns all the bytes of a file, and an error
	ReadsAll        // it returns all the bytes of its argument, a stream, and an error
	Copies          // it writes all of its second argument, a stream, to its first
	Gathers         // it adds its argument to its receiver
	Gathered        // it returns all that was written to its receiver
	Limits          // it returns a stream that is no longer than its last argument says
	Wraps           // it returns a stream of the bytes of its argument
	Maps            // it returns as many bytes as its third argument says
	Measures        // it returns the size of a file
	Parses          // it returns a number, or a pointer to one, that a user gave
	Repeats         // it returns its first argument as many times as its second says
)

// InputOf classifies a function by its [go/types.Func.FullName].
func InputOf(name string) Input {
	switch name {
	case "os.ReadFile", "io/fs.ReadFile", "io/ioutil.ReadFile", "(*os.Root).ReadFile":
		return ReadsFile
	case "io.ReadAll", "io/ioutil.ReadAll":
		return ReadsAll
	case "io.Copy", "io.CopyBuffer", "(*bytes.Buffer).ReadFrom":
		return Copies
	case "(*bytes.Buffer).Write", "(*bytes.Buffer).WriteString", "(*strings.Builder).Write", "(*strings.Builder).WriteString":
		return Gathers
	case "(*bytes.Buffer).Bytes", "(*bytes.Buffer).String", "(*strings.Builder).String":
		return Gathered
	case "io.LimitReader", "io.NewSectionReader", "net/http.MaxBytesReader":
		return Limits
	case "bytes.NewReader", "bytes.NewBuffer", "bytes.NewBufferString", "strings.NewReader", "bufio.NewReader", "io.NopCloser":
		return Wraps
	case "syscall.Mmap", "golang.org/x/sys/unix.Mmap":
		return Maps
	case "(io/fs.FileInfo).Size":
		return Measures
	case "strconv.Atoi", "strconv.ParseInt", "strconv.ParseUint", "flag.Int", "flag.Int64", "flag.Uint", "flag.Uint64":
		return Parses
	case "bytes.Repeat", "strings.Repeat", "slices.Repeat":
		return Repeats
	}
	return NotInput
}
