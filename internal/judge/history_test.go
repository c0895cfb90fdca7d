package judge

import (
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestHistory(t *testing.T) {
	const s = time.Second
	whole := History{Transitions: []record.Transition{
		{To: "CLOSED"}, {At: 2 * s, To: "OPEN"}, {At: 5 * s, To: "HALF_OPEN"}, {At: 5*s + ms, To: "OPEN"},
	}}
	holed := History{Transitions: whole.Transitions, Gaps: []time.Duration{3 * s}}
	all := []string{"CLOSED", "OPEN", "HALF_OPEN", "OPEN"}
	for name, c := range map[string]struct {
		got  Finding
		want record.Verdict
	}{
		"becomes in time":        {whole.Becomes("OPEN", s, s), record.Passed},
		"becomes too late":       {whole.Becomes("OPEN", s, s-ms), record.Failed},
		"becomes briefly":        {whole.Becomes("HALF_OPEN", 3*s, 5*s), record.Passed},
		"was so only before":     {whole.Becomes("CLOSED", 3*s, 5*s), record.Failed},
		"perhaps in the gap":     {holed.Becomes("CLOSED", 2*s+ms, s), record.Inconclusive},
		"stays":                  {whole.Stays("OPEN", 3*s, s), record.Passed},
		"leaves and comes back":  {whole.Stays("OPEN", 3*s, 5*s), record.Failed},
		"stays in another state": {whole.Stays("CLOSED", 3*s, s), record.Failed},
		"stays across a gap":     {holed.Stays("OPEN", 2*s, 2*s), record.Inconclusive},
		"stays after a gap":      {holed.Stays("OPEN", 6*s, s), record.Passed},
		"went":                   {whole.Went(all), record.Passed},
		"went further":           {whole.Went(all[:2]), record.Failed},
		"went with a gap":        {holed.Went(all), record.Inconclusive},
		"went further anyway":    {holed.Went(all[:2]), record.Failed},
	} {
		wantVerdict(t, name, c.got, c.want)
	}
	if at, inARow := whole.LastOpening(); at != 5*s+ms || inARow != 2 {
		t.Errorf("last opened at %s, %d in a row", at, inARow)
	}
}
