package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/latency"
	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
	"github.com/breakertest/breakertest/reports/record"
)

const (
	redrawEvery = 200 * time.Millisecond
	// A pipe hears of a long scenario now and then, since CI servers end jobs that fall silent.
	heartbeatAfter = 30 * time.Second
	// With the usual two lines each, more would not fit a small terminal.
	mostLiveScenarios = 8
)

// Progress shows a run as it goes. Every writer gets a line for each scenario that ends; a
// terminal also gets the running scenarios' step, rate, p99 and breaker states. It is safe for
// concurrent use.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Progress struct {
	out    io.Writer
	screen screen
	stop   func()

	mu        sync.Mutex
	scenarios map[int]*watched
	ended     int
	pending   strings.Builder

	// drawing is held while writing to out, so that a slow reader never holds up Observe.
	drawing   sync.Mutex
	liveLines int
	lastLine  time.Time
}

// watched is what Progress knows of one scenario.
type watched struct {
	record.Scenario
	running  bool
	start    time.Duration
	step     int
	culprit  *record.StepEnd
	breakers map[string]string
	guards   []string
	requests int64

	// recent holds the requests since the last reading, which gave rate and p99.
	recent latency.Sample
	read   time.Time
	rate   float64
	p99    time.Duration
}

// NewProgress starts showing progress on w. The caller must Close it.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func NewProgress(w io.Writer) *Progress { return newProgress(w, screenOf(w)) }

func newProgress(w io.Writer, s screen) *Progress {
	p := &Progress{out: w, screen: s, scenarios: map[int]*watched{}, lastLine: time.Now()}
	quit, done := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() { close(quit); <-done })
	go func() {
		defer close(done)
		for tick := time.Tick(redrawEvery); ; {
			select {
			case <-tick:
				p.draw(true)
			case <-quit:
				return
			}
		}
	}()
	return p
}

// Observe takes in an entry of the record; pass it to record.Writer.Tee.
func (p *Progress) Observe(entry record.Entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := entry.(type) {
	case record.Scenario:
		p.scenarios[e.ID] = &watched{Scenario: e, breakers: map[string]string{}}
	case record.ScenarioStart:
		s := p.scenario(e.Scenario)
		s.running, s.start, s.read = true, e.At, time.Now()
	case record.StepStart:
		p.scenario(e.Scenario).step = e.Step
	case record.StepEnd:
		if s := p.scenario(e.Scenario); e.Verdict != record.Passed && s.culprit == nil {
			s.culprit = &e
		}
	case record.Traffic:
		s := p.scenario(e.Scenario)
		s.guards = append(s.guards, e.Breakers...)
	case record.Transition:
		p.scenario(e.Scenario).breakers[story.BreakerName(e)] = e.To
	case record.Requests:
		s := p.scenario(e.Scenario)
		s.requests += int64(len(e.Items))
		for i := range e.Items {
			s.recent.Add(e.Items[i].Latency)
		}
	case record.ScenarioEnd:
		p.ended++
		p.pending.WriteString(p.endLines(p.scenario(e.Scenario), e))
		p.scenarios[e.Scenario] = &watched{breakers: map[string]string{}}
	}
}

func (p *Progress) scenario(id int) *watched {
	if s := p.scenarios[id]; s != nil {
		return s
	}
	return &watched{breakers: map[string]string{}}
}

// Note shows a line of the caller's own, such as what is being built or started.
func (p *Progress) Note(text string) {
	p.mu.Lock()
	p.pending.WriteString(p.screen.paint(faint, strings.TrimRight(words.Text(text), "\n")) + "\n")
	p.mu.Unlock()
	p.draw(false)
}

// Close writes what is still pending and takes the live lines off the screen.
func (p *Progress) Close() {
	p.stop()
	p.draw(false)
}

func (p *Progress) endLines(s *watched, end record.ScenarioEnd) string {
	total := fmt.Sprint(len(p.scenarios))
	line := fmt.Sprintf("%s %s %s", p.screen.paint(faint, fmt.Sprintf("[%*d/%s]", len(total), p.ended, total)), p.screen.verdict(end.Verdict), words.Line(s.Name))
	if s.running {
		line += p.screen.paint(faint, " ("+words.Duration(end.At-s.start)+")")
	}
	var facts []story.Fact
	if c := s.culprit; c != nil && c.Step >= 0 && c.Step < len(s.Steps) {
		facts = []story.Fact{
			{Label: "at", Text: fmt.Sprintf("%s:%d", s.File, s.Steps[c.Step].Line)},
			{Label: "expected", Text: c.Expected}, {Label: "observed", Text: c.Observed},
		}
	}
	firstLine, _, _ := strings.Cut(end.Problem, "\n")
	return line + "\n" + p.screen.facts(append(facts, story.Fact{Label: "problem", Text: firstLine})...)
}

func (p *Progress) draw(withStatus bool) {
	p.drawing.Lock()
	defer p.drawing.Unlock()

	p.mu.Lock()
	text := p.pending.String()
	p.pending.Reset()
	var status []string
	if withStatus {
		status = p.status()
	}
	p.mu.Unlock()

	if text != "" {
		p.lastLine = time.Now()
	}
	switch {
	case p.screen.live:
		if p.liveLines > 0 {
			text = fmt.Sprintf("\x1b[%dF\x1b[J", p.liveLines) + text
		}
		if p.liveLines = len(status); len(status) > 0 {
			// With wrapping off, a long line still takes one row, whatever the width of its letters.
			text += "\x1b[?7l" + strings.Join(status, "\n") + "\n\x1b[?7h"
		}
	case len(status) > 0 && time.Since(p.lastLine) >= heartbeatAfter:
		text, p.lastLine = strings.Join(status, "\n")+"\n", time.Now()
	}
	if text != "" {
		// A closed pipe must not end the run: the record and the report still get written.
		_, _ = io.WriteString(p.out, text)
	}
}

func (p *Progress) status() []string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(p.scenarios)) {
		s := p.scenarios[id]
		if !s.running || s.step < 0 || s.step >= len(s.Steps) || len(lines) >= 2*mostLiveScenarios {
			continue
		}
		step := s.Steps[s.step]
		lines = append(lines,
			"running "+p.screen.paint(bold, words.Line(s.Name))+p.gauges(s),
			p.screen.paint(faint, fmt.Sprintf("  step %d/%d ", s.step+1, len(s.Steps)))+words.Line(strings.TrimSpace(step.Keyword)+" "+step.Text))
	}
	return lines
}

func (p *Progress) gauges(s *watched) string {
	if elapsed := time.Since(s.read); elapsed >= time.Second {
		s.rate, s.p99 = float64(s.recent.Count())/elapsed.Seconds(), s.recent.Percentile(99)
		s.recent, s.read = latency.Sample{}, time.Now()
	}
	var text string
	if s.rate > 0 {
		text = fmt.Sprintf("  %s/s  p99 %s", words.Number(s.rate), words.Duration(s.p99))
	} else if s.requests > 0 {
		text = "  " + words.Plural(s.requests, "request")
	}
	for _, name := range slices.Sorted(maps.Keys(s.breakers)) {
		state := s.breakers[name]
		if guard, _, _ := strings.Cut(name, " on replica "); state != "CLOSED" || slices.Contains(s.guards, guard) {
			c := cmp.Or(map[string]colour{"CLOSED": green, "OPEN": red}[state], yellow)
			text += "  " + words.Line(name) + " " + p.screen.paint(c, words.Line(state))
		}
	}
	return text
}
