package repro

import (
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"gmplint.example/gmplint/internal/output"
	"gmplint.example/gmplint/internal/repro/lab"
)

var verdictTones = map[lab.Verdict]output.Tone{lab.Confirmed: output.Bad, lab.Refuted: output.Good, lab.Inconclusive: output.Unsure}

// WriteText writes a proof with its evidence, followed by an empty line.
func WriteText(s *output.Stream, proof Proof) error {
	var text strings.Builder
	if proof.Site.Check == "" {
		fmt.Fprintf(&text, "%s:\n", s.Position(proof.Site.At))
	} else {
		fmt.Fprintln(&text, s.Headline(proof.Site))
	}
	fmt.Fprintf(&text, "  %s: %s\n", s.Paint(verdictTones[proof.Verdict], string(proof.Verdict)), shorten(s, proof.Reason))
	if proof.Reached != "" {
		fmt.Fprintf(&text, "  reached through %s\n", proof.Reached)
	}
	writeTable(&text, s, proof.Rows)
	for _, section := range append(proof.Sections, savedSection(s, proof)...) {
		fmt.Fprintf(&text, "\n  %s\n", s.Paint(output.Heading, section.Title))
		for _, line := range section.Lines {
			fmt.Fprintf(&text, "    %s\n", shorten(s, line))
		}
	}
	_, err := fmt.Fprintln(s, text.String())
	return err
}

// shorten makes the paths under the current directory relative.
func shorten(s *output.Stream, text string) string {
	if filepath.Dir(s.Dir) == s.Dir {
		return text
	}
	return strings.ReplaceAll(text, s.Dir+string(filepath.Separator), "")
}

func writeTable(text *strings.Builder, s *output.Stream, rows []lab.Row) {
	if len(rows) == 0 {
		return
	}
	// Colour comes last on each line, where its codes cannot upset the columns.
	table := tabwriter.NewWriter(text, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n    run\t%7s\toutcome\n", "CPU")
	for _, row := range rows {
		tone := output.Good
		if row.Failed {
			tone = output.Bad
		}
		fmt.Fprintf(table, "    %s\t%4d ms\t%s\n", row.Name, row.CPU.Round(time.Millisecond).Milliseconds(), s.Paint(tone, row.Outcome))
	}
	table.Flush()
}

func savedSection(s *output.Stream, proof Proof) []lab.Section {
	saved := proof.Saved
	if saved == nil {
		return nil
	}
	section := lab.Section{Title: "saved in " + s.Path(saved.Dir), Lines: []string{strings.Join(saved.Experiment, " ")}}
	if saved.Control != nil {
		section.Lines = append(section.Lines, strings.Join(saved.Control, " "))
	}
	if saved.Regression != "" {
		section.Lines = append(section.Lines, fmt.Sprintf("a test to commit in %s: %s", s.Path(saved.RegressionFor), s.Path(saved.Regression)))
	} else if saved.NoRegression != "" {
		section.Lines = append(section.Lines, "there is no test to commit: "+saved.NoRegression)
	}
	return []lab.Section{section}
}

// WriteSummary writes the number of each verdict.
func WriteSummary(s *output.Stream, verdicts map[lab.Verdict]int) error {
	_, err := fmt.Fprintf(s, "%d confirmed, %d refuted, %d inconclusive\n", verdicts[lab.Confirmed], verdicts[lab.Refuted], verdicts[lab.Inconclusive])
	return err
}

type jsonProof struct {
	output.Record
	Verdict    lab.Verdict `json:"verdict"`
	Reason     string      `json:"reason"`
	Reached    string      `json:"reached,omitempty"`
	Runs       []jsonRun   `json:"runs,omitempty"`
	Evidence   []jsonBlock `json:"evidence,omitempty"`
	Dir        string      `json:"dir,omitempty"`
	Experiment []string    `json:"experiment,omitempty"`
	Control    []string    `json:"control,omitempty"`
	Regression string      `json:"regression_test,omitempty"`
}

type jsonRun struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	Failed  bool   `json:"failed"`
	CPU     int64  `json:"cpu_ms"`
}

type jsonBlock struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// WriteJSON writes a proof as one object on one line.
func WriteJSON(s *output.Stream, proof Proof) error {
	object := jsonProof{Record: s.Record(proof.Site), Verdict: proof.Verdict, Reason: shorten(s, proof.Reason), Reached: proof.Reached}
	for _, row := range proof.Rows {
		object.Runs = append(object.Runs, jsonRun{row.Name, row.Outcome, row.Failed, row.CPU.Milliseconds()})
	}
	for _, section := range proof.Sections {
		block := jsonBlock{Title: section.Title}
		for _, line := range section.Lines {
			block.Lines = append(block.Lines, shorten(s, line))
		}
		object.Evidence = append(object.Evidence, block)
	}
	if saved := proof.Saved; saved != nil {
		object.Dir, object.Experiment, object.Control, object.Regression = saved.Dir, saved.Experiment, saved.Control, saved.Regression
	}
	return s.Encoder().Encode(object)
}
