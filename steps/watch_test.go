package steps

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
)

// awaited is an output that tells of each write with a word in it.
type awaited struct {
	word string
	seen chan string
}

func (a awaited) Write(text []byte) (int, error) {
	if strings.Contains(string(text), a.word) {
		a.seen <- string(text)
	}
	return len(text), nil
}

// BenchmarkSaveToVerdict times a watch from a feature's save to the closing verdict, by when the reports are written.
func BenchmarkSaveToVerdict(b *testing.B) {
	testenv.Java(b)
	for _, runtime := range []string{"process", "container"} {
		b.Run(runtime+"/alone", func(b *testing.B) { timeSaves(b, runtime, false) })
		b.Run(runtime+"/up", func(b *testing.B) { timeSaves(b, runtime, true) })
	}
}

func timeSaves(b *testing.B, runtime string, withUp bool) {
	b.Chdir(b.TempDir())
	var took []time.Duration
	save := func() {
		testenv.Check(b, os.WriteFile("a.feature", fmt.Appendf(nil, `Feature: AI
  Scenario: Edit %d
    Given "ai-service" answers in turn: 200, 200, 200, 500, 500
    When I send 5 requests to "GET /api/ai/chat"
    Then breaker "aiCB" is OPEN
`, len(took)), 0o600))
	}
	ctx, stop := context.WithCancel(b.Context())
	var commands sync.WaitGroup
	defer commands.Wait()
	defer stop()
	launch := func(word string, command func(Options) error) chan string {
		output := awaited{word, make(chan string, 2)}
		commands.Go(func() {
			defer close(output.seen)
			if err := command(Options{Reference: true, Runtime: runtime, Paths: []string{"a.feature"}, Output: output}); err != nil {
				b.Error(err)
			}
		})
		<-output.seen
		return output.seen
	}
	if save(); withUp {
		launch(" is up.", func(o Options) error { _, err := Up(ctx, o, nil); return err })
	}
	verdicts := launch("Report:", func(o Options) error { _, err := Watch(ctx, o); return err })
	for b.Loop() {
		began := time.Now()
		save()
		if verdict := <-verdicts; !strings.Contains(verdict, "PASSED: 1 passed") {
			b.Fatal(verdict)
		}
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(took[len(took)-1].Milliseconds()), "max-ms")
}
