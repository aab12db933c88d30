// Package manual renders a check's page, which is its analyzer's Doc.
package manual

import (
	"fmt"
	"go/doc/comment"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Summary returns the page's first line.
func Summary(check *analysis.Analyzer) string {
	summary, _, _ := strings.Cut(check.Doc, "\n")
	return summary
}

// Description returns the page's opening paragraph, on one line.
func Description(check *analysis.Analyzer) string {
	return strings.Join(strings.Fields(string(new(comment.Printer).Text(&comment.Doc{Content: body(check)[:1]}))), " ")
}

// Text returns the page for a terminal, with headings as paint returns them.
func Text(check *analysis.Analyzer, paint func(string) string) string {
	printer := comment.Printer{TextWidth: 78, TextCodePrefix: "    "}
	page := []string{paint(check.Name) + ": " + Summary(check) + "\n"}
	for _, block := range body(check) {
		text := string(printer.Text(&comment.Doc{Content: []comment.Block{block}}))
		if _, ok := block.(*comment.Heading); ok {
			text = paint(heading(block)) + "\n"
		}
		page = append(page, strings.ReplaceAll(text, "\t", "    "))
	}
	return strings.Join(page, "\n")
}

// Markdown returns the page as it stands in docs/checks.
func Markdown(check *analysis.Analyzer) string {
	printer := comment.Printer{HeadingLevel: 2, HeadingID: func(*comment.Heading) string { return "" }, DocLinkBaseURL: "https://pkg.go.dev"}
	summary := Summary(check)
	page := []string{fmt.Sprintf("# %s\n\n%s%s.\n", check.Name, strings.ToUpper(summary[:1]), summary[1:])}
	for _, block := range body(check) {
		if code, ok := block.(*comment.Code); ok {
			page = append(page, "```go\n"+code.Text+"```\n")
		} else {
			page = append(page, string(printer.Markdown(&comment.Doc{Content: []comment.Block{block}})))
		}
	}
	return strings.Join(page, "\n")
}

func body(check *analysis.Analyzer) []comment.Block {
	return new(comment.Parser).Parse(check.Doc).Content[1:]
}

func heading(block comment.Block) string {
	text := new(comment.Printer).Text(&comment.Doc{Content: []comment.Block{block}})
	return strings.Trim(string(text), "# \n")
}
