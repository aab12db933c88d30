package main

import (
	"embed"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
)

//go:embed *.tsv
var tables embed.FS

// A row of a table holds its cells by the name of their column.
type row map[string]string

// readTable returns the rows that belong to a set, or all of them if that is empty.
func readTable(name, set string) ([]row, error) {
	file, err := tables.Open(name)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(file)
	reader.Comma, reader.LazyQuotes = '\t', true
	records, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var rows []row
	for _, record := range records[1:] {
		r := row{}
		for i, column := range records[0] {
			r[column] = record[i]
		}
		if set == "" || r["set"] == set {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// A tally counts outcomes by check.
type tally map[string]map[string]int

func (t tally) add(check, outcome string) {
	if t[check] == nil {
		t[check] = map[string]int{}
	}
	t[check][outcome]++
}

func (t tally) write(out io.Writer, outcomes ...string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, check := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprint(table, check)
		for _, outcome := range outcomes {
			fmt.Fprintf(table, "\t%d %s", t[check][outcome], outcome)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
