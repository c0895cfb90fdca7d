package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// words reads a step's captured groups in turn, and keeps the first thing wrong with them.
type words struct {
	*runner.Draft
	step   record.Step
	groups []string
	err    error
	// takesNoTime marks a step during which running load gets no further.
	takesNoTime bool
}

func (w *words) refuse(format string, args ...any) { w.check(fmt.Errorf(format, args...)) }

func (w *words) check(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *words) next() string {
	group := w.groups[0]
	w.groups = w.groups[1:]
	return group
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

var bareQuote = regexp.MustCompile(`^(?:[^"\\]|\\.)*"`)

// quoted reads a group that includes its quotes. It is nil when the group was left out.
func (w *words) quoted() *string {
	group := w.next()
	if group == "" {
		return nil
	}
	text := group[1 : len(group)-1]
	// A piece of JSON can be read in only one way, so its quotes need no backslash.
	if bareQuote.MatchString(text) && !json.Valid([]byte(text)) && !json.Valid([]byte("{"+text+"}")) {
		w.refuse(`a quoted text ends at its next quote, and more follows it in %s; write a step for each text, or \" for a quote inside one`, group)
	}
	return new(unescape.Replace(text))
}

// sought reads a text to look for.
func (w *words) sought() string {
	text := *w.quoted()
	if text == "" {
		w.refuse("everything contains the empty text, so this step could never fail; give the text to look for")
	}
	return text
}

func (w *words) count() int64 { return w.parseCount(w.next()) }

func (w *words) parseCount(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n > load.MaxCount {
		w.refuse("%s is past the limit of %d", text, load.MaxCount)
		return 0
	}
	return n
}

func (w *words) number() float64 { return w.parseNumber(w.next()) }

func (w *words) parseNumber(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		w.refuse("%q is not a number", text)
	}
	return n
}

func (w *words) parsePercent(text string) float64 {
	n := w.parseNumber(text)
	if n > 100 {
		w.refuse("%s%% is more than 100%%", text)
	}
	return n
}

// bound reads an optional "at least" or "at most", and a count.
func (w *words) bound() judge.Bound { return w.countBound(w.next(), w.count()) }

func (w *words) countBound(relation string, n int64) judge.Bound {
	if relation == "at least" && n == 0 {
		w.refuse(`"at least 0" is always true, so this step could never fail; ask for at least 1`)
	}
	if n == 0 && strings.HasSuffix(relation, " than") && relation != "more than" {
		w.refuse(`%q is never true; write "no"`, relation+" 0")
	}
	return judge.NewBound(relation, float64(n))
}

// duration is 0 when its group was left out.
func (w *words) duration() time.Duration {
	if text := w.next(); text != "" {
		return w.parseDuration(text)
	}
	return 0
}

func (w *words) parseDuration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	switch {
	case err != nil || d < 0:
		w.refuse("%q is not a duration; write a number with its unit, such as 250ms, 1.5s or 2m", text)
	case d > load.MaxDuration:
		w.refuse("%s is past the limit of 24h", text)
	}
	return d
}

// span reads a duration that makes no sense as 0.
func (w *words) span() time.Duration { return w.aboveZero(w.duration()) }

func (w *words) aboveZero(d time.Duration) time.Duration {
	if d == 0 {
		w.refuse("the duration must be above 0")
	}
	return d
}

// percentile reads one such as p99.9, or max.
func (w *words) percentile(name string) float64 {
	digits, is := strings.CutPrefix(name, "p")
	if !is {
		return 100
	}
	percentile := w.parseNumber(digits)
	if percentile <= 0 || percentile > 100 {
		w.refuse("%s is not a percentile; write one above p0 and up to p100, such as p99.9", name)
	}
	return percentile
}

func (w *words) headerName() string { return w.validHeaderName(w.next()) }

func (w *words) validHeaderName(name string) string {
	if !httpguts.ValidHeaderFieldName(name) {
		w.refuse("%q is not a valid header name", name)
	}
	return name
}

