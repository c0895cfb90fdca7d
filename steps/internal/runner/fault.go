package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/link"
	"github.com/breakertest/breakertest/reports/record"
)

// Subject is the mock that a step speaks of.
type Subject struct {
	Mock string
	// Instance counts from 1; 0 is every instance.
	Instance int
	// Path is empty for every path.
	Path string
}

// String is the subject as a step writes it.
func (s Subject) String() string {
	text := `"` + s.Mock + `"`
	if s.Instance != 0 {
		text = fmt.Sprintf("instance %d of %s", s.Instance, text)
	}
	if s.Path != "" {
		text += ` on "` + s.Path + `"`
	}
	return text
}

// Fault is a change to a mock, made to each of the subject's instances.
type Fault struct {
	Text    string
	Healthy bool
	// Refuses says that the mock takes no connections afterwards. Keeps leaves that as it was.
	Refuses, Keeps bool
	Apply          func(ctx context.Context, instance int, client *mock.Client) error
	// answers are those of a script that some request should get.
	answers []mock.Answer
}

// Inject applies a fault and records it.
func (s *Session) Inject(ctx context.Context, subject Subject, fault Fault) error {
	if err := s.needsMock(subject); err != nil {
		return err
	}
	at := s.Now()
	for i, client := range s.stage.Mocks[subject.Mock] {
		instance := i + 1
		if subject.Instance != 0 && subject.Instance != instance {
			continue
		}
		if fault.Refuses {
			s.mu.Lock()
			s.outages.Begin(subject.Mock, instance, at)
			s.mu.Unlock()
		}
		if err := fault.Apply(ctx, instance, client); err != nil {
			return err
		}
		if !fault.Refuses && !fault.Keeps {
			if err := client.Up(ctx); err != nil {
				return err
			}
			s.mu.Lock()
			s.outages.End(subject.Mock, instance, s.Now())
			s.mu.Unlock()
		}
	}
	s.noteFault(record.Fault{At: at, Service: subject.Mock, Instance: subject.Instance, Path: subject.Path, Text: fault.Text, Healthy: fault.Healthy}, fault)
	return nil
}

// needsMock refuses a mock that is not running, since it would take any fault and receive nothing.
func (s *Session) needsMock(subject Subject) error {
	if len(s.stage.Mocks[subject.Mock]) > 0 {
		return nil
	}
	return Refusal(judge.Finding{}.Undecided(fmt.Sprintf(
		"A gateway given by url cannot be pointed at mock %q; give the mock the http://localhost:PORT address that the gateway calls.", subject.Mock)))
}

// SwitchService stops or starts one of the harness file's services, and records it.
func (s *Session) SwitchService(ctx context.Context, name string, on bool) error {
	change, entry := s.stage.StopService, record.Fault{At: s.Now(), Service: name, Text: "is stopped"}
	if on {
		change, entry.Text, entry.Healthy = s.stage.StartService, "is started", true
	}
	err := change(ctx, name)
	s.noteFault(entry, Fault{Healthy: on, Refuses: !on})
	return err
}

// ChangeLink applies a change to the link to a service, and records it. A delay is its length, and 0 for any other.
func (s *Session) ChangeLink(name, text string, healthy bool, delay time.Duration, change func(*link.Link) error) error {
	entry := record.Fault{At: s.Now(), Service: "the link to " + name, Text: text, Healthy: healthy}
	err := change(s.stage.Link(name))
	// One request may cross the link several times.
	s.longestDelay = max(s.longestDelay, 10*delay)
	s.noteFault(entry, Fault{Healthy: healthy, Refuses: !healthy})
	return err
}

// noteFault is for a fault that has just taken effect.
func (s *Session) noteFault(entry record.Fault, fault Fault) {
	entry.Scenario = s.scenario.id
	s.run.write(entry)
	subject, now := Subject{entry.Service, entry.Instance, entry.Path}, s.Now()
	if !fault.Keeps {
		s.proof.replace(subject, now, s.step)
	}
	if fault.Refuses || len(fault.answers) > 0 {
		s.proof.faults = append(s.proof.faults, &plannedFault{Subject: subject, step: s.step, from: entry.At, until: judge.Forever, answers: fault.answers})
	}
	for _, f := range s.flows {
		// Healing a fault that no request followed does not make up for that.
		if heals := fault.Healthy && len(fault.answers) == 0; !heals || f == s.background || f.change.at == 0 || f.change.at <= f.lastSent {
			f.change = change{now, s.lineOf(s.step), heals}
		}
	}
}

// ordinaryDelay is how long a service may take and still be drawn as healthy.
const ordinaryDelay = 250 * time.Millisecond

// Script is the fault that has a mock answer by a script, with the scenario's seed.
func (s *Session) Script(text string, script mock.Script) Fault {
	answers := script.Turns
	for _, share := range script.Mix {
		answers = append(answers[:len(answers):len(answers)], share.Answer)
	}
	for _, answer := range answers {
		s.longestDelay = max(s.longestDelay, answer.Delay+answer.Over+time.Duration(answer.Stream.Events)*answer.Stream.Gap+answer.Spread.Max+4*answer.Spread.P99)
	}
	faulty := slices.DeleteFunc(slices.Clone(answers), func(a mock.Answer) bool {
		sound := a.Reply == record.ReplyStatus || a.Reply == record.ReplyStream && !a.Stream.Stalls
		return sound && a.Status < http.StatusBadRequest && a.Delay+a.Spread.Max+a.Spread.P99 <= ordinaryDelay
	})
	// A healthy answer is worth meeting too, if a step took the trouble to shape it.
	shaped := slices.DeleteFunc(slices.Clone(answers), func(a mock.Answer) bool {
		return a.Reply == record.ReplyStatus && a.Status <= http.StatusOK && a.Delay == 0 && a.Spread == mock.Spread{} && a.Body == "" && a.Header == nil
	})
	if len(faulty) > 0 {
		shaped = faulty
	}
	return Fault{Text: text, Healthy: len(faulty) == 0, answers: shaped, Apply: func(ctx context.Context, instance int, client *mock.Client) error {
		script.Seed = s.Seed*1_000_003 + int64(s.step)*1_009 + int64(instance)
		return client.Program(ctx, script)
	}}
}
