package users

import (
	"maps"
	"strings"

	"github.com/breakertest/breakertest/targets/load"
)

// Template is a target with its {name}s found.
type Template struct {
	target    load.Target
	url, body Text
	// headers has only those that have a name in them.
	headers map[string]Text
}

// PlaceOfBody says how a value is escaped in a target's body.
func PlaceOfBody(target load.Target) Place {
	return BodyPlace(target.Header.Get("Content-Type"), string(target.Body))
}

// Template finds the table's names in a target.
func (t *Table) Template(target load.Target) *Template {
	found := &Template{url: t.Parse(target.URL, URL), body: t.Parse(string(target.Body), PlaceOfBody(target)), headers: map[string]Text{}}
	target.Header = maps.Clone(target.Header)
	for name, values := range target.Header {
		if text := t.Parse(strings.Join(values, ", "), Header); text.Varies() {
			found.headers[name] = text
		} else if len(values) == 1 {
			target.Header[name] = []string{text.Fill(nil)}
		}
	}
	if !found.body.Varies() {
		target.Body = []byte(found.body.Fill(nil))
	}
	found.target = target
	return found
}

// HeadVaries reports whether the URL or a header differs from user to user.
func (t *Template) HeadVaries() bool { return t.url.Varies() || len(t.headers) > 0 }

// Fill puts in one user's values.
func (t *Template) Fill(row []string) load.Target {
	target := t.target
	if target.URL = t.url.Fill(row); t.body.Varies() {
		target.Body = []byte(t.body.Fill(row))
	}
	if len(t.headers) > 0 {
		target.Header = maps.Clone(target.Header)
		for name, text := range t.headers {
			target.Header[name] = []string{text.Fill(row)}
		}
	}
	return target
}

// InTurn has each of a plan's targets go through the users, from the one at first. A nil table changes nothing.
func (t *Table) InTurn(plan load.Plan, first int64) load.Plan {
	if t == nil {
		return plan
	}
	templates, filled := make([]*Template, len(plan.Targets)), make([]load.Target, len(plan.Targets))
	for i, target := range plan.Targets {
		templates[i] = t.Template(target)
		filled[i] = templates[i].Fill(t.Rows[0])
	}
	plan.Targets, plan.Vary = filled, func(target int, use int64) load.Target {
		return templates[target].Fill(t.Rows[(first+use)%int64(len(t.Rows))])
	}
	return plan
}