func (w *words) oneOf(kind, name string, names []string) string {
	switch {
	case slices.Contains(names, name):
	case len(names) == 0:
		w.refuse("there is no %s %q; %s has none", kind, name, w.File.Path)
	default:
		w.refuse("there is no %s %q; the choices are %s", kind, name, strings.Join(names, ", "))
	}
	return name
}

// app reads the name of an app that the scenario starts. Left out, it is the gateway.
func (w *words) app() string { return w.runningApp(w.next()) }

func (w *words) runningApp(name string) string {
	if _, other := w.File.Apps[name]; name == "" || name == "service" && w.File.IsService && !other {
		return system.Gateway
	}
	if _, running := w.Setup.Apps[name]; !running {
		w.oneOf("application", name, w.File.AppNames())
		w.refuse("this scenario does not start %q; add the step: Given %[1]q is running", name)
	}
	return name
}

func (w *words) config(app string) *springconfig.Config {
	config, err := w.Config(app)
	w.check(err)
	return config
}

// needsSettings is for a step that takes them from the probe, or where there is none, from the files.
func (w *words) needsSettings(app string) {
	if w.File.Gateway.URL != "" {
		w.config(app)
	}
}

var subjectWords = regexp.MustCompile(`^(?:instance (\d+) of )?"([^"]+)"(?: on "([^"]+)")?$`)

// subject reads a mock's name, with any instance and path.
func (w *words) subject() runner.Subject {
	parts := subjectWords.FindStringSubmatch(w.next())
	subject := runner.Subject{Mock: w.mock(parts[2]), Path: parts[3]}
	if parts[1] != "" {
		subject.Instance = int(w.parseCount(parts[1]))
		if has := max(1, w.Setup.Instances[subject.Mock]); subject.Instance < 1 || subject.Instance > has {
			w.refuse("%q has %s, counted from 1; for more, add the step: Given %[1]q has %[3]d instances", subject.Mock, judge.Plural(has, "instance"), max(2, subject.Instance))
		}
	}
	if subject.Path != "" && !strings.HasPrefix(subject.Path, "/") {
		w.refuse("the path %q must start with /", subject.Path)
	}
	return subject
}

func (w *words) mock(name string) string {
	if _, real := w.Setup.Apps[name]; real {
		w.refuse("%q is a real application in this scenario, not a mock; fault the mocks that it calls", name)
	}
	return w.oneOf("mock", name, w.File.MockNames())
}

// needsTraffic is for an assertion on the latest traffic step.
func (w *words) needsTraffic() *runner.Load {
	if w.Intent.Latest == nil {
		w.check(runner.ErrNoTraffic)
		return &runner.Load{}
	}
	return w.Intent.Latest
}

// unsettles is for a fault, which running load needs time to meet.
func (w *words) unsettles() {
	if w.takesNoTime = true; w.Intent.Background != nil {
		w.Intent.Unsettled = w.step.Line
	}
}

// instant is for a claim on this very moment, which shows nothing of a fault that has only just been set.
func (w *words) instant(action runner.Action) runner.Action {
	fault := w.Intent.Unsettled
	if w.takesNoTime = true; fault == 0 {
		return action
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		finding, err := action(ctx, s)
		finding.Warning = fmt.Sprintf(`this is read before the load can have met the fault of line %d; wait first, or write: breaker "name" stays CLOSED for 2s`, fault)
		return finding, err
	}
}

var repeated = regexp.MustCompile(`^(\d+) ?[x×] (.+)$`)

const mostItems = 100_000

// list reads items parted by commas, where "3 x item" stands for three.
func (w *words) list() []string {
	var items []string
	for item := range strings.SplitSeq(w.next(), ",") {
		item, times := strings.TrimSpace(item), int64(1)
		if parts := repeated.FindStringSubmatch(item); parts != nil {
			item, times = parts[2], w.parseCount(parts[1])
		}
		if times == 0 || int64(len(items))+times > mostItems {
			w.refuse("a list holds each item at least once, and at most %d in all", mostItems)
			return nil
		}
		items = append(items, slices.Repeat([]string{item}, int(times))...)
	}
	return items
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
