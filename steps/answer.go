package steps

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/reports/record"
)

// replyWords has an example of each kind of answer but a stream, which has a sentence of its own. Any status may stand for its 200, and any duration for its 2s.
var replyWords = map[record.Reply]string{ //nolint:exhaustive // See above.
	record.ReplyStatus:  "200",
	record.ReplyHang:    "hang",
	record.ReplyReset:   "reset",
	record.ReplyEmpty:   "empty",
	record.ReplyGarbage: "garbage",
	record.ReplyCutBody: "200 with a cut body",
	record.ReplyTrickle: "200 with a body trickled over 2s",
}

var answerWords = regexp.MustCompile(`(?s)^([1-9]\d\d)?(.*?)(?: over (\S+))?` +
	`(?: after (?:(\S+)(?: to (\S+))?|a median of (\S+) and a p99 of (\S+)))?$`)

// answerKinds lists the examples, for the reference and for errors.
func answerKinds() string {
	var kinds []string
	for _, reply := range slices.Sorted(maps.Keys(replyWords)) {
		kinds = append(kinds, replyWords[reply])
	}
	last := len(kinds) - 1
	return "a status such as " + strings.Join(kinds[:last], ", ") + ", or " + kinds[last]
}

func replyOf(status, kind, over string) (record.Reply, bool) {
	if status != "" {
		kind = "200" + kind
	}
	if over != "" {
		kind += " over 2s"
	}
	for reply, example := range replyWords {
		if example == kind {
			return reply, true
		}
	}
	return 0, false
}

// answer reads one behaviour of a mock, such as "200 after 2s".
func (w *words) answer(text string) mock.Answer {
	parts := answerWords.FindStringSubmatch(text)
	status, kind, over, from, to, median, p99 := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]
	reply, known := replyOf(status, kind, over)
	if !known {
		w.refuse(`%q is not an answer; write %s. It may end in a delay, as in "500 after 2s"`, text, answerKinds())
		return mock.Answer{}
	}

	answer := mock.Answer{Reply: reply}
	answer.Status, _ = strconv.Atoi(status)
	if over != "" {
		answer.Over = w.parseDuration(over)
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
