package steps

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/breakertest/breakertest/internal/testenv"
)

// Each row sends one targets file with a 10 MB body, so the bytes allocated should not grow with the rows.
func BenchmarkPlanOutline(b *testing.B) {
	for _, rows := range []int{10, 100} {
		files := fstest.MapFS{
			"a.feature": {Data: []byte("Feature: F\nScenario Outline: <n>\n* I send 1 request to the targets in \"t.txt\"\nExamples:\n|n|\n" + strings.Repeat("|1|\n", rows))},
			"t.txt":     {Data: []byte("POST /api/ai/chat\n@body\n")},
			"body":      {Data: make([]byte, 10<<20)},
		}
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				testenv.Must(Run(b.Context(), Options{Reference: true, DryRun: true, FS: files, Paths: []string{"a.feature"}, Output: io.Discard}))(b)
			}
		})
	}
}
