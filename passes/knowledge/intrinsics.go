package knowledge

import (
	"go/version"
	"slices"
	"strconv"
	"strings"
)

// An Intrinsic is a function whose calls the compiler replaces by instructions.
type Intrinsic struct {
	// Fallback is set if the replacement keeps a real call that is not normally
	// made, such as one for machines that lack a CPU feature.
	Fallback bool
}

const (
	runtimeAtomic = "internal/runtime/atomic"
	runtimeSys    = "internal/runtime/sys"

	everywhere = "*"
	atomic64   = "amd64 arm64 loong64 mips64 ppc64 riscv64 s390x"
	atomic32   = atomic64 + " mips"
	bitScan    = "amd64 arm64 arm loong64 mips ppc64 s390x wasm"
	byteSwap   = "amd64 386 arm64 arm loong64 s390x"
	popCount   = "amd64? loong64? riscv64? arm64 ppc64 s390x wasm"
)

// intrinsics follows initIntrinsics in cmd/compile/internal/ssagen/intrinsics.go,
// Go 1.26 and 1.27, at each architecture's default level (GOAMD64=v1 and so on).
// A question mark after an architecture means that there is a fallback.
var intrinsics = []struct{ pkg, names, arches, since string }{
	{pkg: "sync/atomic", names: "LoadInt32 LoadUint32 LoadUintptr LoadPointer StoreInt32 StoreUint32 StoreUintptr " +
		"SwapInt32 SwapUint32 SwapUintptr AddInt32 AddUint32 AddUintptr " +
		"CompareAndSwapInt32 CompareAndSwapUint32 CompareAndSwapUintptr", arches: atomic32},
	{pkg: "sync/atomic", names: "LoadInt64 LoadUint64 StoreInt64 StoreUint64 SwapInt64 SwapUint64 AddInt64 AddUint64 " +
		"CompareAndSwapInt64 CompareAndSwapUint64", arches: atomic64},
	{pkg: "sync/atomic", names: "AndInt32 AndUint32 AndInt64 AndUint64 AndUintptr OrInt32 OrUint32 OrInt64 OrUint64 OrUintptr",
		arches: "amd64 arm64 loong64"},

	{pkg: runtimeAtomic, names: "Load Load8 Loadp LoadAcq Loadint32 Loaduint Loaduintptr LoadAcquintptr " +
		"Store Store8 StoreRel Storeint32 Storeuintptr StoreReluintptr StorepNoWB Xchg Xchgint32 Xchguintptr " +
		"Xadd Xaddint32 Xadduintptr Cas CasRel Casint32 Casuintptr Casp1 And And8 Or Or8", arches: atomic32},
	{pkg: runtimeAtomic, names: "Load64 LoadAcq64 Loadint64 Store64 StoreRel64 Storeint64 Xchg64 Xchgint64 " +
		"Xadd64 Xaddint64 Cas64 Casint64", arches: atomic64},
	{pkg: runtimeAtomic, names: "Xchg8", arches: "amd64 arm64 loong64 ppc64"},
	{pkg: runtimeAtomic, names: "And32 And64 Or32 Or64", arches: "amd64 arm64 loong64"},
	{pkg: runtimeAtomic, names: "Anduintptr Oruintptr", arches: "arm64 loong64"},

	{pkg: "math", names: "sqrt", arches: everywhere},
	{pkg: "math", names: "Floor Ceil Trunc", arches: "amd64? arm64 ppc64 s390x wasm"},
	{pkg: "math", names: "Floor Ceil Trunc RoundToEven", arches: "loong64?", since: "go1.27"},
	{pkg: "math", names: "RoundToEven", arches: "amd64? arm64 s390x wasm"},
	{pkg: "math", names: "Round", arches: "arm64 ppc64 s390x"},
	{pkg: "math", names: "Abs", arches: "arm64 arm loong64 mips mips64 ppc64 riscv64 wasm"},
	{pkg: "math", names: "Copysign", arches: "loong64 ppc64 riscv64 wasm"},
	{pkg: "math", names: "FMA", arches: "amd64? arm? arm64 loong64 ppc64 riscv64 s390x"},

	{pkg: "math/bits", names: "TrailingZeros8 TrailingZeros16 TrailingZeros32 TrailingZeros64", arches: bitScan + " 386"},
	{pkg: "math/bits", names: "Len Len8 Len16 Len32 Len64", arches: bitScan},
	{pkg: "math/bits", names: "ReverseBytes32 ReverseBytes64", arches: byteSwap},
	{pkg: "math/bits", names: "ReverseBytes16", arches: "loong64"},
	{pkg: "math/bits", names: "Reverse Reverse8 Reverse16 Reverse32 Reverse64", arches: "arm64 loong64"},
	{pkg: "math/bits", names: "RotateLeft8 RotateLeft16", arches: "amd64 riscv64"},
	{pkg: "math/bits", names: "RotateLeft32", arches: "amd64 arm arm64 loong64 ppc64 riscv64 s390x wasm"},
	{pkg: "math/bits", names: "RotateLeft RotateLeft64", arches: "amd64 arm64 loong64 ppc64 riscv64 s390x wasm"},
	{pkg: "math/bits", names: "OnesCount OnesCount16 OnesCount32 OnesCount64", arches: popCount},
	{pkg: "math/bits", names: "OnesCount8", arches: "ppc64 s390x wasm"},
	{pkg: "math/bits", names: "Mul64", arches: everywhere},
	{pkg: "math/bits", names: "Mul", arches: atomic64 + " wasm"},
	{pkg: "math/bits", names: "Add Add64 Sub Sub64", arches: atomic64},
	{pkg: "math/bits", names: "Div Div64", arches: "amd64?"},
	{pkg: "math/big", names: "mulWW", arches: atomic64 + " wasm"},

	{pkg: "runtime", names: "KeepAlive getg slicebytetostringtmp", arches: everywhere},
	{pkg: "runtime", names: "publicationBarrier", arches: "arm64 loong64 mips mips64 ppc64 riscv64"},
	{pkg: runtimeSys, names: "GetCallerPC GetCallerSP GetClosurePtr", arches: everywhere},
	{pkg: runtimeSys, names: "Bswap32 Bswap64", arches: byteSwap},
	{pkg: runtimeSys, names: "Prefetch PrefetchStreamed", arches: "amd64 arm64 loong64 ppc64"},
	{pkg: runtimeSys, names: "TrailingZeros8 TrailingZeros32 TrailingZeros64", arches: bitScan + " 386"},
	{pkg: runtimeSys, names: "Len8 Len64", arches: bitScan},
	{pkg: runtimeSys, names: "OnesCount64", arches: popCount},
	{pkg: "internal/runtime/math", names: "MulUintptr", arches: "amd64 386 arm64 loong64 mips64 ppc64 riscv64"},
	{pkg: "internal/runtime/math", names: "Add64 Mul64", arches: atomic64},
	{pkg: "internal/runtime/maps", names: "bitsetFirst bitsetRemoveBelow bitsetLowestSet bitsetShiftOutLowest " +
		"ctrlGroupMatchH2 ctrlGroupMatchEmpty ctrlGroupMatchEmptyOrDeleted ctrlGroupMatchFull", arches: "amd64"},
	{pkg: "internal/abi", names: "FuncPCABI0 FuncPCABIInternal", arches: everywhere},
	{pkg: "crypto/internal/constanttime", names: "boolToUint8", arches: everywhere},
	{pkg: "crypto/internal/constanttime", names: "Select", arches: "amd64 arm64 loong64 ppc64 wasm"},
}

