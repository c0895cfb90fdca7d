// Package latency gives percentiles of any number of durations in bounded memory.
package latency

import (
	"math"
	"math/bits"
	"slices"
	"time"
)

const (
	// exactLimit is how many durations a Sample keeps before it turns into a histogram.
	exactLimit = 10_000
	// Each doubling is cut into 256 buckets, so a bucket's middle is within 0.2% of its contents.
	bucketBits = 8
	buckets    = 1 << bucketBits
)

// Sample is a set of durations. The zero value is empty and ready. It is not safe for
// concurrent use.
type Sample struct {
	count    int64
	min, max time.Duration
	exact    []time.Duration
	sorted   bool
	// histogram is indexed by the number of low bits dropped, and is nil while exact is in use.
	histogram []*[buckets]int64
}

// Add takes in one duration. A negative one counts as 0.
func (s *Sample) Add(d time.Duration) {
	d = max(d, 0)
	if s.count == 0 || d < s.min {
		s.min = d
	}
	s.max = max(s.max, d)
	s.count++
	if s.count <= exactLimit {
		s.exact = append(s.exact, d)
		s.sorted = false
		return
	}
	if s.histogram == nil {
		s.histogram = make([]*[buckets]int64, 64-bucketBits)
		for _, kept := range s.exact {
			s.tally(kept)
		}
		s.exact = nil
	}
	s.tally(d)
}

// Row 0 of the histogram holds 0-255ns, and row r the durations of 8+r bits.
func (s *Sample) tally(d time.Duration) {
	row := max(bits.Len64(uint64(d))-bucketBits, 0)
	if s.histogram[row] == nil {
		s.histogram[row] = new([buckets]int64)
	}
	s.histogram[row][(d>>max(row-1, 0))%buckets]++
}

func middle(row, bucket int) time.Duration {
	if row == 0 {
		return time.Duration(bucket)
	}
	width := time.Duration(1) << (row - 1)
	return time.Duration(buckets+bucket)*width + width/2
}

// Count is how many durations were added.
func (s *Sample) Count() int64 { return s.count }

// Min is exact, and 0 for an empty Sample.
func (s *Sample) Min() time.Duration { return s.min }

// Max is exact, and 0 for an empty Sample.
func (s *Sample) Max() time.Duration { return s.max }

// Percentile is the nearest-rank percentile for p from 0 to 100: exact for up to 10,000
// durations, and within 0.2% for more. It is 0 for an empty Sample.
func (s *Sample) Percentile(p float64) time.Duration {
	// The nudge keeps 99.9% of 1,000 at rank 999, which binary fractions would round up.
	rank := int64(math.Ceil(p / 100 * float64(s.count) * (1 - 1e-14)))
	switch {
	case rank <= 1:
		return s.min
	case rank >= s.count:
		return s.max
	case s.histogram == nil:
		if !s.sorted {
			slices.Sort(s.exact)
			s.sorted = true
		}
		return s.exact[rank-1]
	}
	for row, counts := range s.histogram {
		if counts == nil {
			continue
		}
		for bucket, n := range counts {
			if rank -= n; rank <= 0 {
				return min(max(middle(row, bucket), s.min), s.max)
			}
		}
	}
	return s.max
}
