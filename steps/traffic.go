package steps

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/targets/load"
)

// More than this many requests in a second would disturb a scenario that ran alongside.
const heavyLoad = 150

func trafficSteps(v *vocabulary) {
	v.Step(`^I send (\d+) requests? to (.+)$`, sendInTurn, doc{
		example: `I send 4 requests to "GET /api/ai/chat"`,
		meaning: `One after another. In these steps, the targets in "file.txt" names a vegeta targets file, relative to the feature, and a closing on "name" sends straight to one of the apps.`,
	})
	v.Step(`^I send (\d+) requests? at once to (.+)$`, sendAtOnce, doc{
		example: `I send 30 requests at once to "GET /api/ai/chat"`, meaning: "All together, each on its own connection.",
	})
	v.Step(`^I send (\d+) requests? from (\d+) clients? to (.+)$`, sendFromClients, doc{
		example: `I send 100 requests from 4 clients to "GET /api/ai/chat"`, meaning: "Each client waits for its answer before it sends again.",
	})
	v.Step(`^I send ([\d.]+) requests? per second for (\S+) to (.+)$`, sendAtRate, doc{
		example: `I send 200 requests per second for 2s to "GET /api/ai/chat"`,
		meaning: "At a fixed rate, however slow the answers. Latency counts from when each request was due.",
	})
	v.Step(`^I ramp from ([\d.]+) to ([\d.]+) requests? per second over (\S+) to (.+)$`, ramp, doc{
		example: `I ramp from 10 to 500 requests per second over 20s to "GET /api/ai/chat"`, meaning: "At a rate that changes steadily.",
	})
	v.Step(`^background load of ([\d.]+) requests? per second to (.+)$`, backgroundLoad, doc{
		example: `background load of 100 requests per second to "GET /api/ai/chat"`,
		meaning: "Runs on while later steps change faults. Assertions speak of its requests so far, and wait for those in flight if they could change the verdict.",
	})
	v.Step(`^the load stops$`, loadStops, doc{
		example: `the load stops`, meaning: "Ends the background load and waits for its calls. Assertions then speak of all its requests.",
	})
	v.Step(`^I wait (\S+)$`, wait, doc{example: `I wait 2s`, meaning: "Lets time pass."})
	v.Step(`^requests carry header "([^"]+)" with value (".*")$`, carryHeader, doc{
		example: `requests carry header "X-Tenant" with value "blue"`, meaning: "Holds for the rest of the scenario, and for load that is running, as do the steps on bodies and hanging up.",
	})
	v.Step(`^requests carry header "([^"]+)" from env "([^"]+)"$`, carryHeaderFromEnv, doc{
		example: `requests carry header "Authorization" from env "API_TOKEN"`, meaning: "The value is masked in the record and the reports.",
	})
	v.Step(`^requests carry body:$`, carryBody, doc{
		example: `requests carry body:`, docString: `{"prompt": "hello"}`, meaning: "Sets the body. Set Content-Type with a header step.",
	})
	v.Step(`^requests are sent (\S+) apart$`, sentApart, doc{
		example: `requests are sent 200ms apart`, meaning: "Pauses before each request that is sent one after another, to stay under a rate limiter.",
	})
	v.Step(`^clients hang up after (\S+)$`, clientsHangUp, doc{
		example: `clients hang up after 500ms`, meaning: "Clients leave when an answer takes longer.",
	})
	v.Step(`^clients wait for the answer$`, clientsWait, doc{
		example: `clients wait for the answer`, meaning: "Clients wait 30s past the longest known limit, as they do when a scenario begins.",
	})
}

var targetWords = regexp.MustCompile(`^(?:"([A-Z]+) (/[^\s"]*)"|the targets in "([^"]+)"|(the mix))(?: on "([^"]+)")?$`)

// aim reads the step's target into a plan, checks the plan, and returns the app that it goes to.
func (w *words) aim(plan *load.Plan) (app string) {
	text := w.next()
	parts := targetWords.FindStringSubmatch(text)
	if parts == nil {
		w.refuse(`%s is not a target; write a method and a path, as in "GET /api/ai/chat", or the targets in "file.txt", or the mix`, text)
		return ""
	}
	if parts[1] != "" {
		plan.Targets = []load.Target{{Method: parts[1], URL: parts[2]}}
	}
	w.check(plan.Check())
	switch mix := w.Intent.Mix; {
	case parts[3] != "":
		var err error
		plan.Targets, err = w.Targets(parts[3])
		w.check(err)
	case parts[4] != "" && mix == nil:
		w.refuse("there is no mix; put a step before this one: the traffic mix is:")
	case parts[4] != "":
		plan.Targets, plan.Order = slices.Clone(mix.Targets), mix.Order
		for i := range plan.Targets {
			w.labelBody(&plan.Targets[i])
		}
		w.Intent.Uses(runner.OfMix)
	}
	for _, target := range plan.Targets {
		w.checkNames(target)
	}
	w.Heavy = w.Heavy || max(plan.Rate, plan.EndRate, float64(plan.Count)) > heavyLoad ||
		slices.ContainsFunc(plan.Stages, func(stage record.Stage) bool { return stage.Rate > heavyLoad })
	app = w.runningApp(parts[5])
	w.Intent.Sends(app, *plan, w.step.Line)
	return app
}

