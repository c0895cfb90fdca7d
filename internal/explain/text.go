package explain

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// WriteText prints the explanation for people.
func (e Explanation) WriteText(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	for _, line := range e.premises {
		p.line("%s", line)
	}
	if len(e.DefaultFilters) > 0 {
		p.heading("Default filters, outermost first")
		p.filters(e.DefaultFilters)
	}
	for _, r := range e.Routes {
		p.route(r)
	}
	p.touches(e.Touches)
	for _, b := range e.breakers {
		p.heading("Breaker %s (%s)", b.name, b.usage())
		p.breaker(b)
	}
	if e.showOther {
		p.heading("Any breaker with no entry")
		p.breaker(e.other)
	}
	if len(e.Problems) > 0 {
		p.heading("Problems (breakertest lint has the fixes)")
	}
	for _, problem := range e.Problems {
		p.line("  %s", problem)
	}
	return p.Flush()
}

func (b breaker) usage() string {
	const mostNamed = 5
	var usage string
	switch n := len(b.routes); {
	case n == 0 && len(b.endpoints) > 0:
		return strings.Join(b.endpoints, ", ")
	case n == 0 && b.live:
		return "no request called it"
	case n == 0:
		return "on no route; an annotation would use only the parts that it names"
	case n == 1:
		usage = "route " + b.routes[0]
	case n <= mostNamed:
		usage = "routes " + strings.Join(b.routes, ", ")
	default:
		usage = count(n, "route")
	}
	if !b.declared {
		usage += "; made by its first call"
	}
	return usage
}

type page struct{ *bufio.Writer }

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p, springconfig.Printable(fmt.Sprintf(format, args...)))
}

func (p page) heading(format string, args ...any) {
	fmt.Fprintln(p)
	p.line(format, args...)
}

func (p page) table(rows [][]string) {
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = springconfig.Printable(cell)
		}
		fmt.Fprintln(table, "    "+strings.Join(row, "\t"))
	}
	table.Flush()
}

func (p page) filters(filters []filter) {
	var rows [][]string
	for i, f := range filters {
		if f.Default {
			f.Origin += ", default filter"
		}
		rows = append(rows, []string{fmt.Sprintf("%d. %s", i+1, f.Text), f.Origin})
	}
	p.table(rows)
}

func (p page) route(r route) {
	p.heading("Route %s -> %s (%s)", r.ID, r.URI.text, r.URI.Origin)
	p.line("  matches %s", strings.Join(r.Predicates, " and "))
	if len(r.Filters) > 0 {
		p.line("  filters, outermost first")
		p.filters(r.Filters)
	}
	for _, g := range r.Guards {
		if len(g.Books) == 0 {
			p.line("  passes breaker %s", g.Name)
			continue
		}
		p.line("  %s counts as", g.Name)
		var rows [][]string
		for _, booking := range []string{"failure", "success", "ignored", "unknown"} {
			label := booking
			for _, line := range wrap(g.Books[booking]) {
				rows, label = append(rows, []string{label, line}), ""
			}
		}
		p.table(rows)
	}
	p.line("  timeouts")
	var rows [][]string
	for _, rung := range r.Ladder {
		if rung.Breaker != "" && len(r.Guards) > 1 {
			rung.Name += " of " + rung.Breaker
		}
		if rung.Remark != "" {
			rung.Origin += "; " + rung.Remark
		}
		if rung.FiresFirst {
			rung.Origin += "  <- fires first"
		}
		rows = append(rows, []string{rung.Name, rung.text, rung.Origin})
	}
	p.table(rows)
}

// wrap joins items into lines that fit a terminal.
func wrap(items []string) []string {
	const width = 80
	var lines []string
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item) < width {
			lines[last] += "; " + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

func (p page) breaker(b breaker) {
	for _, sentence := range b.sentences {
		p.line("  %s", sentence)
	}
	var rows, classes [][]string
	for _, s := range b.settings {
		switch {
		case s.minor && s.unset:
		case strings.Contains(s.key, "exception") && !s.unset || strings.HasSuffix(s.key, "predicate"):
			// Class names are too long for a column.
			classes = append(classes, []string{s.key + " (" + s.Origin + ")"})
			for class := range strings.SplitSeq(s.text, ", ") {
				classes = append(classes, []string{"  " + class})
			}
		default:
			rows = append(rows, []string{s.key, s.text, s.Origin})
		}
	}
	p.table(append(rows, classes...))
}
