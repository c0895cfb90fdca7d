package runner

import "testing"

func TestOnlyAScenarioThatMeansItExcusesAStoppedRequest(t *testing.T) {
	for _, c := range []struct {
		intent Intent
		status int
		want   bool
	}{
		{Intent{Statuses: []string{"401"}}, 401, true},
		{Intent{Statuses: []string{"4xx"}, Faults: true}, 403, true},
		{Intent{Statuses: []string{"503"}}, 503, true},
		{Intent{ExpectsStop: true}, 200, true},
		{Intent{Statuses: []string{"200"}}, 401, false},
		// The fault is to cause the 503, and a fallback's 200 would pass for the upstream's.
		{Intent{Statuses: []string{"503"}, Faults: true}, 503, false},
		{Intent{Statuses: []string{"200"}}, 200, false},
		{Intent{Statuses: []string{"2xx"}}, 200, false},
	} {
		if got := (use{scenario: &Scenario{draft: &Draft{Intent: c.intent}}}).foresees(c.status); got != c.want {
			t.Errorf("%+v foresees %d: %v", c.intent, c.status, got)
		}
	}
}
