package plan

import "math/rand/v2"

// Order groups items by key, so that those with one config can share a running system. With
// a seed of 0 groups and items keep the order in which they first came; any other seed
// shuffles both, the same way every time.
func Order[T any](items []T, key func(T) string, shuffleSeed int64) [][]T {
	var groups [][]T
	position := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, seen := position[k]
		if !seen {
			i, position[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	if shuffleSeed != 0 {
		random := rand.New(rand.NewPCG(uint64(shuffleSeed), 0))
		shuffle(random, groups)
		for _, group := range groups {
			shuffle(random, group)
		}
	}
	return groups
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
