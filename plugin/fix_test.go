package plugin

import (
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
)

func TestAdmit(t *testing.T) {
	// A word is a fix, and each letter a text that it inserts at the one point.
	for fixes, want := range map[string]string{"a a a": "a a a", "a b c": "a b c", "a b a c": "a b c", "a a b": "a a", "ab a": "ab", "a ab a": "a a"} {
		var got []string
		in := insertions{}
		for word := range strings.FieldsSeq(fixes) {
			var fix analysis.SuggestedFix
			for _, text := range []byte(word) {
				fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: 1, End: 1, NewText: []byte{text}})
			}
			if in.admit(fix) {
				got = append(got, word)
			}
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("of %q, admitted %q, want %q", fixes, got, want)
		}
	}
}
