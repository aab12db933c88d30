package output

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/sarif"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/manual"
)

// A Run is what a SARIF log says besides the findings.
type Run struct {
	Version  string
	Checks   []*analysis.Analyzer
	Problems []site.Problem
}

// These add the properties that package sarif lacks. It would also leave out
// an empty list of results, which means that no analysis took place.
type (
	sarifLog struct {
		sarif.Log
		Runs []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool        sarif.Tool                        `json:"tool"`
		Invocations []sarifInvocation                 `json:"invocations"`
		BaseIDs     map[string]sarif.ArtifactLocation `json:"originalUriBaseIds"`
		ColumnKind  string                            `json:"columnKind"`
		Results     []sarif.Result                    `json:"results"`
	}
	sarifInvocation struct {
		sarif.Invocation
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level     string           `json:"level"`
		Message   sarif.Message    `json:"message"`
		Locations []sarif.Location `json:"locations,omitempty"`
	}
)

const sourceRoot = "%SRCROOT%"

// SARIF writes a SARIF 2.1.0 log.
func SARIF(s *Stream, findings []site.Site, about Run) error {
	run := sarifRun{
		Tool:        sarif.Tool{Driver: sarif.ToolComponent{Name: "gmplint", Version: about.Version}},
		Invocations: []sarifInvocation{s.sarifInvocation(about.Problems)},
		BaseIDs:     map[string]sarif.ArtifactLocation{sourceRoot: {URI: strings.TrimSuffix(fileURI(s.Dir), "/") + "/"}},
		ColumnKind:  "utf16CodeUnits",
		Results:     []sarif.Result{},
	}
	for _, check := range about.Checks {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarif.ReportingDescriptor{
			ID:                   check.Name,
			ShortDescription:     sarif.Message{Text: manual.Summary(check)},
			Help:                 sarif.Message{Text: manual.Text(check, func(heading string) string { return heading }), Markdown: manual.Markdown(check)},
			DefaultConfiguration: sarif.ReportingConfiguration{Enabled: true, Level: sarif.Warning},
		})
	}
	for _, finding := range findings {
		run.Results = append(run.Results, s.sarifResult(finding))
	}
	encoder := s.Encoder()
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{sarif.Log{Version: sarif.Version, Schema: sarif.Schema}, []sarifRun{run}})
}

func (s *Stream) sarifInvocation(problems []site.Problem) sarifInvocation {
	invocation := sarifInvocation{Invocation: sarif.Invocation{ExecutionSuccessful: len(problems) == 0}}
	for _, problem := range problems {
		note := sarifNotification{Level: sarif.Error, Message: sarifMessage(problem.Message)}
		if problem.At.IsValid() {
			note.Locations = []sarif.Location{s.sarifLocation(problem.At)}
		}
		invocation.Notifications = append(invocation.Notifications, note)
	}
	return invocation
}

func (s *Stream) sarifResult(finding site.Site) sarif.Result {
	result := sarif.Result{
		RuleID: finding.Check, Kind: sarif.Fail, Level: sarif.Warning,
		Message:      sarifMessage(finding.Message),
		Locations:    []sarif.Location{s.sarifLocation(finding.At)},
		Suppressions: []sarif.Suppression{},
	}
	for i, step := range finding.Reasons {
		if !step.At.IsValid() {
			step.At = finding.At
		}
		related := s.sarifLocation(step.At)
		related.ID, related.Message = i+1, new(sarifMessage(step.Text))
		result.RelatedLocations = append(result.RelatedLocations, related)
	}
	if fix := finding.Fix; fix != nil && len(fix.Edits) > 0 {
		change := sarif.ArtifactChange{ArtifactLocation: s.sarifArtifact(fix.Edits[0].At.Source)}
		for _, edit := range fix.Edits {
			change.Replacements = append(change.Replacements, sarif.Replacement{
				DeletedRegion:   s.sarifRegion(s.files.Physical(edit.At)),
				InsertedContent: sarif.ArtifactContent{Text: edit.NewText},
			})
		}
		result.Fixes = []sarif.Fix{{Description: sarifMessage(fix.Message), ArtifactChanges: []sarif.ArtifactChange{change}}}
	}
	return result
}

func (s *Stream) sarifLocation(at site.Span) sarif.Location {
	return sarif.Location{PhysicalLocation: sarif.PhysicalLocation{ArtifactLocation: s.sarifArtifact(at.File), Region: s.sarifRegion(at)}}
}

func (s *Stream) sarifArtifact(file string) sarif.ArtifactLocation {
	if name := s.Path(file); filepath.IsLocal(name) {
		return sarif.ArtifactLocation{URI: (&url.URL{Path: filepath.ToSlash(name)}).String(), URIBaseID: sourceRoot}
	}
	return sarif.ArtifactLocation{URI: fileURI(file)}
}

func (s *Stream) sarifRegion(at site.Span) sarif.Region {
	column := func(line, bytes int) int {
		before := strings.TrimPrefix(s.files.Before(at.File, line, bytes), "\uFEFF")
		return len(utf16.Encode([]rune(before))) + 1
	}
	region := sarif.Region{StartLine: max(at.Line, 1), StartColumn: column(at.Line, at.Column)}
	if at.EndLine >= at.Line && at.EndColumn > 0 {
		region.EndLine, region.EndColumn = at.EndLine, column(at.EndLine, at.EndColumn)
	}
	return region
}

// sarifMessage keeps Go code from being read as a placeholder or, like fns[i](0), as a link.
func sarifMessage(text string) sarif.Message {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarif.Message{Text: strings.NewReplacer("{", "{{", "}", "}}").Replace(text)}
}

func fileURI(file string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}
