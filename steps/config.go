package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/lint"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
)

func configSteps(v *vocabulary) {
	v.Step(`^route "([^"]+)" is configured with a ([a-z -]+?) (longer than|shorter than|no longer than|no shorter than|equal to) (?:its|the) ([a-z -]+)$`, rungsCompare, doc{
		example: `route "ai" is configured with a time limit longer than its response timeout`,
		meaning: "Reads the settings in force, as explain --live does. Compares slow-call threshold, response timeout, global response timeout, connect timeout and time limit, with longer than, shorter than, no longer than, no shorter than or equal to. A timeout that is not set is endless.",
	})
	v.Step(`^route "([^"]+)" is configured with a ([a-z -]+) of (\d\S*)$`, rungIs, doc{
		example: `route "ai" is configured with a time limit of 30s`, meaning: "With several breakers on the route, the shortest counts.",
	})
	v.Step(`^the config has no lint warnings$`, noLintWarnings, doc{
		example: `the config has no lint warnings`, meaning: "Of the gateway's config with this scenario's changes. Notes do not count.",
	})
	v.Step(`^the config(?: of "([^"]+)")? has the lint finding "([^"]+)"$`, hasLintFinding, doc{
		example: `the config has the lint finding "default-time-limit"`, meaning: `By rule id. Also the config of "app".`,
	})
	v.Step(`^I wait out the open state of "([^"]+)"(?: on "([^"]+)")?$`, waitOutOpen, doc{
		acts: true, example: `I wait out the open state of "aiCB"`, meaning: "Waits until its configured wait has passed since it opened. The next request is then a probe. With several replicas, it waits for the last that opened.",
	})
}

// known is the action of a step whose finding the config alone decides.
func known(f judge.Finding) runner.Action {
	return func(context.Context, *runner.Session) (judge.Finding, error) { return f, nil }
}

// aboutRoute is the action of a step on a route's timeouts. Its words are checked against the files where
// those have routes, and its finding is of the settings in force.
func (w *words) aboutRoute(assertion func(w *words, config *springconfig.Config, route springconfig.Route) judge.Finding) runner.Action {
	w.needsSettings(system.Gateway)
	id := w.next()
	against := func(config *springconfig.Config) (judge.Finding, error) {
		again := &words{Draft: w.Draft, step: w.step, groups: w.groups}
		var ids []string
		for _, route := range config.Routes {
			ids = append(ids, route.ID)
		}
		route, _ := config.Route(again.oneOf("route", id, ids))
		return assertion(again, config, route), again.err
	}
	if files, err := w.Config(system.Gateway); err == nil && len(files.Routes) > 0 {
		if _, written := files.Route(id); written || files.Java.Routes.File == "" {
			_, err := against(files)
			w.check(err)
		}
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		config, err := s.Config(ctx, system.Gateway)
		if err != nil {
			return judge.Finding{}, err
		}
		finding, err := against(config)
		if err != nil {
			return judge.That(false, w.step.Text, err.Error()), nil
		}
		return finding, nil
	}
}

// rung is one step of a route's timeout ladder.
type rung struct {
	name string
	springconfig.Duration
}

func (r rung) length() time.Duration {
	if r.Value == 0 {
		return judge.Forever
	}
	return r.Value
}

func (r rung) String() string {
	if r.Value == 0 {
		return "no " + r.name
	}
	return fmt.Sprintf("a %s of %s (%s)", r.name, r.Value, r.Origin)
}

func (w *words) rung(config *springconfig.Config, route springconfig.Route) rung {
	shortest := func(of func(*springconfig.Breaker) springconfig.Duration) func() springconfig.Duration {
		return func() (least springconfig.Duration) {
			if len(route.Breakers) == 0 {
				w.refuse("route %q has no CircuitBreaker filter, so it has no time limit or slow-call threshold", route.ID)
			}
			for _, guard := range route.Breakers {
				setting := of(guard.Breaker)
				if !setting.Known {
					return setting
				}
				if least.Value == 0 || setting.Value > 0 && setting.Value < least.Value {
					least = setting
				}
			}
			return least
		}
	}
	rungs := map[string]func() springconfig.Duration{
		"slow-call threshold":     shortest(func(b *springconfig.Breaker) springconfig.Duration { return b.SlowCallDuration }),
		"time limit":              shortest(func(b *springconfig.Breaker) springconfig.Duration { return b.TimeLimit }),
		"response timeout":        func() springconfig.Duration { return route.ResponseTimeout },
		"global response timeout": func() springconfig.Duration { return config.ResponseTimeout },
		"connect timeout":         func() springconfig.Duration { return route.ConnectTimeout },
	}
	name := w.oneOf("timeout", w.next(), sortedKeys(rungs))
	if rungs[name] == nil {
		return rung{}
	}
	return rung{name, rungs[name]()}
}

