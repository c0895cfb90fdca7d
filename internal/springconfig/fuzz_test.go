package springconfig

import "testing"

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"10", "1500ms", "PT1.5S", "-P1DT2H3M", "1.5s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Past 2^53 nanoseconds, which is 104 days, a duration may be rounded.
		if d, ok := parseDuration(text); ok && d.Abs() < 1<<53 {
			again, _ := parseDuration(FormatDuration(d))
			equal(t, "written as "+FormatDuration(d), again, d)
		}
	})
}
