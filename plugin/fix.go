package plugin

import (
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// insertions holds the texts that the fixes offered so far insert at each point.
type insertions map[token.Pos][]string

// admit reports whether a fix combines with the earlier ones, and if so records it.
//
// golangci-lint merges equal insertions only if they are neighbours in its list,
// so the imports "maps", "slices", "maps" would declare one twice. A point may
// therefore take one text many times, or many texts once. A fix that is held
// back is offered by the next run.
func (in insertions) admit(fix analysis.SuggestedFix) bool {
	next := insertions{}
	for _, edit := range fix.TextEdits {
		if edit.Pos != edit.End {
			continue
		}
		if next[edit.Pos] == nil {
			next[edit.Pos] = slices.Clone(in[edit.Pos])
		}
		texts := append(next[edit.Pos], string(edit.NewText))
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(texts)))); distinct > 1 && distinct < len(texts) {
			return false
		}
		next[edit.Pos] = texts
	}
	maps.Copy(in, next)
	return true
}
