package runner

import "testing"

func TestOnlyAScenarioThatMeansItExcusesAStoppedRequest(t *testing.T) {
	asserting := func(status string) []*Load { return []*Load{{Statuses: []string{status}}} }
	for _, c := range []struct {
		intent Intent
		status int
		want   bool
	}{
		{Intent{loads: asserting("401")}, 401, true},
		{Intent{loads: asserting("4xx"), Faults: true}, 403, true},
		{Intent{loads: asserting("503")}, 503, true},
		{Intent{ExpectsStop: true}, 200, true},
		{Intent{loads: asserting("200")}, 401, false},
		// The fault is to cause the 503, and a fallback's 200 would pass for the upstream's.
		{Intent{loads: asserting("503"), Faults: true}, 503, false},
		{Intent{loads: asserting("200")}, 200, false},
		{Intent{loads: asserting("2xx")}, 200, false},
	} {
		if got := (sender{scenario: &BoundScenario{draft: &Draft{Intent: c.intent}}}).foresees(c.status); got != c.want {
			t.Errorf("%+v foresees %d: %v", c.intent, c.status, got)
		}
	}
}