func (w *words) send(plan load.Plan) runner.Action {
	app := w.aim(&plan)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) { return s.Send(ctx, app, plan) }
}

func sendInTurn(w *words) runner.Action { return w.send(load.Plan{Count: w.count(), Clients: 1}) }

func sendAtOnce(w *words) runner.Action {
	count := w.count()
	return w.send(load.Plan{Count: count, Clients: int(count)})
}

func sendFromClients(w *words) runner.Action {
	plan := load.Plan{Count: w.count(), Clients: int(w.count())}
	if plan.Clients == 0 {
		w.refuse("it takes at least 1 client to send requests")
	}
	return w.send(plan)
}

func sendAtRate(w *words) runner.Action {
	return w.send(load.Plan{Rate: w.number(), Duration: w.span()})
}

func ramp(w *words) runner.Action {
	plan := load.Plan{Rate: w.number(), EndRate: w.number(), Duration: w.span()}
	if plan.EndRate == 0 {
		w.refuse("a ramp cannot end at 0; end it at 1 request per second")
	}
	return w.send(plan)
}

func backgroundLoad(w *words) runner.Action {
	if w.Intent.Background != nil {
		w.refuse(`background load is already running; put "the load stops" before this step, or use a targets file for several paths`)
	}
	plan := load.Plan{Rate: w.number()}
	app := w.aim(&plan)
	w.Intent.Background = cmp.Or(w.Intent.Latest, &runner.Load{})
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return judge.Did(""), s.StartBackground(ctx, app, plan)
	}
}

func (w *words) needsBackground() *runner.Load {
	if w.Intent.Background == nil {
		w.refuse(`no background load is running here; start it with: background load of 100 requests per second to "GET /path"`)
		return &runner.Load{}
	}
	return w.Intent.Background
}

func loadStops(w *words) runner.Action {
	w.Intent.Latest, w.Intent.Background = w.needsBackground(), nil
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) { return s.StopBackground(ctx) }
}

func wait(w *words) runner.Action {
	d := w.duration()
	return func(ctx context.Context, _ *runner.Session) (judge.Finding, error) {
		return judge.Did(""), poll.Sleep(ctx, d)
	}
}

// dummyToken is such as "Bearer expired". Masking it everywhere would take that word out of names and answers.
var dummyToken = regexp.MustCompile(`^(?:Bearer )?[a-z]{1,9}$`)

func (w *words) carry(name, value string) runner.Action {
	if !httpguts.ValidHeaderFieldValue(value) {
		w.refuse("the value of header %q has a line break or a control character", name)
	}
	w.Intent.Header.Set(name, value)
	w.checkNames(load.Target{Header: http.Header{name: {value}}})
	if !dummyToken.MatchString(value) {
		w.Secrets = append(w.Secrets, secretname.InHeader(http.Header{name: {value}})...)
	}
	return w.shapeRequests(func(s *runner.Session) { s.Header.Set(name, value) })
}

// shapeRequests is the action of a step that changes all later requests, those of running load too.
func (w *words) shapeRequests(change func(*runner.Session)) runner.Action {
	w.Intent.Sets(runner.OfRequests, w.step.Line)
	return func(_ context.Context, s *runner.Session) (judge.Finding, error) {
		change(s)
		return judge.Did(""), s.Amend()
	}
}

func carryHeader(w *words) runner.Action { return w.carry(w.headerName(), *w.quoted()) }

func carryHeaderFromEnv(w *words) runner.Action {
	name, variable := w.headerName(), w.next()
	value := os.Getenv(variable)
	if value == "" {
		w.refuse("the environment variable %s is not set, or is empty; export it before the run", variable)
	}
	if w.Secrets = append(w.Secrets, value); w.Intent.Users != nil {
		value = users.Literal(value)
	}
	return w.carry(name, value)
}

func carryBody(w *words) runner.Action {
	w.Intent.Body = []byte(w.step.DocString)
	w.checkNames(load.Target{Body: w.Intent.Body})
	return w.shapeRequests(func(s *runner.Session) { s.Body = []byte(w.step.DocString) })
}

func sentApart(w *words) runner.Action {
	pause := w.duration()
	w.Intent.Sets(runner.OfPace, w.step.Line)
	return adjust(func(s *runner.Session) { s.Pause = pause })
}

func clientsHangUp(w *words) runner.Action {
	after := w.span()
	return w.shapeRequests(func(s *runner.Session) { s.HangUpAfter = after })
}

func clientsWait(w *words) runner.Action {
	return w.shapeRequests(func(s *runner.Session) { s.HangUpAfter = 0 })
}
