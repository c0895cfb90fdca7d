package steps

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func faultSteps(v *vocabulary) {
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) is healthy$`, always(), doc{
		example: `"ai-service" is healthy`,
		meaning: `The mock answers 200 at once, as it does when a scenario begins. In these steps, instance 2 of "ai-service" picks one instance, and "ai-service" on "/slow/**" picks paths.`,
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers ([^"%:]+)$`, answersAlways, doc{
		example: `"ai-service" answers 200 after 2s`,
		meaning: "An answer is " + answerKinds() + `. It may end in after 2s, after 10ms to 50ms, or after a median of 20ms and a p99 of 200ms.`,
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers in turn: (.+)$`, answersInTurn, doc{
		example: `"ai-service" answers in turn: 3 x 200, 500, reset`,
		meaning: "Each attempt takes the next answer, a retry too. The last one repeats. Each instance keeps its own turn.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers ([^"%:]+) for (\d+)% of requests$`, answersForShare, doc{
		example: `"ai-service" answers 500 for 30% of requests`,
		meaning: "Exactly that many of every 100 requests, in seeded order. The rest are healthy.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers ([^":]+ with a chance of [\d.]+%)$`, answersByChance, doc{
		later: true, example: `"ai-service" answers 500 with a chance of 0.5%`,
		meaning: "Each attempt draws by itself, from the seed, so failures can bunch as they do in production. Several such answers may be joined by and. The rest are healthy.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) streams (\d+) events? (\S+) apart(?: with status (\d+))?(?:, the first after ([^\s,]+))?(?:,? and stalls after (\d+))?$`, streams, doc{
		later: true, example: `"ai-service" streams 20 events 100ms apart`,
		meaning: "Server-sent events in a chunked body. It may go on, in this order: with status 500, the first after 2s, and stalls after 10.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers at random: (.+)$`, answersAtRandom, doc{
		example: `"ai-service" answers at random: 2 x 200, 500, reset, 200 after 50ms`,
		meaning: "The answers share every 100 requests equally, in seeded order.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers ([^"%:]+) with body:$`, answersWithBody, doc{
		example: `"ai-service" answers 200 with body:`, docString: `{"reply": "hello"}`,
		meaning: "Sets the body of the answer.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) answers ([^"%:]+) with header "([^"]+)" set to (".*")$`, answersWithHeader, doc{
		example: `"ai-service" answers 429 with header "Retry-After" set to "5"`,
		meaning: "Sets a header of the answer. Like every step here, it replaces the answer before it; for a header and a body, use answers in the harness file.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) hangs$`, always(mock.Answer{Reply: record.ReplyHang}), doc{
		example: `"ai-service" hangs`, meaning: "Takes each request and never answers.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) resets connections$`, always(mock.Answer{Reply: record.ReplyReset}), doc{
		example: `"ai-service" resets connections`, meaning: "Takes each request and sends a TCP reset.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") is down$`, refuses((*mock.Client).Down), doc{
		example: `"ai-service" is down`, meaning: "Closes its connections and refuses new ones, until another step says how it answers.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") is unreachable$`, refuses((*mock.Client).Unreachable), doc{
		example: `"ai-service" is unreachable`, meaning: "Attempts to connect get no answer, so they time out.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") crashes$`, refuses((*mock.Client).Crash), doc{
		example: `"ai-service" crashes`, meaning: "Goes down and stops its heartbeats, without telling Eureka.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") deregisters$`, deregisters, doc{
		example: `"ai-service" deregisters`, meaning: "Tells Eureka that it is leaving.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") registers again$`, registersAgain, doc{
		example: `"ai-service" registers again`, meaning: "Comes up, and registers with Eureka.",
	})
	v.Step(`^service "([^"]+)" is (stopped|started)$`, serviceIs, doc{
		example: `service "redis" is stopped`, meaning: "Stops one of the harness file's services, or with started, starts it again.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+") closes idle connections after (\S+)$`, closesIdle, doc{
		later: true, example: `"ai-service" closes idle connections after 200ms`, meaning: "As a server's keep-alive timeout does. It holds for the rest of the scenario, beside any answer.",
	})
	v.Step(`^the link to "([^"]+)" is (cut|restored|delayed by (\S+))$`, linkIs, doc{
		later: true, example: `the link to "redis" is delayed by 300ms`,
		meaning: "Delays what one of the harness file's services sends, on open connections too. With is cut, data vanishes and nothing is refused, until it is restored. It needs the process runtime.",
	})
	v.Step(`^the random seed is (\d+)$`, seedIs, doc{
		example: `the random seed is 7`, meaning: "Fixes the random faults that follow. Without it they follow the run's --seed.",
	})
}

// faultText is the step's text without its subject.
func (w *words) faultText() string { return strings.TrimPrefix(w.step.Text, w.groups[0]+" ") }

func (w *words) inject(subject runner.Subject, fault func(*runner.Session) runner.Fault) runner.Action {
	w.Intent.Faults = true
	w.Intent.Uses(runner.OfChance)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return judge.Did(""), s.Inject(ctx, subject, fault(s))
	}
}

// scripted binds a step whose words after the subject make a script.
func (w *words) scripted(read func() mock.Script) runner.Action {
	text, subject := w.faultText(), w.subject()
	script := read()
	script.Path = subject.Path
	w.check(script.Check())
	if len(script.Turns)+len(script.Mix) > 0 {
		w.unsettles()
	}
	return w.inject(subject, func(s *runner.Session) runner.Fault { return s.Script(text, script) })
}

