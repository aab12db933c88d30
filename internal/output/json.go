package output

import (
	"encoding/json"

	"gmplint.example/gmplint/analyzers/site"
)

// A Record is the JSON form of a site. Embed it to add fields.
type Record struct {
	Check string `json:"check"`
	place
	Message  string   `json:"message"`
	Package  string   `json:"package"`
	Function string   `json:"function,omitempty"`
	Reasons  []reason `json:"reasons,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	Fix      *fix     `json:"fix,omitempty"`
}

type place struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
}

type reason struct {
	Text string `json:"text"`
	*place
}

type fix struct {
	Message string `json:"message"`
	Edits   []edit `json:"edits"`
}

type edit struct {
	File      string `json:"file"`
	Offset    int    `json:"offset"`
	EndOffset int    `json:"end_offset"`
	NewText   string `json:"new_text"`
}

// JSON writes one object a line.
func JSON(s *Stream, findings []site.Site) error {
	encoder := s.Encoder()
	for _, finding := range findings {
		if err := encoder.Encode(s.Record(finding)); err != nil {
			return err
		}
	}
	return nil
}

// Encoder returns a JSON encoder that leaves Go's operators readable.
func (s *Stream) Encoder() *json.Encoder {
	encoder := json.NewEncoder(s)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Record returns the JSON form of a site.
func (s *Stream) Record(of site.Site) Record {
	record := Record{Check: of.Check, place: *s.place(of.At), Message: of.Message, Package: of.Package, Function: of.Func, Remedy: of.Remedy}
	for _, step := range of.Reasons {
		entry := reason{Text: step.Text}
		if step.At.IsValid() {
			entry.place = s.place(step.At)
		}
		record.Reasons = append(record.Reasons, entry)
	}
	if of.Fix != nil {
		record.Fix = &fix{Message: of.Fix.Message}
		for _, e := range of.Fix.Edits {
			record.Fix.Edits = append(record.Fix.Edits, edit{s.Path(e.At.Source), e.At.Offset, e.At.EndOffset, e.NewText})
		}
	}
	return record
}

func (s *Stream) place(at site.Span) *place {
	return &place{s.Path(at.File), at.Line, at.Column, at.EndLine, at.EndColumn}
}
