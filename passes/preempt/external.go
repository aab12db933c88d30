package preempt

import (
	"go/types"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/internal/asm"
	"gmplint.example/gmplint/passes/knowledge"
)

// external summarizes a function that is declared without a body.
func (m *model) external(fn *types.Func) summary {
	s, name := *ordinary, fn.Name()
	s.NotInlinable = "it has no Go body"
	symbol, linked := m.linkname(name)
	if !linked {
		symbol = m.symbol(name)
	}
	if text := m.text(name); text != nil {
		s.Assembly, s.Nosplit, s.StackCheck = true, text.Nosplit, m.assemblyCheck(text)
		texts, unchecked := m.reach(text)
		s.Levels = presumed
		if unchecked {
			s.Levels, s.Sweeps = free, sweeps(fn.Signature(), texts)
			s.Scans = slices.ContainsFunc(texts, func(text *asm.Func) bool { return text.Vectors }) &&
				!slices.ContainsFunc(texts, func(text *asm.Func) bool { return text.Computes })
		}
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

// reach returns a function with the assembly that it leads to, and reports whether
// none of that has a point. The flow of control inside a function is not followed.
func (m *model) reach(text *asm.Func) (all []*asm.Func, unchecked bool) {
	all, unchecked = []*asm.Func{text}, true
	for i := 0; i < len(all); i++ {
		for _, symbol := range slices.Concat(all[i].Calls, all[i].Jumps) {
			callee := m.text(symbol)
			switch {
			case knowledge.Unchecked(symbol), slices.Contains(all, callee):
			case callee == nil, knowledge.EntersScheduler(symbol), m.assemblyCheck(callee) != No:
				unchecked = false
			default:
				all = append(all, callee)
			}
		}
	}
	return all, unchecked
}

// sweeps computes [Func.Sweeps].
func sweeps(signature *types.Signature, texts []*asm.Func) (params uint64) {
	var read []string
	loops := false
	for _, text := range texts {
		read, loops = append(read, text.Arguments...), loops || text.Loops
	}
	for i := 0; loops && i < signature.Params().Len(); i++ {
		param := signature.Params().At(i)
		name := param.Name()
		if is[*types.Slice](param.Type()) || hasInfo(param.Type(), types.IsString) {
			name += "_len"
		} else if !hasInfo(param.Type(), types.IsInteger) {
			continue
		}
		// A function that names no argument gets them in registers.
		if len(read) == 0 || slices.Contains(read, name) {
			params |= 1 << i
		}
	}
	return params
}
