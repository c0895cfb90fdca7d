package runner

import (
	"maps"
	"strings"

	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/targets/load"
)

// targetTemplate is a target with its {name}s found.
type targetTemplate struct {
	load.Target
	url, body users.Text
	// headers has only those that have a name in them.
	headers map[string]users.Text
}

// BodyPlace says how a value is escaped in a target's body.
func BodyPlace(target load.Target) users.Place {
	return users.BodyPlace(target.Header.Get("Content-Type"), string(target.Body))
}

func newTargetTemplate(target load.Target, table *users.Table) targetTemplate {
	t := targetTemplate{
		Target: target, url: table.Parse(target.URL, users.URL), body: table.Parse(string(target.Body), BodyPlace(target)), headers: map[string]users.Text{},
	}
	t.Header = maps.Clone(t.Header)
	for name, values := range t.Header {
		if text := table.Parse(strings.Join(values, ", "), users.Header); text.Varies() {
			t.headers[name] = text
		} else if len(values) == 1 {
			t.Header[name] = []string{text.Fill(nil)}
		}
	}
	if !t.body.Varies() {
		t.Body = []byte(t.body.Fill(nil))
	}
	return t
}

func (t *targetTemplate) fill(row []string) load.Target {
	target := t.Target
	if target.URL = t.url.Fill(row); t.body.Varies() {
		target.Body = []byte(t.body.Fill(row))
	}
	if len(t.headers) > 0 {
		target.Header = maps.Clone(t.Header)
		for name, text := range t.headers {
			target.Header[name] = []string{text.Fill(row)}
		}
	}
	return target
}

// forFirstUser leaves a target as it is if there are no users.
func forFirstUser(target load.Target, table *users.Table) load.Target {
	if table == nil {
		return target
	}
	return new(newTargetTemplate(target, table)).fill(table.Rows[0])
}
