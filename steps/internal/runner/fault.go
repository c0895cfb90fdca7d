package runner

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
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
	if !fault.Healthy && !fault.Refuses && !fault.Keeps {
		s.proof.faults = append(s.proof.faults, plannedFault{subject, s.scenario.Steps[s.step].Line})
	}
	s.NoteFault(record.Fault{At: at, Service: subject.Mock, Instance: subject.Instance, Path: subject.Path, Text: fault.Text, Healthy: fault.Healthy})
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

// NoteFault records a change in how a service behaves.
func (s *Session) NoteFault(fault record.Fault) {
	fault.Scenario = s.scenario.id
	s.run.write(fault)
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
		s.longestDelay = max(s.longestDelay, answer.Delay+answer.Over+answer.Spread.Max+4*answer.Spread.P99)
	}
	healthy := !slices.ContainsFunc(answers, func(a mock.Answer) bool {
		return a.Reply != record.ReplyStatus || a.Status >= http.StatusBadRequest || a.Delay+a.Spread.Max+a.Spread.P99 > ordinaryDelay
	})
	return Fault{Text: text, Healthy: healthy, Apply: func(ctx context.Context, instance int, client *mock.Client) error {
		script.Seed = s.Seed*1_000_003 + int64(s.step)*1_009 + int64(instance)
		return client.Program(ctx, script)
	}}
}
