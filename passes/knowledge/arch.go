package knowledge

// An Arch says how the toolchain builds functions for one GOARCH.
// Source: preprocess in cmd/internal/obj/*/obj*.go, Go 1.26 and 1.27.
// TestArchitectures in package preempt compares each row with the compiler.
type Arch struct {
	WordSize int64
	// LeafLocals is the size of locals from which a function with no call gets
	// a stack check. It is 1 where only a leaf with no frame goes without, and 0
	// where every function gets one.
	LeafLocals int64
	// SpillsFrom is the number of variables from which each is taken to need a
	// word of the frame. It is an estimate, fitted on the standard library.
	SpillsFrom int
	// FreePanics is set if the calls for failed bounds, divide and shift checks
	// leave a function a leaf (isZeroArgRuntimeCall in x86/obj6.go).
	FreePanics bool
	// MergesLoads is Arch.CanMergeLoads in cmd/internal/sys/arch.go.
	MergesLoads bool
	// CachesAssertions is UseInterfaceSwitchCache in internal/abi/switch.go.
	CachesAssertions bool
}

var arches = map[string]Arch{
	"amd64":    {WordSize: 8, LeafLocals: 120, SpillsFrom: 32, FreePanics: true, MergesLoads: true, CachesAssertions: true},
	"arm64":    {WordSize: 8, LeafLocals: 112, SpillsFrom: 96, MergesLoads: true, CachesAssertions: true},
	"loong64":  {WordSize: 8, LeafLocals: 120, SpillsFrom: 96, MergesLoads: true, CachesAssertions: true},
	"ppc64":    {WordSize: 8, LeafLocals: 96, SpillsFrom: 96, MergesLoads: true, CachesAssertions: true},
	"ppc64le":  {WordSize: 8, LeafLocals: 96, SpillsFrom: 96, MergesLoads: true, CachesAssertions: true},
	"s390x":    {WordSize: 8, LeafLocals: 120, SpillsFrom: 96, MergesLoads: true, CachesAssertions: true},
	"riscv64":  {WordSize: 8, LeafLocals: 1, SpillsFrom: 48, CachesAssertions: true},
	"mips64":   {WordSize: 8, LeafLocals: 1, SpillsFrom: 48, CachesAssertions: true},
	"mips64le": {WordSize: 8, LeafLocals: 1, SpillsFrom: 48, CachesAssertions: true},
	"386":      {WordSize: 4, MergesLoads: true},
	"arm":      {WordSize: 4, LeafLocals: 1, SpillsFrom: 12},
	"mips":     {WordSize: 4, LeafLocals: 1, SpillsFrom: 24, CachesAssertions: true},
	"wasm":     {WordSize: 8, LeafLocals: 1, SpillsFrom: 16, MergesLoads: true},
	"mipsle":   {WordSize: 4, LeafLocals: 1, SpillsFrom: 24, CachesAssertions: true},
}

// ArchOf describes a GOARCH. One that is not listed is taken to check the stack
// in every function.
func ArchOf(goarch string) Arch {
	if arch, ok := arches[goarch]; ok {
		return arch
	}
	return Arch{WordSize: 8}
}
