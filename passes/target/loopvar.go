package target

import (
	"go/ast"
	"go/build"
	"go/version"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/bodies"
)

// SharesLoopVariables reports whether all iterations of a loop in the file use
// the same variables of its header, as they did before Go 1.22 (distinctVars in
// cmd/compile/internal/noder/writer.go, Go 1.26).
func (t Target) SharesLoopVariables(pass *analysis.Pass, file *ast.File) bool {
	if v := pass.TypesInfo.FileVersions[file]; !version.IsValid(v) || version.Compare(v, "go1.22") >= 0 {
		return false
	}
	level := t.debugLoopVar(pass)
	if level == 0 && t.hasExperiment("loopvar") {
		level = 1
	}
	return level <= 0 || level == 3 // 3 only logs
}

// hasExperiment is for experiments that are off by default.
func (t Target) hasExperiment(name string) (on bool) {
	for entry := range strings.SplitSeq(t.Experiment, ",") {
		on = entry == name || on && entry != "no"+name && entry != "none"
	}
	return on
}

var loopVarSetting = regexp.MustCompile(`(?:-d[= ]|,)loopvar(?:[=:](-?\d+))?(?:[, ]|$)`)

// debugLoopVar returns the package's -d=loopvar. Of several -gcflags, the last that matches it applies.
func (t Target) debugLoopVar(pass *analysis.Pass) (level int) {
	for _, flags := range t.Flags.All("gcflags") {
		pattern := "./..." // with none, the packages that the user names
		if flags != "" && flags[0] != '-' {
			pattern, flags, _ = strings.Cut(flags, "=")
		}
		if !matches(pass, pattern) {
			continue
		}
		level = 0
		for _, setting := range loopVarSetting.FindAllStringSubmatch(flags, -1) {
			if level = 1; setting[1] != "" {
				level, _ = strconv.Atoi(setting[1])
			}
		}
	}
	return level
}

// matches reports whether a package pattern names the package. A relative one
// is taken from the module's root, since no host tells where the user stands.
func matches(pass *analysis.Pass, pattern string) bool {
	switch {
	case pattern == "all":
		return true
	case pattern == "./..." || pattern == "work":
		return !bodies.Foreign(pass)
	case build.IsLocalImport(pattern) && pass.Module != nil:
		pattern = path.Join(pass.Module.Path, pattern)
	}
	expr := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	if tree, ok := strings.CutSuffix(expr, "/.*"); ok {
		expr = tree + "(/.*)?"
	}
	matched, _ := regexp.MatchString("^"+expr+"(_test)?$", pass.Pkg.Path()) // fails only on bytes that are no UTF-8
	return matched
}
