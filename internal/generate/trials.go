package generate

import (
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
)

// trials are what single requests to an entry did while one of its mocks was at fault.
type trials struct {
	survey.Entry
	byAnswer map[answer]survey.Trial
	// faults are the keys of byAnswer that were tried, the quickest first. late is the last, if it is set.
	faults []answer
	late   answer
	// rejected is the request that met every breaker open.
	rejected survey.Trial
	// retried is set if some fault made the app call the mock again.
	retried bool
	// fallbackUnserved is set on a route whose fallback nothing took.
	fallbackUnserved bool
}

func readTrials(seen survey.Entry, mock string) *trials {
	t := &trials{Entry: seen, byAnswer: map[answer]survey.Trial{usual: seen.Healthy}}
	answers := map[survey.Fault]answer{
		survey.Answers404: answerWith(404), survey.Answers500: answerWith(500), survey.Answers503: answerWith(503),
		survey.Resets: reset, survey.IsDown: down, survey.Rejected: {},
	}
	for _, trial := range seen.Trials {
		fault, known := answers[trial.Fault]
		switch {
		case trial.Fault == survey.Rejected:
			t.rejected = trial
		case trial.Mock != mock:
		case trial.Delay > 0:
			t.late = answerAfter(trial.Delay)
			t.byAnswer[t.late] = trial
		case known:
			t.byAnswer[fault] = trial
		}
		t.retried = t.retried || trial.Mock == mock && trial.Hits[mock] > seen.Healthy.Hits[mock]
	}
	for _, fault := range []answer{answerWith(500), answerWith(503), reset, down, answerWith(404), t.late} {
		if _, tried := t.byAnswer[fault]; tried {
			t.faults = append(t.faults, fault)
		}
	}
	t.fallbackUnserved = !seen.Endpoint && unserved(t.byAnswer[reset].Status)
	return t
}

func callsOf(b survey.Booked) int { return b.Successes + b.Failures + b.Ignored + b.Rejections }

func (r *entry) healthy() answer {
	if r.trials != nil {
		return usual
	}
	return healthy
}

// usualHits is how often a healthy request calls the mock.
func (r *entry) usualHits() int {
	if r.trials != nil {
		return r.trials.Healthy.Hits[r.mock]
	}
	return 1
}

// failing lists the faults that a breaker counted as failures.
func (t *trials) failing(g *guard) []answer {
	return slices.DeleteFunc(slices.Clone(t.faults), func(fault answer) bool { return t.byAnswer[fault].Booked[g.Name].Failures == 0 })
}

// alwaysCalled reports whether a breaker is called though all the others are open. One that is not lies
// inside another, or after one whose exception ends the request.
func (t *trials) alwaysCalled(g *guard) bool { return t.rejected.Booked[g.Name].Rejections > 0 }

// failTogether reports whether some fault was a failure for both breakers.
func (t *trials) failTogether(a, b *guard) bool {
	return slices.ContainsFunc(t.failing(a), func(fault answer) bool { return slices.Contains(t.failing(b), fault) })
}

// mayPause reports whether a retry's wait may be part of a trial. One that is rejected at each breaker once has none.
func (t *trials) mayPause(trial survey.Trial) bool {
	if trial.Fault != survey.Rejected {
		return trial.Fault != "" && t.retried
	}
	return slices.ContainsFunc(t.Breakers, func(name string) bool { return callsOf(trial.Booked[name]) > callsOf(t.Healthy.Booked[name]) })
}

// length is how long a trial's request takes. The time that it took is rounded hard, and used only
// where nothing else tells, so that the scenarios are the same each time.
func (sim *simulation) length(trial survey.Trial) time.Duration {
	length := trial.Delay
	if trial.EndedBy == record.ByTimeLimiter {
		length = sim.entry.limit()
	}
	if sim.entry.trials.mayPause(trial) {
		if length = max(length, trial.Took.Truncate(time.Second)); sim.longWaits {
			length += time.Second
		}
	}
	if len(sim.endings) == 0 {
		return length + sim.firstLatency
	}
	return length + sim.latency
}

