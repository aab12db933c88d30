package output

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// lineHashes returns each line's primaryLocationLineHash, by which GitHub knows an
// alert again. It must equal what the upload-sarif action would compute: a polynomial
// of the next 100 UTF-16 units other than blanks, and the count of equal ones so far
// (src/fingerprints.ts of github/codeql-action).
func lineHashes(text string) (hashes []string) {
	const window, base, endOfFile = 100, 37, 0xFFFF
	text = strings.NewReplacer(" ", "", "\t", "", "\r\n", "\n", "\r", "\n").Replace(text)
	units := append(utf16.Encode([]rune(text)), endOfFile)
	padded := append(units, make([]uint16, window)...)
	counts := map[uint64]int{}
	for start := range units {
		if start > 0 && units[start-1] != '\n' {
			continue
		}
		var hash uint64
		for _, unit := range padded[start : start+window] {
			hash = hash*base + uint64(unit)
		}
		counts[hash]++
		hashes = append(hashes, fmt.Sprintf("%x:%d", hash, counts[hash]))
	}
	return hashes
}
