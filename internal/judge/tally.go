package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tally counts descriptions, in bounded memory however many of them differ.
type tally struct {
	counts map[string]int64
	others int64
}

const (
	talliedKinds = 50
	shownKinds   = 4
)

func (t *tally) add(description string) {
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	if _, seen := t.counts[description]; seen || len(t.counts) < talliedKinds {
		t.counts[description]++
	} else {
		t.others++
	}
}

// String lists the most frequent descriptions first.
func (t *tally) String() string {
	kinds := slices.SortedFunc(maps.Keys(t.counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.counts[b], t.counts[a]), cmp.Compare(a, b))
	})
	var parts []string
	others := t.others
	for i, kind := range kinds {
		if i < shownKinds {
			parts = append(parts, fmt.Sprintf("%d × %s", t.counts[kind], kind))
		} else {
			others += t.counts[kind]
		}
	}
	if others > 0 {
		parts = append(parts, Plural(others, "other"))
	}
	return strings.Join(parts, "; ")
}
