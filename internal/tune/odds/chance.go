package odds

import (
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const callsPerChanceTrip = 10_000

// chanceRates remembers ChanceRate by settings, which the many breakers of a large config mostly share.
var chanceRates sync.Map

// ChanceRate is the share of independent failures at which a breaker trips once in 10,000 calls on average.
// A time window is taken with just its minimum of calls. It is 0 if the settings are unknown, or allow no trip so soon.
func ChanceRate(b springconfig.Breaker) float64 {
	s := model.Settings{WindowSize: b.WindowSize.Value, MinimumCalls: b.Minimum(), FailureRate: float32(b.FailureRate.Value)}
	if b.WindowType.Value == springconfig.TimeBased {
		s.WindowSize = s.MinimumCalls
	}
	for _, origin := range []springconfig.Origin{b.WindowType.Origin, b.WindowSize.Origin, b.MinimumCalls.Origin, b.FailureRate.Origin} {
		if origin.Doubt != "" && !origin.Tentative() {
			return 0
		}
	}
	if s.MinimumCalls < 1 || s.MinimumCalls >= callsPerChanceTrip || s.FailureRate <= 0 || s.WindowSize > 10*callsPerChanceTrip {
		return 0
	}
	if rate, known := chanceRates.Load(s); known {
		return rate.(float64)
	}
	low, high := 0.5/callsPerChanceTrip, 1.0
	for high/low > 1.002 {
		if middle := math.Sqrt(low * high); ToTrip(s, Calls{Failed: middle}, Quick/6).Calls > callsPerChanceTrip {
			low = middle
		} else {
			high = middle
		}
	}
	rate := math.Sqrt(low * high)
	chanceRates.Store(s, rate)
	return rate
}

// ChanceSentence says ChanceRate in words. It is empty if there is none.
func ChanceSentence(b springconfig.Breaker) string {
	rate := ChanceRate(b)
	if rate == 0 {
		return ""
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", 100*rate), 64)
	sentence := fmt.Sprintf("trips by chance about once in 10,000 calls when %v%% of them fail", rounded)
	if b.WindowType.Value == springconfig.TimeBased {
		sentence += fmt.Sprintf(", with only %d in its window", b.Minimum())
	}
	return sentence
}
