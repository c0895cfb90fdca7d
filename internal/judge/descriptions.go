package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// descriptions are counted in bounded memory however many of them differ.
type descriptions struct {
	counts map[string]int64
	others int64
}

const (
	talliedKinds = 50
	shownKinds   = 4
)

func (d *descriptions) add(description string) {
	if d.counts == nil {
		d.counts = map[string]int64{}
	}
	if _, seen := d.counts[description]; seen || len(d.counts) < talliedKinds {
		d.counts[description]++
	} else {
		d.others++
	}
}

// String lists the most frequent descriptions first.
func (d *descriptions) String() string {
	kinds := slices.SortedFunc(maps.Keys(d.counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(d.counts[b], d.counts[a]), cmp.Compare(a, b))
	})
	var parts []string
	others := d.others
	for i, kind := range kinds {
		if i < shownKinds {
			parts = append(parts, fmt.Sprintf("%d × %s", d.counts[kind], kind))
		} else {
			others += d.counts[kind]
		}
	}
	if others > 0 {
		parts = append(parts, Plural(others, "other"))
	}
	return strings.Join(parts, "; ")
}
