package runner

import (
	"testing"
	"time"
)

func TestAWarmUpEndsOnlyWhenLatencyAndTheCompilerAreBothAtRest(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		falls, compiles time.Duration
		want            bool
	}{"at rest": {0, 20 * ms, true}, "a plateau": {0, 700 * ms, false}, "falling": {2 * ms, 0, false}} {
		var rounds []warmRound
		for i := range time.Duration(10) {
			rounds = append(rounds, warmRound{30*ms - i*c.falls, time.Minute + i*c.compiles})
		}
		if settled(rounds) != c.want || settled(rounds[:calmRounds]) {
			t.Errorf("%s: settled is not %t", name, c.want)
		}
	}
}
