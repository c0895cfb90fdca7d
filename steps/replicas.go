package steps

import (
	"context"
	"regexp"
	"strconv"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

const replicaQualifier = `(?:on (every|each|all|any|at least one|some) replicas?|on replica (\d+)|summed (?:over|across) (?:the |all |all the )?replicas)`

// replicaPlaces are where the qualifier may stand: first, after the subject, and last but for a time.
// Each has a group for the words before it, and one for those after it.
var replicaPlaces = []*regexp.Regexp{
	regexp.MustCompile(`^()` + replicaQualifier + `,? (.+)$`),
	regexp.MustCompile(`^((?:breaker "[^"]+"|metric '[^']+'|the gateway|the service)(?: on "[^"]+")?) ` + replicaQualifier + `( .+)$`),
	regexp.MustCompile(`^(.+?),? ` + replicaQualifier + `((?: (?:within|for) \d[^"']*)?)$`),
}

// cutReplicas takes the qualifier on replicas out of a step.
func cutReplicas(text string) (string, runner.Replicas) {
	for _, place := range replicaPlaces {
		parts := place.FindStringSubmatch(text)
		if parts == nil {
			continue
		}
		replicas := runner.Replicas{Quantifier: runner.Summed}
		switch {
		case parts[2] == "every", parts[2] == "each", parts[2] == "all":
			replicas.Quantifier = runner.Every
		case parts[2] != "":
			replicas.Quantifier = runner.Any
		case parts[3] != "":
			replicas.Quantifier = runner.Numbered
			replicas.Number, _ = strconv.Atoi(parts[3]) // One that is too large is refused as the largest.
		}
		return parts[1] + parts[4], replicas
	}
	return text, runner.Replicas{}
}

// replicated is an app, and those of its replicas that a step speaks of.
type replicated struct {
	app      string
	replicas runner.Replicas
}

// replicaNames has the app's own name if it has no more than one replica.
func (w *words) replicaNames(app string) []string {
	urls := w.File.Gateway.Actuator.URLs
	if app != system.Gateway || len(urls) < 2 {
		return []string{app}
	}
	names := make([]string, len(urls))
	for i := range names {
		names[i] = replica.Name(i + 1)
	}
	return names
}

// takeReplicas uses up the step's qualifier.
func (w *words) takeReplicas(app string) replicated {
	r, has := w.Scope.Replicas, len(w.replicaNames(app))
	w.Scope.Replicas = runner.Replicas{}
	if r.Quantifier == runner.Numbered && (r.Number < 1 || r.Number > has) {
		w.refuse("this app has %s, counted from 1; there is one for each URL under %s.actuator.url in %s", judge.Plural(has, "replica"), w.File.Key(), w.File.Path)
	}
	return replicated{app, r}
}

// replicated is for a claim on something that cannot be added up, such as a state.
func (w *words) replicated(app string) replicated {
	r := w.takeReplicas(app)
	if r.replicas.Quantifier == runner.Summed {
		w.refuse("only counts and metrics can be summed; write: on every replica, on any replica, or on replica 1")
	}
	return r
}

// counted is for a claim on a count, which could be read as each replica's or as the total.
func (w *words) counted(app string) replicated {
	r := w.takeReplicas(app)
	if has := len(w.replicaNames(app)); has > 1 && r.replicas.Quantifier == runner.Unqualified {
		w.refuse("each of the %d replicas keeps its own count; end the step with one of: summed over the replicas, on every replica, on any replica, on replica 1", has)
	}
	return r
}

// checkReplicasTaken comes after a sentence's binding.
func (w *words) checkReplicasTaken() {
	if w.Scope.Replicas != (runner.Replicas{}) {
		w.refuse("only a step that reads breakers, health, routes or metrics can tell replicas apart; leave out:%s", w.Scope.Replicas)
	}
}

func (r replicated) isSummed(s *runner.Session) bool {
	return r.replicas.Quantifier == runner.Summed && len(s.Among(r.app, r.replicas)) > 1
}

func (r replicated) judge(s *runner.Session, assertion func(*system.App) (judge.Finding, error)) (judge.Finding, error) {
	return s.JudgeReplicas(r.app, r.replicas, assertion)
}

// summed completes a finding on a total, given what each replica added to it.
func (r replicated) summed(total judge.Finding, parts []judge.Part) judge.Finding {
	total.Expected += "," + r.replicas.String()
	total.Observed += "\n" + judge.OfEvery(parts).Observed
	return total
}

// BreakerOnReplicas reads one of the gateway's breakers on each replica, in the order of actuator.url.
func (s *Scenario) BreakerOnReplicas(ctx context.Context, name string) ([]actuator.Breaker, error) {
	var all []actuator.Breaker
	for _, one := range s.call.Session.Among(system.Gateway, runner.Replicas{}) {
		breaker, err := s.call.Session.Breaker(ctx, one.Name(), name)
		if err != nil {
			return nil, s.note(err)
		}
		all = append(all, breaker.Breaker)
	}
	return all, nil
}
