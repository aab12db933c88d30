package report

// Enabled reports whether a boolean option of the check is set. Options are
// read from the pass, because each package can have its own.
func (r *Reporter) Enabled(option string) bool {
	return r.pass.Analyzer.Flags.Lookup(option).Value.String() == "true"
}