func unlessUnknown(f judge.Finding, rungs ...rung) judge.Finding {
	for _, r := range rungs {
		if !r.Known {
			f = f.Undecided(fmt.Sprintf("The %s is not known: %s.", r.name, r.Origin.Doubt))
		}
	}
	return f
}

func rungsCompare(w *words) runner.Action { return w.aboutRoute(compareRungs) }

func compareRungs(w *words, config *springconfig.Config, route springconfig.Route) judge.Finding {
	left, relation, right := w.rung(config, route), w.next(), w.rung(config, route)
	a, b := left.length(), right.length()
	holds := map[string]bool{"longer than": a > b, "shorter than": a < b, "no longer than": a <= b, "no shorter than": a >= b, "equal to": a == b}[relation]
	return unlessUnknown(judge.That(holds, fmt.Sprintf("a %s %s the %s", left.name, relation, right.name), fmt.Sprintf("%s, and %s", left, right)), left, right)
}

func rungIs(w *words) runner.Action { return w.aboutRoute(measureRung) }

func measureRung(w *words, config *springconfig.Config, route springconfig.Route) judge.Finding {
	r, want := w.rung(config, route), w.span()
	return unlessUnknown(judge.That(r.Value == want, fmt.Sprintf("a %s of %s", r.name, want), r.String()), r)
}

func (w *words) findings(app string, keep func(lint.Finding) bool) []lint.Finding {
	config := w.config(app)
	if config == nil {
		return nil
	}
	return slices.DeleteFunc(lint.Check(config), func(f lint.Finding) bool { return !keep(f) })
}

func showFindings(findings []lint.Finding) string {
	const most = 5
	var lines []string
	for _, f := range findings[:min(most, len(findings))] {
		lines = append(lines, fmt.Sprintf("%s: %s [%s]", f.Place(), f.Message, f.Rule))
	}
	if len(findings) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(findings)-most))
	}
	return cmp.Or(strings.Join(lines, "\n"), "none")
}

func noLintWarnings(w *words) runner.Action {
	warnings := w.findings(system.Gateway, lint.Finding.Fails)
	return known(judge.That(len(warnings) == 0, "no lint warnings", showFindings(warnings)))
}

func hasLintFinding(w *words) runner.Action {
	var ids []string
	for _, rule := range lint.Rules() {
		ids = append(ids, rule.ID)
	}
	app, id := w.app(), w.oneOf("lint rule", w.next(), ids)
	w.Intent.LintRules = append(w.Intent.LintRules, id)
	found := w.findings(app, func(f lint.Finding) bool { return f.Rule == id })
	return known(judge.That(len(found) > 0, "a finding of "+id, showFindings(found)))
}

// pastTheWait covers the error in the time at which a breaker opened.
const pastTheWait = 100 * time.Millisecond

func waitOutOpen(w *words) runner.Action {
	name := w.breaker()
	w.needsSettings(name.app)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		var until time.Duration
		finding, err := name.judgeNow(ctx, s, func(ctx context.Context, s *runner.Session, b breaker) (judge.Finding, error) {
			opened, inARow := b.LastOpening()
			if inARow == 0 {
				return b.explainState(ctx, s, judge.That(false, "a breaker that has opened", describe(b)), "OPEN"), nil
			}
			config, err := s.Config(ctx, b.on)
			if err != nil {
				return judge.Finding{}, err
			}
			settings := config.Breaker(b.name)
			if !settings.WaitInOpen.Known {
				return judge.Finding{}.Undecided("Its wait is not known: " + settings.WaitInOpen.Origin.Doubt + `. Use "I wait" with the time.`), nil
			}
			_, wait := settings.Wait(inARow)
			until = max(until, opened+wait+pastTheWait)
			return judge.Did(fmt.Sprintf("its wait is %s (%s)", wait, settings.WaitInOpen.Origin)), nil
		})
		if err != nil || finding.Verdict != record.Passed {
			return finding, err
		}
		return finding, poll.Sleep(ctx, until-s.Now())
	}
}
