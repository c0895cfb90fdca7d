package load

import (
	"slices"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

func TestStallsComeFromLateBeatsAndFromPressure(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	type beat struct{ at, waited time.Duration }
	steady := func(waited time.Duration) []beat {
		return []beat{{11 * ms, 0}, {22 * ms, 0}, {33 * ms, 0}, {44 * ms, 0}, {55 * ms, waited}}
	}
	for name, test := range map[string]struct {
		beats []beat
		want  []record.Stall
	}{
		"light pressure": {steady(10 * ms), nil},
		"heavy pressure": {steady(40 * ms), []record.Stall{{At: 15 * ms, Length: 40 * ms}}},
		"late beat":      {[]beat{{10 * ms, 0}, {320 * ms, 0}}, []record.Stall{{At: 20 * ms, Length: 300 * ms, Own: true}}},
		"both, counted once": {
			[]beat{{45 * ms, 0}, {55 * ms, 50 * ms}},
			[]record.Stall{{At: 10 * ms, Length: 35 * ms, Own: true}, {At: 45 * ms, Length: 10 * ms}},
		},
	} {
		var got []record.Stall
		var waited time.Duration
		watch := stallWatch{
			report:   func(stall record.Stall) { got = append(got, stall) },
			pressure: func() (time.Duration, bool) { return time.Hour + waited, true },
		}
		watch.start(0)
		for _, beat := range test.beats {
			waited = beat.waited
			watch.beat(beat.at)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
