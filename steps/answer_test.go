package steps

import (
	"reflect"
	"testing"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/reports/record"
)

func TestAnswersAreReadFromTheirWords(t *testing.T) {
	for reply, example := range replyWords {
		if got := new(words).answer(example + " after 1s"); got.Reply != reply || got.Delay != time.Second {
			t.Errorf("%q gave %+v", example, got)
		}
	}
	const s = time.Second
	for text, want := range map[string]mock.Answer{
		"503 with a body trickled over 3s after 1s to 2s": {Reply: record.ReplyTrickle, Status: 503, Over: 3 * s, Spread: mock.Spread{Min: s, Max: 2 * s}},
		"reset after a median of 1s and a p99 of 2s":      {Reply: record.ReplyReset, Spread: mock.Spread{Median: s, P99: 2 * s}},
	} {
		if got := new(words).answer(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, want %+v", text, got, want)
		}
	}
}
