package users_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/internal/users"
)

func TestAFileAsASpreadsheetSavesItGivesTheSameUsers(t *testing.T) {
	const clean = "id,full name\n1,\"Zoë, \"\"Z\"\"\"\n007,민준\n"
	tabbed := "id\tfull name\r\n1\t\"Zoë, \"\"Z\"\"\"\r\n007\t민준\r\n"
	for name, content := range map[string]string{
		"clean":         clean,
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"no last break": strings.TrimSpace(clean),
		"semicolons":    "id;\"full name\"\n1;\"Zoë, \"\"Z\"\"\"\n007;민준\n",
		"stated":        "sep=|\nid|full name\n1|\"Zoë, \"\"Z\"\"\"\n007|민준\n",
		"UTF-16":        testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabbed))(t),
		"touched cells": "id, full name ,,\n1, \"Zoë, \"\"Z\"\"\",,\n,,,\n007,민준,,\n\n,,,\n",
	} {
		table, err := users.Read("u.csv", strings.NewReader(content))
		if err != nil || !reflect.DeepEqual(table.Names, []string{"id", "full name"}) || !reflect.DeepEqual(table.Rows, [][]string{{"1", `Zoë, "Z"`}, {"007", "민준"}}) {
			t.Errorf("%s: %+v, %v", name, table, err)
		}
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                        "u.csv has no users",
		"id\n":                    "u.csv has no users",
		"1,hunter2\n2,b\n":        "u.csv:1: column 1 has no name",
		"id,id\n1,2\n":            "u.csv:1: two columns",
		"a,b\n1,2\n\n3\n":         "u.csv:4: this row has 1 cells",
		"a,b\n1,2,hunter2\n":      "u.csv:2: this row has 3 cells",
		"a,b\n1,\"hunter2\n2,3\n": "u.csv:2: ",
		"a\nx\nZo\xeb\n":          "u.csv:3: this is not UTF-8",
		"a\n" + strings.Repeat("1\n", users.MaxUsers+1): "limit of 200000 users",
		strings.Repeat("a", users.MaxBytes+1):           "limit of 16 MB",
	} {
		if _, err := users.Read("u.csv", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

func TestAValueStaysAValueInEachPlace(t *testing.T) {
	table := &users.Table{Names: []string{"v", "n"}, Rows: [][]string{{`a/b &"{n}`, "7"}}}
	for _, test := range []struct {
		place      users.Place
		text, want string
	}{
		{users.URL, "/x/{v}?q={v}", "/x/a%2Fb%20&%22%7Bn%7D?q=a%2Fb+%26%22%7Bn%7D"},
		{users.Header, "Bearer {V}", `Bearer a/b &"{n}`},
		{users.BodyPlace("", `{"a`), `{"a\"": "{v}", "n": {n}, "o": {"n":{n}}}`, `{"a\"": "a/b &\"{n}", "n": 7, "o": {"n":7}}`},
		{users.BodyPlace("application/x-www-form-urlencoded", ""), "v={v}", "v=a%2Fb+%26%22%7Bn%7D"},
		{users.BodyPlace("", "{n} is"), `{n} is \{n} "{v}" {other}`, `7 is {n} "a/b &"{n}" {other}`},
		{users.Header, users.Literal("a{n}${v}"), "a{n}${v}"},
	} {
		if got := strings.ReplaceAll(table.Parse(test.text, test.place).Fill(table.Rows[0]), `\u0026`, "&"); got != test.want {
			t.Errorf("%s gave %s, want %s", test.text, got, test.want)
		}
	}
}

func TestNamesThatWouldBeSentAsTheyStandAreRefused(t *testing.T) {
	table := testenv.Must(users.Read("u.csv", strings.NewReader("id,note\n1,a\n2,\"b\nc\"\n")))(t)
	for text, want := range map[string]string{
		"{uid}": "the names are id, note", "${id}": "no $ before", "#{id}": "no # before", "{{id}}": "no { before", "{note}": "the user at u.csv:3 has a line break",
	} {
		if err := table.Check(text, users.Header); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if blank := table.With("id", []string{"1", ""}); blank.Check("/a/{id}", users.URL) == nil || blank.Check("/a?q={id}", users.URL) != nil {
		t.Error("an empty value belongs in a query, and not in a path")
	}
	testenv.Check(t, table.Check(`{"id": {id}, "note": "{note}", "q": "{ a } \{b}"}`, users.JSON))
}
