package story

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/words"
)

// cut is the shards that were cut from one suite into one number of parts. Records from before
// suites had digests all count as one suite.
type cut struct {
	suite       string
	parts, size int
	runs        []*Run
	copies      map[int]int
}

// shardProblems says what keeps the shards among the runs from making whole suites.
func shardProblems(runs []*Run) (problems []string) {
	var cuts []*cut
	for _, run := range runs {
		// A run that could not start knows no suite, and is a problem already.
		if run.Shard == "" || len(run.scenarios) == 0 && run.End != nil && run.End.Problem != "" {
			continue
		}
		var index, parts int
		if _, err := fmt.Sscanf(run.Shard, "%d/%d", &index, &parts); err != nil || index < 1 || index > parts {
			problems = append(problems, fmt.Sprintf("the run in %s calls itself shard %q, which is not I/N", run.Dir, run.Shard))
			continue
		}
		i := slices.IndexFunc(cuts, func(c *cut) bool { return c.suite == run.Suite && c.parts == parts })
		if i < 0 {
			i, cuts = len(cuts), append(cuts, &cut{suite: run.Suite, parts: parts, size: run.SuiteSize, copies: map[int]int{}})
		}
		cuts[i].runs = append(cuts[i].runs, run)
		cuts[i].copies[index]++
	}
	var broken []*cut
	for _, c := range cuts {
		if problem := c.problem(); problem != "" {
			problems, broken = append(problems, problem), append(broken, c)
		}
	}
	for i, c := range broken {
		if j := slices.IndexFunc(broken[:i], func(other *cut) bool { return other.parts == c.parts }); j >= 0 {
			return append([]string{fmt.Sprintf("the shards in %s and %s were cut from different suites; give every shard the same features in the same order, "+
				"and the same tags and overlays", broken[j].runs[0].Dir, c.runs[0].Dir)}, problems...)
		}
	}
	return problems
}

// problem counts copies too: when two sharded runs are merged, a shard of one must not stand in for the same shard of the other.
func (c *cut) problem() string {
	const mostNamed = 20
	sets, planned := 0, 0
	for _, copies := range c.copies {
		sets = max(sets, copies)
	}
	var missing []string
	for index := 1; index <= c.parts && len(missing) <= mostNamed; index++ {
		if c.copies[index] < sets {
			missing = append(missing, strconv.Itoa(index))
		}
	}
	if len(missing) > mostNamed {
		missing[mostNamed] = "…"
	}
	note := ""
	if sets > 1 {
		note = fmt.Sprintf(" from one of %d sets of shards", sets)
	}
	for _, run := range c.runs {
		planned += len(run.scenarios)
	}
	switch {
	case len(missing) == 1:
		return fmt.Sprintf("shard %s of %d is missing%s", missing[0], c.parts, note)
	case len(missing) > 1:
		return fmt.Sprintf("shards %s of %d are missing%s", strings.Join(missing, ", "), c.parts, note)
	case c.suite != "" && planned != sets*c.size:
		return fmt.Sprintf("the shards hold %d of their suite's %s", planned, words.Plural(sets*c.size, "scenario"))
	}
	return ""
}