// repeatTrial plays a request as the trial with the mock's present answer went, but for what breakers now refuse.
func (sim *simulation) repeatTrial() ending {
	r, t := sim.entry, sim.entry.trials
	trial, tried := t.byAnswer[sim.answer]
	if !tried {
		sim.lose("no request was tried while %s %s", r.mock, sim.answer.words)
	}
	calls, refusing := map[*guard][]model.Outcome{}, []*guard(nil)
	for _, g := range r.guards {
		booked := trial.Booked[g.Name]
		switch {
		case sim.unsure[g.Name] && booked.Failures > 0:
			sim.lose("the trials don't tell what %s sees while another breaker is open", g.Name)
		case len(refusing) > 0 && (!t.alwaysCalled(g) || callsOf(booked) == 0):
			// Of two breakers, the trial with both open shows what the first's refusal does to the second.
			sim.unsure[g.Name] = sim.unsure[g.Name] || len(r.guards) > 2 || t.alwaysCalled(g)
		case callsOf(booked) == 0:
		case sim.breakers[g.Name].Admit():
			calls[g] = sim.outcomes(booked)
		default:
			refusing = append(refusing, g)
		}
	}
	for _, g := range refusing {
		sim.passOnRefusal(g, calls)
	}
	length := sim.length(trial)
	if len(refusing) > 0 && len(calls) == 0 {
		length = sim.length(t.rejected)
	}
	whole := sim.complete(calls, length)
	if len(refusing) == 0 && whole {
		sim.hits += trial.Hits[r.mock]
		return t.ending(trial)
	}
	return sim.refused(refusing, len(calls) == 0)
}

func (sim *simulation) outcomes(booked survey.Booked) []model.Outcome {
	outcomes := slices.Concat(slices.Repeat([]model.Outcome{model.Success}, booked.Successes),
		slices.Repeat([]model.Outcome{model.Ignored}, booked.Ignored), slices.Repeat([]model.Outcome{model.Failure}, booked.Failures))
	if sim.failuresFirst {
		slices.Reverse(outcomes)
	}
	return outcomes
}

// passOnRefusal makes an inner breaker's refusal a failure for the breakers that its failures reach.
func (sim *simulation) passOnRefusal(inner *guard, calls map[*guard][]model.Outcome) {
	t := sim.entry.trials
	for _, g := range sim.entry.guards[:slices.Index(sim.entry.guards, inner)] {
		switch {
		case calls[g] == nil || t.alwaysCalled(inner) || !t.failTogether(g, inner):
		case len(calls[g]) == 1 && g.recordsEverything():
			calls[g] = []model.Outcome{model.Failure}
		default:
			sim.lose("the trials don't tell how %s counts a refusal by %s", g.Name, inner.Name)
		}
	}
}

// complete books a request's calls, of which each breaker has admitted the first. It reports whether all were let through.
func (sim *simulation) complete(calls map[*guard][]model.Outcome, length time.Duration) (whole bool) {
	whole = true
	book := func(early bool) {
		for g, outcomes := range calls {
			if early != (sim.failuresFirst && len(outcomes) > 1) {
				continue
			}
			// A call is as slow as the answer that it waits for, and the trials show which breakers wait for this mock.
			took := sim.latency
			if len(sim.entry.trials.failing(g)) > 0 {
				took += min(sim.answer.delay, length)
			}
			for i, outcome := range outcomes {
				if i > 0 && !sim.breakers[g.Name].Admit() {
					whole = false
					break
				}
				sim.breakers[g.Name].Complete(outcome, took)
			}
		}
	}
	book(true)
	sim.advance(length)
	book(false)
	return whole
}

// refused is the ending of a request that met an open breaker. It is that of the trial with every breaker open, if
// no breaker let a call through and the same ones refused.
func (sim *simulation) refused(refusing []*guard, noneAdmitted bool) ending {
	r, t := sim.entry, sim.entry.trials
	same := noneAdmitted && t.rejected.Fault != "" && !slices.ContainsFunc(r.guards, func(g *guard) bool {
		return t.alwaysCalled(g) != slices.Contains(refusing, g)
	})
	if same {
		sim.hits += t.rejected.Hits[r.mock]
		return t.ending(t.rejected)
	}
	shielded := t.rejected.Fault != "" && t.rejected.Hits[r.mock] == 0 && slices.ContainsFunc(refusing, func(g *guard) bool {
		return len(t.failing(g)) > 0 && r.usualHits() <= callsOf(t.Healthy.Booked[g.Name])
	})
	sim.hitsUnknown = sim.hitsUnknown || !shielded
	return ending{}
}

// ending leaves out what a fallback that nothing takes gave the client, since one scenario is about that.
func (t *trials) ending(trial survey.Trial) ending {
	if t.fallbackUnserved && trial.Source != record.FromUpstream && trial.Status == t.byAnswer[reset].Status {
		return ending{by: trial.EndedBy}
	}
	return ending{by: trial.EndedBy, source: trial.Source, status: trial.Status}
}