func inTurn(answers ...mock.Answer) mock.Script { return mock.Script{Turns: answers} }

func always(answers ...mock.Answer) binding {
	return func(w *words) runner.Action { return w.scripted(func() mock.Script { return inTurn(answers...) }) }
}

func answersAlways(w *words) runner.Action {
	return w.scripted(func() mock.Script { return inTurn(w.answer(w.next())) })
}

func answersInTurn(w *words) runner.Action {
	return w.scripted(func() mock.Script { return inTurn(w.answers()...) })
}

func answersForShare(w *words) runner.Action {
	return w.scripted(func() mock.Script {
		return mock.Script{Mix: []mock.Share{{Answer: w.answer(w.next()), Percent: int(w.count())}}}
	})
}

var chanceWords = regexp.MustCompile(`^(.+?) with a chance of ([\d.]+)%(?:,? and |, |$)`)

func answersByChance(w *words) runner.Action {
	return w.scripted(func() (script mock.Script) {
		for rest := w.next(); rest != ""; {
			parts := chanceWords.FindStringSubmatch(rest)
			if parts == nil {
				w.refuse("%q is not an answer with its chance; write: 500 with a chance of 0.5%%", rest)
				break
			}
			share := mock.Share{Answer: w.answer(parts[1]), Chance: w.parsePercent(parts[2]) / 100}
			if script.Mix, rest = append(script.Mix, share), rest[len(parts[0]):]; share.Chance == 0 {
				w.refuse("with a chance of 0%%, no request would meet this answer; leave it out")
			}
		}
		return script
	})
}

func streams(w *words) runner.Action {
	return w.scripted(func() mock.Script {
		answer := mock.Answer{Reply: record.ReplyStream, Stream: mock.Stream{Events: int(w.count()), Gap: w.duration()}}
		answer.Status, answer.Delay = int(w.parseCount(cmp.Or(w.next(), "200"))), w.duration()
		if after := w.next(); after != "" {
			answer.Stream.Stalls, answer.Stream.StallsAfter = true, int(w.parseCount(after))
		}
		return inTurn(answer)
	})
}

func answersAtRandom(w *words) runner.Action {
	return w.scripted(func() (script mock.Script) {
		answers := w.answers()
		if len(answers) > 100 {
			w.refuse("at most 100 answers can share 100 requests")
		}
		for i, answer := range answers {
			script.Mix = append(script.Mix, mock.Share{Answer: answer, Percent: (100 + i) / len(answers)})
		}
		return script
	})
}

func answersWithBody(w *words) runner.Action {
	w.Intent.OwnBodies = true
	return w.scripted(func() mock.Script {
		answer := w.answer(w.next())
		answer.Body = w.step.DocString
		return inTurn(answer)
	})
}

func answersWithHeader(w *words) runner.Action {
	return w.scripted(func() mock.Script {
		answer := w.answer(w.next())
		answer.Header = http.Header{}
		answer.Header.Set(w.headerName(), *w.quoted())
		return inTurn(answer)
	})
}

func (w *words) command(fault runner.Fault, do func(*mock.Client, context.Context) error) (runner.Subject, runner.Action) {
	fault.Text = w.faultText()
	fault.Apply = func(ctx context.Context, _ int, client *mock.Client) error { return do(client, ctx) }
	subject := w.subject()
	return subject, w.inject(subject, func(*runner.Session) runner.Fault { return fault })
}

func refuses(do func(*mock.Client, context.Context) error) binding {
	return func(w *words) runner.Action {
		w.unsettles()
		_, action := w.command(runner.Fault{Refuses: true}, do)
		return action
	}
}

func (w *words) needsRegistration(subject runner.Subject) {
	if !slices.Contains(w.Setup.Registered, subject.Mock) {
		w.refuse("%q is not in Eureka in this scenario; add the step: Given %[1]q is registered with Eureka", subject.Mock)
	}
}

func deregisters(w *words) runner.Action {
	subject, action := w.command(runner.Fault{Keeps: true}, (*mock.Client).Deregister)
	w.needsRegistration(subject)
	return action
}

func registersAgain(w *words) runner.Action {
	text, subject := w.faultText(), w.subject()
	w.needsRegistration(subject)
	return w.inject(subject, func(s *runner.Session) runner.Fault {
		return runner.Fault{Text: text, Healthy: true, Apply: func(ctx context.Context, instance int, _ *mock.Client) error {
			return s.System().Register(ctx, subject.Mock, instance-1)
		}}
	})
}

func (w *words) ownService(name string) string {
	if w.File.Services[w.oneOf("service", name, w.File.ServiceNames())].Real {
		w.refuse("%q is real, so the harness does not control it; give it an image or a command in %s", name, w.File.Path)
	}
	return name
}

func serviceIs(w *words) runner.Action {
	name, state := w.ownService(w.next()), w.next()
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return judge.Did(""), s.SwitchService(ctx, name, state == "started")
	}
}

func seedIs(w *words) runner.Action {
	seed := w.count()
	w.Intent.Sets(runner.OfChance, w.step.Line)
	return adjust(func(s *runner.Session) { s.Seed = seed })
}

// adjust is the action of a step that shapes the steps after it.
func adjust(change func(*runner.Session)) runner.Action {
	return func(_ context.Context, s *runner.Session) (judge.Finding, error) {
		change(s)
		return judge.Did(""), nil
	}
}
