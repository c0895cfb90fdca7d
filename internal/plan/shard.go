package plan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Shard is part Index, counted from 1, of a suite split into Count parts. The zero value
// is the whole suite.
type Shard struct{ Index, Count int }

// ParseShard reads "2/3". An empty text is the whole suite.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return Shard{}, fmt.Errorf("the shard %q is not I/N with I from 1 to N; the first of three is 1/3", text)
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// startCost is roughly what one more config costs a shard: a JVM's start and warm-up.
const startCost = 10 * time.Second

// Split returns one shard's items. Every item is in exactly one shard, no shard is empty,
// and shards cost about the same; items with one key part only where that evens the shards
// out by more than it costs. The result depends on the items' order, so split before shuffling.
func Split[T any](items []T, shard Shard, key func(T) string, cost func(T) time.Duration) ([]T, error) {
	if shard.Count == 0 {
		return items, nil
	}
	if shard.Count > len(items) {
		return nil, fmt.Errorf("%d shards are too many, as one would have nothing to run; use at most %d", shard.Count, len(items))
	}

	// The groups are laid end to end, and each shard cuts off its share of what is left.
	var line []T
	costBefore := []time.Duration{0}
	startsGroup := map[int]bool{}
	for _, group := range Order(items, key, 0) {
		startsGroup[len(line)] = true
		total := costBefore[len(line)] + startCost
		for _, item := range group {
			total += cost(item)
			line, costBefore = append(line, item), append(costBefore, total)
		}
	}
	from, to := 0, 0
	for index := 1; index <= shard.Index; index++ {
		from = to
		later := shard.Count - index
		if later == 0 {
			return line[from:], nil
		}
		fair := costBefore[from] + (costBefore[len(line)]-costBefore[from])/time.Duration(later+1)
		unfairness := func(cut int) time.Duration {
			if startsGroup[cut] {
				return abs(costBefore[cut] - fair)
			}
			return abs(costBefore[cut]-fair) + startCost
		}
		to = from + 1
		for cut := to; cut <= len(line)-later; cut++ {
			if unfairness(cut) < unfairness(to) {
				to = cut
			}
		}
	}
	return line[from:to], nil
}

var lastingStep = regexp.MustCompile(`\b(?:wait|for|over|after|within) (\d+(?:\.\d+)?(?:ms|s|m))\b`)

// Estimate guesses from its text how long a scenario takes, well enough to balance shards.
func (s ParsedScenario) Estimate() time.Duration {
	estimate := time.Second
	for _, step := range s.Steps {
		for _, match := range lastingStep.FindAllStringSubmatch(step.Text, -1) {
			length, _ := time.ParseDuration(match[1])
			estimate += min(length, time.Hour)
		}
		if strings.HasSuffix(step.Text, " in stages:") {
			for cell := range strings.SplitSeq(step.DocString, "|") {
				length, _ := time.ParseDuration(strings.TrimSpace(cell))
				estimate += min(length, time.Hour)
			}
		}
	}
	if s.HasTag("@slow") {
		return max(estimate, 30*time.Second)
	}
	return estimate
}
