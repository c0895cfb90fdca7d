// Package users holds the values that differ from user to user, and puts them into requests.
package users

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file of users.
const (
	MaxBytes = 16 << 20
	MaxUsers = 200_000
)

// Table has a row of values for each user. It never changes.
type Table struct {
	// File is empty for the one user of a scenario that names no file.
	File  string
	Names []string
	Rows  [][]string
	// Lines are where the rows begin in File.
	Lines []int
}

// Anonymous is one user with no values.
func Anonymous() *Table { return &Table{Rows: [][]string{nil}, Lines: []int{0}} }

// With adds a column, or replaces the one of that name. Nil values stand for some that are not known yet.
func (t *Table) With(name string, values []string) *Table {
	with := &Table{File: t.File, Names: slices.Clone(t.Names), Lines: t.Lines, Rows: make([][]string, len(t.Rows))}
	column := t.column(name)
	if column < 0 {
		column, with.Names = len(t.Names), append(with.Names, name)
	}
	for i, row := range t.Rows {
		with.Rows[i] = make([]string, len(with.Names))
		copy(with.Rows[i], row)
		if with.Rows[i][column] = "unknown"; values != nil {
			with.Rows[i][column] = values[i]
		}
	}
	return with
}

// column is -1 for a name that the table lacks in any case of its letters.
func (t *Table) column(name string) int {
	return slices.IndexFunc(t.Names, func(other string) bool { return strings.EqualFold(name, other) })
}

// First is the first user alone.
func (t *Table) First() *Table {
	return &Table{File: t.File, Names: t.Names, Rows: t.Rows[:1], Lines: t.Lines[:1]}
}

// Who names a user for a message.
func (t *Table) Who(row int) string {
	if t.File == "" {
		return "the user"
	}
	return fmt.Sprintf("the user at %s:%d", t.File, t.Lines[row])
}

var (
	// Excel writes this first line on request, and reads it always.
	separatorLine = regexp.MustCompile(`^sep=(.)\n`)
	quotedCell    = regexp.MustCompile(`"[^"]*"`)
	wholeName     = regexp.MustCompile(`^` + namePattern + `$`)
)

// Read takes CSV whose first row names the columns. Its errors quote no value, which may be secret.
func Read(file string, from io.Reader) (*Table, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	if len(content) > MaxBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MB; keep fewer users or columns", file, MaxBytes>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf(`%s:%d: this is not UTF-8 text; save the sheet as "CSV UTF-8"`, file, number)
		}
	}
	t := &Table{File: file}
	for reader := newReader(text); ; {
		row, err := reader.Read()
		if bad, is := errors.AsType[*csv.ParseError](err); is {
			return nil, fmt.Errorf(`%s:%d: %w; put a cell that has a quote in quotes, and write that quote as ""`, file, bad.StartLine, bad.Err)
		}
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		if err := t.add(row, line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, line, err)
		}
	}
	if len(t.Rows) == 0 {
		return nil, fmt.Errorf("%s has no users; name the columns in its first row, and add a row for each user", file)
	}
	return t, nil
}

// newReader takes the separator from the first row, since spreadsheets choose it by their locale.
func newReader(text string) *csv.Reader {
	separator := ","
	first, _, _ := strings.Cut(quotedCell.ReplaceAllString(strings.TrimLeft(text[:min(len(text), 1<<16)], "\n"), ""), "\n")
	if stated := separatorLine.FindStringSubmatch(text); stated != nil {
		separator, text = stated[1], text[len(stated[0])-1:]
	} else if at := strings.IndexAny(first, ",;\t"); at >= 0 {
		separator = first[at : at+1]
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, _ = utf8.DecodeRuneInString(separator)
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, separator != "\t"
	return reader
}

func (t *Table) add(row []string, line int) error {
	// A spreadsheet saves the empty cells that were once touched.
	filled := len(row)
	for filled > 0 && strings.TrimSpace(row[filled-1]) == "" {
		filled--
	}
	switch {
	case filled == 0:
		return nil
	case t.Names == nil:
		return t.name(row[:filled])
	case len(row) < len(t.Names) || filled > len(t.Names):
		return fmt.Errorf("this row has %d cells, and the first names %d columns; put a cell that has the separator in quotes", len(row), len(t.Names))
	case len(t.Rows) == MaxUsers:
		return fmt.Errorf("there are more than the limit of %d users; remove some", MaxUsers)
	}
	t.Rows, t.Lines = append(t.Rows, row[:len(t.Names)]), append(t.Lines, line)
	return nil
}

func (t *Table) name(columns []string) error {
	for i, name := range columns {
		switch name = strings.TrimSpace(name); {
		case !IsName(name):
			return fmt.Errorf("column %d has no name that can stand in braces; the first row names the columns, with letters, digits, spaces and _ . -", i+1)
		case t.column(name) >= 0:
			return fmt.Errorf("two columns are named %q; rename one", name)
		}
		t.Names = append(t.Names, name)
	}
	return nil
}

// IsName reports whether a text can stand in braces.
func IsName(text string) bool { return wholeName.MatchString(text) }
