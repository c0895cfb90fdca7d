package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
)

const mostInstances = 20

func setUpSteps(v *vocabulary) {
	v.Step(`^(the gateway|the service|"[^"]+") is running$`, isRunning, doc{
		setUp: true, example: `the gateway is running`,
		meaning: `The gateway is up and warm, with clean breakers and healthy mocks. In every step, the service may stand for the gateway. With "name" in place of the gateway, it starts one of the harness file's apps instead of its mock.`,
	})
	v.Step(`^(the gateway|the service|"[^"]+") is running with profiles? "([^"]+)"$`, isRunningWithProfile, doc{
		setUp: true, example: `the gateway is running with profile "quick"`,
		meaning: "Adds Spring profiles, parted by commas.",
	})
	v.Step(`^(the gateway|the service|"[^"]+") is running with:$`, isRunningWithOverlay, doc{
		setUp: true, example: `the gateway is running with:`, docString: "resilience4j.timelimiter.instances.aiCB.timeout-duration: 2s",
		meaning: "Lays Spring YAML over the config. Spring replaces a list whole, so use the next two steps for routes.",
	})
	v.Step(`^route "([^"]+)" is changed to:$`, routeIs(false), doc{
		setUp: true, example: `route "ai" is changed to:`, docString: "metadata: {response-timeout: 500}",
		meaning: "Replaces these keys of one route, and keeps the rest.",
	})
	v.Step(`^route "([^"]+)" is added as:$`, routeIs(true), doc{
		setUp: true, example: `route "extra" is added as:`, docString: "uri: lb://ai-service\npredicates: [Path=/extra/**]",
		meaning: "Adds a route.",
	})
	v.Step(`^"([^"]+)" has (\d+) instances?$`, hasInstances, doc{
		setUp: true, example: `"ai-service" has 3 instances`,
		meaning: "Starts several mocks behind one lb:// name.",
	})
	v.Step(`^"([^"]+)" is registered with Eureka$`, isRegistered, doc{
		setUp: true, example: `"ai-service" is registered with Eureka`,
		meaning: `Starts the app named "eureka". The mock registers there, sends heartbeats, and is found in no other way.`,
	})
}

// alreadyDone is the action of a set-up step, whose work is done before the scenario begins.
func alreadyDone(context.Context, *runner.Session) (judge.Finding, error) { return judge.Did(""), nil }

func (w *words) appToStart(name string) string {
	if name == "the gateway" || name == "the service" {
		return system.Gateway
	}
	return w.oneOf("application", strings.Trim(name, `"`), w.File.AppNames())
}

func (w *words) changeApp(written string, change func(*system.AppSetup)) runner.Action {
	name := w.appToStart(written)
	setup := w.Setup.Apps[name]
	change(&setup)
	w.Setup.Apps[name] = setup
	return alreadyDone
}

func isRunning(w *words) runner.Action { return w.changeApp(w.next(), func(*system.AppSetup) {}) }

func isRunningWithProfile(w *words) runner.Action {
	return w.changeApp(w.next(), func(setup *system.AppSetup) {
		for profile := range strings.SplitSeq(w.next(), ",") {
			if profile = strings.TrimSpace(profile); !slices.Contains(setup.Profiles, profile) {
				setup.Profiles = append(setup.Profiles, profile)
			}
		}
	})
}

func isRunningWithOverlay(w *words) runner.Action {
	app := w.appToStart(w.next())
	w.Overlays[app] = append(w.Overlays[app], runner.Place{File: w.Feature, Line: w.step.Line + 1})
	return w.changeApp(app, func(setup *system.AppSetup) { setup.Overlays = append(setup.Overlays, w.step.DocString) })
}

func routeIs(added bool) binding {
	return func(w *words) runner.Action {
		w.Routes = append(w.Routes, runner.Place{File: w.Feature, Line: w.step.Line})
		return w.changeApp(system.Gateway, func(setup *system.AppSetup) {
			setup.Routes = append(setup.Routes, system.RouteChange{ID: w.next(), YAML: w.step.DocString, Add: added})
		})
	}
}

func hasInstances(w *words) runner.Action {
	name, count := w.mock(w.next()), w.count()
	if count < 1 || count > mostInstances {
		w.refuse("a mock has from 1 to %d instances", mostInstances)
	}
	if w.Setup.Instances == nil {
		w.Setup.Instances = map[string]int{}
	}
	w.Setup.Instances[name] = int(count)
	return alreadyDone
}

func isRegistered(w *words) runner.Action {
	if name := w.mock(w.next()); !slices.Contains(w.Setup.Registered, name) {
		w.Setup.Registered = append(w.Setup.Registered, name)
		slices.Sort(w.Setup.Registered)
	}
	if _, declared := w.File.Apps[system.Eureka]; !declared {
		w.refuse("this step needs a Eureka server; give its jar or image as apps.%s in %s", system.Eureka, w.File.Path)
	}
	return w.changeApp(system.Eureka, func(*system.AppSetup) {})
}
