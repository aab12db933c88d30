package target

import (
	"regexp"
	"strings"
)

// GoFlags is a value of GOFLAGS: flags of the form -name=value, separated by
// spaces. One that holds a space is wrapped in quotes (cmd/internal/quoted, Go 1.26).
type GoFlags string

var goFlag = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// split returns the name and value of one flag. A flag without a value is "true".
func split(flag string) (name, value string) {
	if quote := flag[:1]; quote == "'" || quote == `"` {
		flag = strings.TrimSuffix(flag[1:], quote)
	}
	name, value, ok := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	if !ok {
		value = "true"
	}
	return name, value
}

// All returns each value that the flag is given, in order.
func (f GoFlags) All(name string) (values []string) {
	for _, flag := range goFlag.FindAllString(string(f), -1) {
		if given, value := split(flag); given == name {
			values = append(values, value)
		}
	}
	return values
}

// Get returns the flag's last value, or "".
func (f GoFlags) Get(name string) string {
	values := append([]string{""}, f.All(name)...)
	return values[len(values)-1]
}

// With returns the flags with one more, which prevails.
func (f GoFlags) With(name, value string) GoFlags {
	quote := `"`
	if strings.Contains(value, quote) {
		quote = "'"
	}
	return f + GoFlags(" "+quote+"-"+name+"="+value+quote)
}
