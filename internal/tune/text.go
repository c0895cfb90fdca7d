package tune

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Text is the answer for people.
func (a *Answer) Text() string {
	p := &page{}
	p.line("%s", a.heading())
	p.assessment("Today", a.Current, a)
	if a.Verdict != "" {
		p.line("")
		p.line("%s", a.conclusion())
	}
	if a.Proposed != nil {
		p.block(a.Proposed.YAML)
		p.assessment("Proposed", a.Proposed.Assessment, a)
	}
	if len(a.Nearest) > 0 {
		p.points("The nearest", a.Nearest)
	}
	if a.Verdict == Unmet && a.Feature == "" && a.Proposed == nil && len(a.TradeOff) > 1 {
		p.points("The trade-off", a.TradeOff)
	}
	for i, warning := range a.Warnings {
		if i == 0 {
			p.line("")
		}
		p.line("warning: %s", warning)
	}
	if a.Feature != "" {
		p.line("")
		p.line("To prove it on the real app:")
		p.block(a.Feature)
	}
	p.line("")
	p.line("Assumed (ranges hold 99%% of simulated outages)")
	for _, assumption := range a.Assumptions {
		p.line("  %s", assumption)
	}
	for i, file := range a.Files {
		if i == 0 {
			p.line("")
		}
		p.line("Wrote %s", file)
	}
	return p.String()
}

func (a *Answer) heading() string {
	t, text := a.Traffic, a.Breaker
	if a.Route != "" {
		text += " on route " + a.Route
	}
	text += fmt.Sprintf(", at %s requests a second, of which %s fail with %s", number(t.Rate), percent(t.Failures), t.FailWith)
	if a.search.traffic.bursty() {
		text += fmt.Sprintf(" in runs of %s", number(t.Burst))
	}
	if t.P99Seconds > 0 {
		text += fmt.Sprintf("; median %s, p99 %s", span(t.MedianSeconds), span(t.P99Seconds))
	}
	return text
}

func (a *Answer) conclusion() string {
	var goals []string
	if seconds := a.Goals.SecondsToFalseTrip; seconds > 0 {
		goals = append(goals, span(seconds)+" between false trips")
	}
	if seconds := a.Goals.SecondsToDetect; seconds > 0 {
		goals = append(goals, "detection within "+span(seconds))
	}
	wanted := strings.Join(goals, " and ")
	switch {
	case a.Verdict == Met:
		return "Today's settings give " + wanted + "."
	case a.Verdict == MetByChange:
		return "The smallest change for " + wanted + ":"
	case a.Proposed != nil:
		return "No settings give " + wanted + "; see the warning. For the outages that the breaker can see, this does:"
	case !a.search.seesErrors || !a.search.seesHangs:
		return "No settings give " + wanted + "; see the warning."
	}
	return "No settings give " + wanted + "."
}

type page struct{ strings.Builder }

func (p *page) line(text string, args ...any) {
	fmt.Fprintln(p, springconfig.Printable(fmt.Sprintf(text, args...)))
}

// block is not indented, so that it can be pasted.
func (p *page) block(text string) {
	p.line("")
	for line := range strings.Lines(text) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (p *page) table(rows ...[]string) {
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	table.Flush()
}

func (p *page) assessment(title string, of Assessment, a *Answer) {
	p.line("")
	p.line("%s: %s", title, of.guard.summary())
	p.table(of.healthyRows()...)
	p.line("")
	p.table(append([][]string{{"outage", "opens after", "calls that reach it", "closes after"}}, of.outageRows(a.Traffic)...)...)
}

func (a Assessment) healthyRows() [][]string {
	trips := every(a.seconds())
	if a.Seconds != nil && !a.AtLeast {
		accuracy := a.Method
		if a.RelativeError > 0 && a.Method != roughlyBulkhead {
			accuracy = fmt.Sprintf("±%v%%, %s", significant(100*a.RelativeError, 2), a.Method)
		}
		trips += fmt.Sprintf(", or %s calls (%s)", number(*a.Calls), accuracy)
	}
	lost := percent(a.HealthyCallsLost) + " to the open breaker"
	if a.HealthyCallsTimedOut >= 1e-5 {
		lost += "; " + percent(a.HealthyCallsTimedOut) + " of the rest time out"
	}
	return [][]string{{"false trips", trips}, {"healthy calls lost", lost}}
}

func (a Assessment) outageRows(t shown) [][]string {
	row := func(name string, o Outage) []string {
		if !o.Opens {
			return []string{name, "never", "all", "-"}
		}
		closes := "keeps reopening"
		if o.SecondsToRecover != nil {
			closes = o.SecondsToRecover.in(span)
		}
		return []string{name, o.SecondsToOpen.in(span), o.CallsToService.in(whole), closes}
	}
	return [][]string{row("errors", a.Errors), row("hang", a.Hang), row("slowdown to "+span(t.SlowdownSeconds), a.Slowdown)}
}

func (p *page) points(title string, points []Point) {
	const most = 8
	rows := [][]string{{"detects within", "false trips", "settings"}}
	for i, point := range points {
		if i%((len(points)+most-1)/most) == 0 || i == len(points)-1 {
			rows = append(rows, []string{span(orNever(point.SecondsToDetect)), every(orNever(point.SecondsToFalseTrip)), point.summary})
		}
	}
	p.line("")
	p.line("%s", title)
	p.table(rows...)
}
