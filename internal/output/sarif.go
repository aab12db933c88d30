package output

import (
	"math"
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
		Tool        sarifTool                         `json:"tool"`
		Invocations []sarifInvocation                 `json:"invocations"`
		BaseIDs     map[string]sarif.ArtifactLocation `json:"originalUriBaseIds"`
		ColumnKind  string                            `json:"columnKind"`
		Results     []sarifResult                     `json:"results"`
	}
	sarifTool struct {
		Driver sarifDriver `json:"driver"`
	}
	sarifDriver struct {
		sarif.ToolComponent
		Rules []sarifRule `json:"rules"`
	}
	sarifRule struct {
		sarif.ReportingDescriptor
		Name            string        `json:"name"`
		FullDescription sarif.Message `json:"fullDescription"`
	}
	sarifResult struct {
		sarif.Result
		Fingerprints map[string]string `json:"partialFingerprints,omitempty"`
		CodeFlows    []sarifCodeFlow   `json:"codeFlows,omitempty"`
	}
	sarifCodeFlow struct {
		ThreadFlows []sarifThreadFlow `json:"threadFlows"`
	}
	sarifThreadFlow struct {
		Locations []sarifStep `json:"locations"`
	}
	sarifStep struct {
		Location sarif.Location `json:"location"`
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

// maxLocations is how many locations of a result GitHub keeps. It refuses a log with ten times as many.
const maxLocations = 100

// SARIF writes a SARIF 2.1.0 log, with all that GitHub's code scanning requires.
func SARIF(s *Stream, findings []site.Site, about Run) error {
	root := sarif.ArtifactLocation{URI: strings.TrimSuffix(fileURI(s.Dir), "/") + "/"}
	run := sarifRun{
		Tool:        sarifTool{sarifDriver{sarif.ToolComponent{Name: "gmplint", Version: about.Version}, []sarifRule{}}},
		Invocations: []sarifInvocation{s.sarifInvocation(root, about.Problems)},
		BaseIDs:     map[string]sarif.ArtifactLocation{sourceRoot: root},
		ColumnKind:  "utf16CodeUnits",
		Results:     []sarifResult{},
	}
	for _, check := range about.Checks {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, ruleOf(check))
	}
	hashes := map[string][]string{} // by file
	for _, finding := range findings {
		result, at := s.sarifResult(finding), finding.At
		if hashes[at.File] == nil {
			hashes[at.File] = lineHashes(s.files.Content(at.File))
		}
		line := min(max(at.Line, 1), len(hashes[at.File])) // a //line directive may name any
		result.Fingerprints = map[string]string{"primaryLocationLineHash": hashes[at.File][line-1]}
		run.Results = append(run.Results, result)
	}
	encoder := s.Encoder()
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{sarif.Log{Version: sarif.Version, Schema: sarif.Schema}, []sarifRun{run}})
}

func ruleOf(check *analysis.Analyzer) sarifRule {
	return sarifRule{
		Name: check.Name, FullDescription: sarif.Message{Text: manual.Description(check)},
		ReportingDescriptor: sarif.ReportingDescriptor{
			ID:                   check.Name,
			ShortDescription:     sarif.Message{Text: manual.Summary(check)},
			Help:                 sarif.Message{Text: manual.Text(check, func(heading string) string { return heading }), Markdown: manual.Markdown(check)},
			DefaultConfiguration: sarif.ReportingConfiguration{Enabled: true, Level: sarif.Warning},
		},
	}
}

func (s *Stream) sarifInvocation(root sarif.ArtifactLocation, problems []site.Problem) sarifInvocation {
	invocation := sarifInvocation{Invocation: sarif.Invocation{WorkingDirectory: root, ExecutionSuccessful: len(problems) == 0}}
	for _, problem := range problems {
		note := sarifNotification{Level: sarif.Error, Message: sarifMessage(problem.Message)}
		if problem.At.IsValid() {
			note.Locations = []sarif.Location{s.sarifLocation(problem.At)}
		}
		invocation.Notifications = append(invocation.Notifications, note)
	}
	return invocation
}

func (s *Stream) sarifResult(finding site.Site) sarifResult {
	result := sarifResult{Result: sarif.Result{
		RuleID: finding.Check, Kind: sarif.Fail, Level: sarif.Warning,
		Message:      sarifMessage(finding.Message),
		Locations:    []sarif.Location{s.sarifLocation(finding.At)},
		Suppressions: []sarif.Suppression{},
	}}
	var steps []sarifStep
	for i, step := range finding.Reasons[:min(len(finding.Reasons), maxLocations-1)] {
		if !step.At.IsValid() {
			step.At = finding.At
		}
		related := s.sarifLocation(step.At)
		related.Message = new(sarifMessage(step.Text))
		steps = append(steps, sarifStep{related})
		related.ID = i + 1
		result.RelatedLocations = append(result.RelatedLocations, related)
	}
	// GitHub shows a related location only if the message links to it, but shows every flow.
	if steps != nil {
		result.CodeFlows = []sarifCodeFlow{{[]sarifThreadFlow{{steps}}}}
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

// sarifArtifact names the target of a symbolic link, since GitHub shows no result in a link.
func (s *Stream) sarifArtifact(file string) sarif.ArtifactLocation {
	name := s.Path(file)
	root, _ := filepath.EvalSymlinks(s.Dir)
	real, _ := filepath.EvalSymlinks(file)
	if within, err := filepath.Rel(root, real); real != "" && err == nil && filepath.IsLocal(within) {
		name = within
	}
	if filepath.IsLocal(name) {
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
	region.EndLine = max(at.EndLine, region.StartLine)
	if at.EndLine < at.Line || at.EndColumn == 0 {
		at.EndColumn = math.MaxInt // the end of the line
	}
	region.EndColumn = column(region.EndLine, at.EndColumn)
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
