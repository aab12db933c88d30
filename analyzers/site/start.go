package site

// A Start describes a goroutine that a program may have to wait for.
type Start struct {
	Body    Span     // the function that the goroutine runs, if it is in this package
	Holder  string   // the function that holds the go statement, as in "(*example.com/p.T).M" or "example.com/p.F$0"
	Daemon  bool     // it has no work to finish, or the rules excuse leaving it unfinished
	Work    []Span   // the calls in this package that do, or lead to, its outward work
	Effects []string // what that work is, as in "fmt.Println" or "File.Write"
	Opaque  bool     // no work is known, but it is no daemon and calls code that is out of sight
	Joins   []Span   // the operations that wait for it, on any path
	Exit    Span     // a successful exit that is reached without a join
	Read    Span     // of what a collector stores; it stands for the exit
}
