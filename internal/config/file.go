// Package config reads .gmplint.toml, and combines it with what a host's flags say.
package config

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/userfile"
)

// FileName is the name of the config file.
const FileName = ".gmplint.toml"

// A File is a config file whose names have been checked.
type File struct {
	Path     string // absolute; empty for the defaults that apply where there is no file
	Checks   []string
	Baseline string // absolute, or empty
	Options  analyzers.Options
	Paths    []PathRule
}

// A PathRule changes the checks for some files.
type PathRule struct {
	Match  []string `toml:"match"`
	Checks []string `toml:"checks"`
}

// document is the file as TOML has it.
type document struct {
	Checks   []string       `toml:"checks"`
	Baseline string         `toml:"baseline"`
	Options  map[string]any `toml:"options"` // a value, or a check's table of values
	Paths    []PathRule     `toml:"paths"`
}

// Read loads a config file. Its errors name the file and the line.
func Read(path string) (*File, error) {
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	var doc document
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		return nil, decodeError(path, err)
	}
	f := &File{Path: path, Checks: doc.Checks, Options: analyzers.Options{}, Paths: doc.Paths}
	if f.Baseline = filepath.FromSlash(doc.Baseline); f.Baseline != "" && !filepath.IsAbs(f.Baseline) {
		f.Baseline = filepath.Join(filepath.Dir(path), f.Baseline)
	}
	if word, err := f.check(doc.Options); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, lineOf(text, word), err)
	}
	return f, nil
}

// check takes in the options, and returns the first word that is wrong.
func (f *File) check(options map[string]any) (word string, err error) {
	names := slices.Clone(f.Checks)
	for _, rule := range f.Paths {
		names = append(names, rule.Checks...)
		if len(rule.Match) == 0 {
			return "paths", errors.New("a [[paths]] entry has nothing to match")
		}
		for _, pattern := range rule.Match {
			if !doublestar.ValidatePattern(pattern) {
				return pattern, fmt.Errorf("malformed pattern %q", pattern)
			}
		}
	}
	for _, name := range names {
		if _, err := analyzers.Change(nil, []string{name}); err != nil {
			return name, err
		}
	}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	f.Options.AddFlags(flags)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		// "tightloop.all" is one key in quotes, and a table without them.
		table, nested := options[key].(map[string]any)
		if !nested {
			table = map[string]any{"": options[key]}
		}
		for _, option := range slices.Sorted(maps.Keys(table)) {
			name := strings.TrimSuffix(key+"."+option, ".")
			if err := analyzers.SetOption(flags, name, fmt.Sprint(table[option])); err != nil {
				return name[strings.LastIndex(name, ".")+1:], err
			}
		}
	}
	return "", nil
}

func decodeError(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		key, within := first.Key(), reflect.TypeFor[document]()
		if len(key) > 1 && key[0] == "paths" {
			key, within = key[1:], reflect.TypeFor[PathRule]()
		}
		var known []string
		for field := range within.Fields() {
			known = append(known, field.Tag.Get("toml"))
		}
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: %w", path, line, analyzers.Unknown("key", key[0], known))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return fmt.Errorf("%s: %w", path, err)
}

// lineOf finds a word outside comments, since decoded values keep no position.
func lineOf(text []byte, word string) int {
	at := regexp.MustCompile(`(?m)^(?:[^#\n]*[\s"'.\[{,])?` + regexp.QuoteMeta(word) + `\s*["'=\]]`).FindIndex(text)
	if at == nil {
		return 1
	}
	return bytes.Count(text[:at[1]-1], []byte("\n")) + 1
}

// matches reports whether the rule covers a file, given relative to the config
// file. A pattern that names a folder covers all that is in it.
func (r PathRule) matches(name string) bool {
	return slices.ContainsFunc(r.Match, func(pattern string) bool {
		pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}
