package users

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const namePattern = `[\pL_](?:[\pL\pN_ .-]*[\pL\pN_])?`

// placeholder also takes the spellings of other tools, so as to refuse them.
var placeholder = regexp.MustCompile(`([\\$#{]?)\{(` + namePattern + `)\}`)

// Place is where in a request a text goes, which decides how a value is escaped.
type Place int

// A URL is a path with any query. The rest of a request's body is Plain.
const (
	Plain Place = iota
	URL
	Header
	JSON
	Form
)

// BodyPlace goes by the content type, or without one, by how the body begins.
func BodyPlace(contentType, body string) Place {
	start := strings.TrimSpace(placeholder.ReplaceAllString(body[:min(len(body), 200)], "0"))
	switch contentType = strings.ToLower(contentType); {
	case strings.Contains(contentType, "json"), contentType == "" && start != "" && (start[0] == '{' || start[0] == '['):
		return JSON
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return Form
	}
	return Plain
}

// Text is a text with its {name}s found.
type Text struct {
	slots []slot
	tail  string
}

type slot struct {
	before string
	column int
	escape func(string) string
}

// Check refuses a name that the table lacks, and a value that cannot go in that place.
func (t *Table) Check(text string, place Place) error {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		switch mark, name := match[1], match[2]; {
		case mark == `\`:
		case t.column(name) < 0:
			return fmt.Errorf(`{%s} is not defined here%s; add it as a column of the users' file, keep it in a step above this one, or write \{%[1]s} for the braces themselves`, name, t.choices())
		case mark != "":
			return fmt.Errorf(`a user's value is written {%s}, with no %s before it`, name, mark)
		case place == URL && !strings.Contains(text[:strings.Index(text, match[0])], "?"):
			column := t.column(name)
			if blank := slices.IndexFunc(t.Rows, func(row []string) bool { return row[column] == "" }); blank >= 0 {
				return fmt.Errorf("{%s} of %s is empty, which would make this another path; fill it in", name, t.Who(blank))
			}
		case place == Header:
			column := t.column(name)
			if bad := slices.IndexFunc(t.Rows, func(row []string) bool { return !httpguts.ValidHeaderFieldValue(row[column]) }); bad >= 0 {
				return fmt.Errorf("{%s} of %s has a line break or a control character, which no header can carry; remove it", name, t.Who(bad))
			}
		}
	}
	return nil
}

func (t *Table) choices() string {
	if len(t.Names) == 0 {
		return ""
	}
	return ", where the names are " + strings.Join(t.Names, ", ")
}

// Mentioned is a name of the table that a text has in braces, or empty.
func (t *Table) Mentioned(text string) string {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		if t.column(match[2]) >= 0 {
			return match[2]
		}
	}
	return ""
}

// Literal keeps the braces of a text from being read as names.
func Literal(text string) string {
	return placeholder.ReplaceAllString(text, `${1}\{${2}}`)
}

// Parse leaves alone the names that the table lacks.
func (t *Table) Parse(text string, place Place) Text {
	var parsed Text
	copied := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		brace, column := match[3], t.column(text[match[4]:match[5]])
		switch {
		case text[match[2]:brace] == `\`:
			parsed.tail, copied = parsed.tail+text[copied:match[2]], brace
		case column >= 0:
			parsed.slots = append(parsed.slots, slot{parsed.tail + text[copied:brace], column, escaper(place, text[:brace])})
			parsed.tail, copied = "", match[1]
		}
	}
	parsed.tail += text[copied:]
	return parsed
}

var jsonEscape = regexp.MustCompile(`\\.`)

func escaper(place Place, before string) func(string) string {
	switch {
	case place == Form, place == URL && strings.Contains(before, "?"):
		return url.QueryEscape
	case place == URL:
		return url.PathEscape
	case place == JSON && strings.Count(jsonEscape.ReplaceAllString(before, ""), `"`)%2 == 1:
		return inJSONString
	}
	return func(value string) string { return value }
}

func inJSONString(value string) string {
	if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return value
	}
	quoted, _ := json.Marshal(value)
	return string(quoted[1 : len(quoted)-1])
}

// Varies reports whether the text differs from user to user.
func (t Text) Varies() bool { return len(t.slots) > 0 }

// Fill puts in one user's values.
func (t Text) Fill(row []string) string {
	if !t.Varies() {
		return t.tail
	}
	filled := make([]byte, 0, 256)
	for _, slot := range t.slots {
		filled = append(append(filled, slot.before...), slot.escape(row[slot.column])...)
	}
	return string(append(filled, t.tail...))
}
