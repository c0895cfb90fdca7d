package steps

import (
	"regexp"
	"strconv"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/reports/record"
)

var (
	answerWords = regexp.MustCompile(`^(?:([1-9]\d\d)(?: with (a cut body|a body trickled over (\S+)))?|(reset|hang|empty|garbage))` +
		`(?: after (?:(\S+)(?: to (\S+))?|a median of (\S+) and a p99 of (\S+)))?$`)
	replies = map[string]record.Reply{
		"reset": record.ReplyReset, "hang": record.ReplyHang, "empty": record.ReplyEmpty, "garbage": record.ReplyGarbage,
	}
)

// answer reads one behaviour of a mock, such as "200 after 2s".
func (w *words) answer(text string) mock.Answer {
	parts := answerWords.FindStringSubmatch(text)
	if parts == nil {
		w.refuse(`%q is not an answer; write a status, reset, hang, empty or garbage, as in "500" or "200 after 2s"`, text)
		return mock.Answer{}
	}
	status, body, trickle, reply, from, to, median, p99 := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7], parts[8]

	answer := mock.Answer{Reply: replies[reply]}
	answer.Status, _ = strconv.Atoi(status)
	if trickle != "" {
		answer.Reply, answer.Over = record.ReplyTrickle, w.parseDuration(trickle)
	} else if body != "" {
		answer.Reply = record.ReplyCutBody
	}
	switch {
	case to != "":
		answer.Spread = mock.Spread{Min: w.parseDuration(from), Max: w.parseDuration(to)}
	case from != "":
		answer.Delay = w.parseDuration(from)
	case median != "":
		answer.Spread = mock.Spread{Median: w.parseDuration(median), P99: w.parseDuration(p99)}
	}
	return answer
}

func (w *words) answers() []mock.Answer {
	var answers []mock.Answer
	for _, item := range w.list() {
		answers = append(answers, w.answer(item))
	}
	return answers
}
