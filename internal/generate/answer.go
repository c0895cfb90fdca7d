package generate

import (
	"fmt"
	"net/http"
	"time"
)

// answer is what a mock does with every request until the next fault step.
type answer struct {
	words  string
	status int
	delay  time.Duration
}

var (
	healthy = answerWith(http.StatusOK)
	// usual is healthy in other words: it keeps the status that the harness file gives the mock's answer.
	usual = answer{words: "is healthy", status: http.StatusOK}
	reset = answer{words: "resets connections"}
	down  = answer{words: "is down"}
	hang  = answer{words: "hangs", delay: 24 * time.Hour}
)

func answerWith(status int) answer {
	return answer{words: fmt.Sprint("answers ", status), status: status}
}

func answerAfter(delay time.Duration) answer {
	return answer{words: "answers 200 after " + span(delay), status: http.StatusOK, delay: delay}
}
