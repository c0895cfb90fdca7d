package judge

import (
	"fmt"

	"github.com/breakertest/breakertest/reports/record"
)

// Summary describes the requests of a traffic step in one line.
type Summary struct {
	// Abandoned is the error of a request that the harness gave up on, and Unreached that of one
	// whose connection was refused.
	Abandoned, Unreached string
	// Whole counts the responses that came to their end, and Attempts the hits that were joined to a request.
	Whole, Attempts int64

	total  int64
	counts map[outcome]int64
}

type outcome struct {
	status int
	ender  record.Ender
}

// Add counts an attributed request.
func (s *Summary) Add(r *record.Request) {
	if s.counts == nil {
		s.counts = map[outcome]int64{}
	}
	s.total, s.Attempts = s.total+1, s.Attempts+int64(r.Attempts)
	if whole(*r) {
		s.Whole++
	}
	s.counts[outcome{r.Status, r.EndedBy}]++
	if Abandoned(*r) {
		s.Abandoned = r.Error
	} else if r.Break == record.BreakConnect {
		s.Unreached = r.Error
	}
}

// Total is how many requests were added.
func (s *Summary) Total() int64 { return s.total }

func (s *Summary) String() string {
	kinds := descriptions{counts: map[string]int64{}}
	for kind, count := range s.counts {
		text := "no response"
		if kind.status != 0 {
			text = fmt.Sprint(kind.status)
		}
		if kind.ender != record.ByUnknown {
			text += fmt.Sprintf(" (%s)", kind.ender)
		}
		kinds.counts[text] = count
	}
	return Plural(s.total, "request") + ": " + kinds.String()
}
