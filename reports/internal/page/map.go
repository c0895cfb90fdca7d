package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/findings"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/record"
)

// systemMap has entry points, breakers and upstreams in three columns. Every column spreads its nodes
// evenly over one height, so a line's ends are known without measuring the page.
type systemMap struct {
	Columns [3]column
	Rows    int
	// Omitted counts the entry points that did not fit.
	Omitted int
}

type column struct {
	Title string
	Nodes []*node
	// Lines lead to the next column.
	Lines []line
}

type node struct {
	Name, Note, Link string
	// Verdict colours it: failed for a proved finding, inconclusive for what was not exercised, and skipped for neither.
	Verdict record.Verdict
}

type line struct {
	from, to *node
	Path     string
	Verdict  record.Verdict
}

const (
	mostMapped = 40
	noBreaker  = "no breaker"
)

func newMap(c *story.Check) *systemMap {
	m := &systemMap{Columns: [3]column{{Title: "Entry points"}, {Title: "Breakers"}, {Title: "Upstreams"}}}
	entries, breakers, upstreams := &m.Columns[0], &m.Columns[1], &m.Columns[2]
	for _, entry := range c.Entries {
		if len(entry.Calls) == 0 && entry.Obstacle == "" {
			continue
		}
		if len(entries.Nodes) == mostMapped {
			m.Omitted++
			continue
		}
		from := entries.place(entryNode(c, entry))
		for _, call := range entry.Calls {
			var guards []*node
			for _, name := range call.Breakers {
				guards = append(guards, breakers.place(breakerNode(c, name)))
			}
			if guards == nil {
				guards = []*node{breakers.place(&node{Name: noBreaker, Note: "calls go straight on", Link: "findings", Verdict: record.Failed})}
			}
			for _, guard := range guards {
				entries.join(from, guard, guard)
				if call.Upstream != "" {
					breakers.join(guard, upstreams.place(&node{Name: call.Upstream, Note: "mock", Verdict: record.Skipped}), guard)
				}
			}
		}
	}
	for _, b := range c.Breakers[:min(len(c.Breakers), mostMapped)] {
		breakers.place(breakerNode(c, b.Name))
	}
	if m.Rows = max(len(entries.Nodes), len(breakers.Nodes), len(upstreams.Nodes)); m.Rows == 0 {
		return nil
	}
	entries.route(breakers)
	breakers.route(upstreams)
	return m
}

// flaws names the proved findings about something, and gives the first one's anchor.
func flaws(c *story.Check, about func(*story.Finding) bool) (note, link string) {
	var ids []string
	for i, f := range c.Findings {
		if f.Proved && f.Fails() && about(f) && !slices.Contains(ids, f.ID) {
			ids, link = append(ids, f.ID), cmp.Or(link, findingAnchor(i))
		}
	}
	if len(ids) > 1 {
		return fmt.Sprintf("%s +%d", ids[0], len(ids)-1), link
	}
	return strings.Join(ids, ""), link
}

func findingAnchor(index int) string { return fmt.Sprint("finding-", index+1) }

func entryNode(c *story.Check, entry findings.Entry) *node {
	fate, _ := story.Fate(entry)
	n := &node{Name: entry.Name, Note: fate, Link: "coverage", Verdict: record.Passed}
	unopened := func(name string) bool { return !slices.Contains(c.Opened(), name) }
	if note, link := flaws(c, func(f *story.Finding) bool { return slices.Contains(f.Entries, entry.Name) }); note != "" {
		n.Note, n.Link, n.Verdict = note, link, record.Failed
	} else if fate != "guarded" || slices.ContainsFunc(entry.Calls, func(call findings.Call) bool { return slices.ContainsFunc(call.Breakers, unopened) }) {
		n.Verdict = record.Inconclusive
	}
	return n
}

func breakerNode(c *story.Check, name string) *node {
	n := &node{Name: name, Note: "not opened", Link: "coverage", Verdict: record.Inconclusive}
	for _, b := range c.Breakers {
		if b.Name == name && b.Opener != nil {
			n.Note, n.Link, n.Verdict = "opened", b.Opener.Anchor, record.Passed
		}
	}
	if note, link := flaws(c, func(f *story.Finding) bool { return slices.Contains(f.Breakers, name) }); note != "" {
		n.Note, n.Link, n.Verdict = n.Note+" · "+note, link, record.Failed
	}
	return n
}

// place adds a node, or gives the column's own of that name.
func (c *column) place(n *node) *node {
	if i := slices.IndexFunc(c.Nodes, func(other *node) bool { return other.Name == n.Name }); i >= 0 {
		return c.Nodes[i]
	}
	c.Nodes = append(c.Nodes, n)
	return n
}

func (c *column) join(from, to, guard *node) {
	l := line{from: from, to: to, Verdict: record.Skipped}
	if guard.Name == noBreaker {
		l.Verdict = record.Failed
	}
	if !slices.Contains(c.Lines, l) {
		c.Lines = append(c.Lines, l)
	}
}

// route draws each line in a box of 100 by 100, which the page stretches.
func (c *column) route(next *column) {
	middle := func(c *column, n *node) float64 {
		return 100 * (float64(slices.Index(c.Nodes, n)) + 0.5) / float64(len(c.Nodes))
	}
	for i, l := range c.Lines {
		c.Lines[i].Path = fmt.Sprintf("M0 %.2[1]fC50 %.2[1]f 50 %.2[2]f 100 %.2[2]f", middle(c, l.from), middle(next, l.to))
	}
}
