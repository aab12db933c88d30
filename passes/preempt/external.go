package preempt

import (
	"strings"

	"gmplint.example/gmplint/passes/internal/asm"
	"gmplint.example/gmplint/passes/internal/knowledge"
)

// external summarizes a function that is declared without a body.
func (m *model) external(name string) summary {
	s := *ordinary
	s.NotInlinable = "it has no Go body"
	symbol, linked := m.linkname(name)
	if !linked {
		symbol = m.symbol(name)
	}
	if text := m.text(name); text != nil {
		s.Assembly, s.Nosplit, s.StackCheck = true, text.Nosplit, m.assemblyCheck(text)
		s.Levels = m.assemblyLevels(text, map[*asm.Func]bool{})
	}
	if knowledge.Unchecked(symbol) {
		s.StackCheck, s.Levels = No, free
	}
	s.Points = s.Levels.frequency()
	return s
}

// linkname returns the symbol that a go:linkname directive binds to a local name.
func (m *model) linkname(name string) (string, bool) {
	if m.linknames == nil {
		m.linknames = map[string]string{}
		for _, file := range m.pass.Files {
			for _, group := range file.Comments {
				for _, comment := range group.List {
					if !strings.HasPrefix(comment.Text, "//go:linkname") {
						continue
					}
					if fields := strings.Fields(comment.Text); len(fields) == 3 {
						m.linknames[fields[1]] = fields[2]
					}
				}
			}
		}
	}
	symbol, ok := m.linknames[name]
	return symbol, ok
}

// text returns the assembly that this package has for a symbol, or nil.
func (m *model) text(symbol string) *asm.Func {
	if m.assembly == nil {
		m.assembly = map[string]*asm.Func{}
		for _, name := range m.pass.OtherFiles {
			if !strings.HasSuffix(name, ".s") {
				continue
			}
			// The functions of an unreadable file count as ordinary, which is the silent side.
			if source, err := m.pass.ReadFile(name); err == nil {
				asm.Parse(string(source), m.assembly)
			}
		}
	}
	if text, ok := m.assembly[symbol]; ok {
		return text
	}
	if name, ok := strings.CutPrefix(symbol, m.symbol("")); ok {
		return m.assembly[name]
	}
	return m.assembly[m.symbol(symbol)]
}

func (m *model) assemblyCheck(text *asm.Func) Answer {
	switch {
	case text.Nosplit:
		return No
	case len(text.Calls) > 0 || m.arch.LeafLocals == 0:
		return Yes
	case text.Frame < 0:
		return TooClose
	case text.Frame >= m.arch.LeafLocals:
		return Yes
	}
	return No
}

// assemblyLevels presumes a point in any function that can reach one, because
// the flow of control inside assembly is not followed.
func (m *model) assemblyLevels(text *asm.Func, seen map[*asm.Func]bool) levels {
	if seen[text] {
		return free
	}
	seen[text] = true
	for _, symbols := range [][]string{text.Calls, text.Jumps} {
		for _, symbol := range symbols {
			if knowledge.Unchecked(symbol) {
				continue
			}
			callee := m.text(symbol)
			if callee == nil || knowledge.EntersScheduler(symbol) || m.assemblyCheck(callee) != No || m.assemblyLevels(callee, seen) != free {
				return presumed
			}
		}
	}
	return free
}
