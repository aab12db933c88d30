package steady

import (
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
)

// Work says how much a spinning loop gets done.
type Work uint8

const (
	Idle     Work = iota // a pass leaves everything as the one before did
	Counts               // or only counts the passes
	Computes             // anything more
)

func (s *search) work(paths []*walk.Path) Work {
	most := Idle
	for _, path := range paths {
		for _, step := range path.Steps {
			if step.Works {
				return Computes
			}
		}
		for symbol := range path.Next {
			most = max(most, s.change(path, symbol))
		}
		for _, write := range path.Memory {
			most = max(most, s.change(path, s.terms.Read(nil, write.Address, write.Value.Kind)))
		}
	}
	return most
}

// change classifies what repeated passes do to one variable.
func (s *search) change(path *walk.Path, variable *term.Term) Work {
	value := s.after(path, variable)
	if base, step := value.Split(); base == variable && (step == 1 || step == -1) {
		return Counts
	}
	for range settlingPasses {
		next := s.after(path, value)
		if next == value {
			return Idle
		}
		value = next
	}
	return Computes
}
