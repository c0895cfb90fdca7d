// Package judge turns observations into verdicts: it tells whether an assertion holds, fails, or
// cannot be decided from the evidence.
package judge

import (
	"fmt"
	"strconv"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Finding is a verdict with its evidence.
type Finding struct {
	Verdict  record.Verdict
	Expected string
	Observed string
	Cause    string
	// Warning says why a pass may prove less than it seems.
	Warning string
	// Against is a request that counted against a failed claim. Measured is the latency that did, for a claim on time.
	Against  *record.Request
	Measured time.Duration
}

// That passes or fails on a plain fact.
func That(holds bool, expected, observed string) Finding {
	if holds {
		return Finding{Verdict: record.Passed, Expected: expected, Observed: observed}
	}
	return Finding{Verdict: record.Failed, Expected: expected, Observed: observed}
}

// Did is the finding of a step that acts and asserts nothing.
func Did(observed string) Finding { return Finding{Verdict: record.Passed, Observed: observed} }

// Because gives the cause of a finding that did not pass, after any that it already has.
func (f Finding) Because(cause string) Finding {
	if f.Verdict == record.Passed || cause == "" {
		return f
	}
	if f.Cause != "" {
		f.Cause += " "
	}
	f.Cause += cause
	return f
}

// Undecided withdraws a verdict, for a reason that lies with the harness.
func (f Finding) Undecided(cause string) Finding {
	f.Verdict, f.Cause, f.Warning = record.Inconclusive, cause, ""
	return f
}

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Brief rounds a measured duration to the digits that mean something.
func Brief(d time.Duration) time.Duration {
	if d < 10*time.Millisecond {
		return d.Round(10 * time.Microsecond)
	}
	return d.Round(time.Millisecond)
}

// Number writes a value with no exponent and no trailing zeros.
func Number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func excerpt(text string) string { return fmt.Sprintf("%.200q", text) }
