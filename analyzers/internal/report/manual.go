package report

import (
	"go/parser"
	"go/token"
	"strings"
)

// Doc returns a check's manual page, given the source of its doc.go. The page
// is what follows "# Analyzer NAME" and "NAME:" in the package comment, so it
// starts with a one-line summary.
func Doc(source string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "doc.go", source, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		panic(err) // the compiler accepted the same text
	}
	name := file.Name.Name
	_, page, ok := strings.Cut(file.Doc.Text(), "# Analyzer "+name+"\n\n"+name+": ")
	if !ok {
		panic("doc.go of " + name + " lacks its Analyzer heading or its summary")
	}
	return strings.TrimSpace(page)
}