// Intrinsics returns, by name, the functions of a package that the given
// toolchain builds in for goarch.
func Intrinsics(pkg, goarch, toolchain string) map[string]Intrinsic {
	family := strings.TrimSuffix(goarch, "le")
	found := map[string]Intrinsic{}
	for _, row := range intrinsics {
		if row.pkg != pkg || version.Compare(toolchain, row.since) < 0 {
			continue
		}
		listed := strings.Fields(row.arches)
		fallback := slices.Contains(listed, family+"?")
		if fallback || row.arches == everywhere || slices.Contains(listed, family) {
			for name := range strings.FieldsSeq(row.names) {
				found[name] = Intrinsic{Fallback: fallback}
			}
		}
	}
	return found
}

// CheapCall reports whether the inliner charges nothing for a call of the
// function, whatever its body costs (hairyVisitor.doNode in
// cmd/compile/internal/inline/inl.go, Go 1.26 and 1.27).
func CheapCall(pkg, name string, arch Arch) bool {
	return pkg == "internal/abi" && (name == "NoEscape" || name == "EscapeNonString") ||
		arch.MergesLoads && (pkg == "encoding/binary" || pkg == "internal/byteorder") && WordAccess(pkg, name) > 0
}

// WordAccess returns the size of the integer that a function of a byte order
// reads, writes or appends, and 0 for any other function.
func WordAccess(pkg, name string) int64 {
	if pkg != "encoding/binary" && !strings.HasSuffix(pkg, "/byteorder") {
		return 0
	}
	_, width, _ := strings.Cut(name, "Uint")
	bits, _ := strconv.ParseInt(width, 10, 64)
	return bits / 8
}

// ReadsCallerFrame reports whether calling the function keeps the caller from
// being inlined (same source).
func ReadsCallerFrame(pkg, name string) bool {
	return pkg == runtimeSys && (name == "GetCallerPC" || name == "GetCallerSP")
}

// FoldedLate reports whether the intrinsic is still a costly call when the
// inliner sees it (ir.IsFuncPCIntrinsic, Go 1.26 and 1.27).
func FoldedLate(pkg, name string) bool {
	return pkg == "internal/abi" && strings.HasPrefix(name, "FuncPCABI")
}

// TestsAffix reports whether the only call in the function is the comparison
// with its second argument, which goes away if that is a short constant
// (the memequal rules in cmd/compile/internal/ssa/_gen/generic.rules, Go 1.26).
func TestsAffix(pkg, name string) bool {
	return (pkg == "strings" || pkg == "internal/stringslite") && (strings.HasSuffix(name, "Prefix") || strings.HasSuffix(name, "Suffix"))
}
