package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

func appSteps(v *vocabulary) {
	v.Step(`^(?:the gateway|the service|"([^"]+)") reports health (\S+)$`, reportsHealth, doc{
		example: `the gateway reports health UP`, meaning: "The health endpoint's overall status. Also for another app, by name.",
	})
	v.Step(`^(?:the gateway|the service|"([^"]+)") is fenced in$`, isFenced, doc{
		example: `the gateway is fenced in`, meaning: "The probe is in its JVM, and lets it connect only to its stand-ins and to services that are called real.",
	})
	v.Step(`^the gateway has route "([^"]+)"(?: with breaker "([^"]+)")?$`, hasRoute, doc{
		example: `the gateway has route "ai" with breaker "aiCB"`, meaning: "As the running gateway lists it. The breaker is optional.",
	})
	v.Step(`^the log of "([^"]+)" contains (".*")$`, logContains, doc{
		example: `the log of "gateway" contains "Fallback"`, meaning: "Since the scenario began, or in a @fresh scenario since the app started.",
	})
	v.Step(`^Eureka lists (\d+) instances? of "([^"]+)"(?: within (\S+))?$`, eurekaLists, doc{
		example: `Eureka lists 0 instances of "ai-service" within 20s`, meaning: "Without within, it must be so now.",
	})
}

func reportsHealth(w *words) runner.Action {
	app, want := w.replicated(w.app()), w.next()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		s.Senses(func(_ string, isMock bool) bool { return !isMock || want != "UP" })
		return app.judge(s, func(one *system.App) (judge.Finding, error) {
			client, err := s.Actuator(one.Name())
			if err != nil {
				return judge.Finding{}, err
			}
			health, err := client.Health(ctx)
			s.Read(record.Reading{App: one.Name(), Source: "actuator", Name: "health", Text: health.Status})
			return judge.That(health.Status == want, want, health.Status), err
		})
	}
}

func isFenced(w *words) runner.Action {
	app := w.app()
	return func(_ context.Context, s *runner.Session) (judge.Finding, error) {
		why := s.Unfenced(app)
		return judge.That(why == "", "a fence around it", cmp.Or(why, "it stands")), nil
	}
}

func hasRoute(w *words) runner.Action {
	id, breaker, gateway := w.next(), w.next(), w.replicated(system.Gateway)
	has := func(routes []actuator.Route) judge.Finding {
		var ids []string
		for _, route := range routes {
			if route.ID == id {
				observed := fmt.Sprintf("route %q goes to %s, with breakers %q", id, cmp.Or(route.URI, "a place that is written in code"), route.Breakers)
				return judge.That(breaker == "" || slices.Contains(route.Breakers, breaker), w.step.Text, observed)
			}
			ids = append(ids, route.ID)
		}
		return judge.That(false, w.step.Text, "its routes are "+strings.Join(ids, ", "))
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return gateway.judge(s, func(one *system.App) (judge.Finding, error) {
			routes, err := s.Routes(ctx, one.Name())
			return has(routes), err
		})
	}
}

func logContains(w *words) runner.Action {
	app, text := w.app(), w.sought()
	if w.File.Gateway.URL != "" {
		w.refuse("the harness cannot read the log of a gateway given by url; give gateway.jar or gateway.image")
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		s.Senses(func(string, bool) bool { return true })
		var observed string
		found, err := poll.Holds(ctx, lateRecording, func() (bool, error) {
			log := s.Log(app)
			observed = "it is not in " + judge.Plural(strings.Count(log, "\n"), "line")
			for line := range strings.Lines(log) {
				if strings.Contains(line, text) {
					observed = fmt.Sprintf("%.300s", s.Mask().Masked(strings.TrimSpace(line)))
					return true, nil
				}
			}
			return false, nil
		})
		s.Read(record.Reading{App: app, Source: "log", Name: "log", Text: observed})
		return judge.That(found, fmt.Sprintf("a line containing %q", text), observed), err
	}
}

func eurekaLists(w *words) runner.Action {
	want, name, limit := int(w.count()), w.next(), w.duration()
	w.needsRegistration(runner.Subject{Mock: w.mock(name)})
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		s.Senses(func(silent string, _ bool) bool { return silent == name })
		began := s.Now()
		var listed int
		holds, err := poll.Holds(ctx, limit, func() (holds bool, err error) {
			listed, err = s.System().Listed(ctx, name)
			return listed == want, err
		})
		s.Read(record.Reading{App: system.Eureka, Source: "registry", Name: name, Values: map[string]float64{"instances": float64(listed)}})
		observed := fmt.Sprintf("%s after %s", judge.Plural(listed, "instance"), judge.Brief(s.Now()-began))
		return judge.That(holds, judge.Plural(want, "instance"), observed).UnlessStarved(s.Stalls(), began, limit), err
	}
}
