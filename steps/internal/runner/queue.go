package runner

import (
	"sync"
	"time"
)

// queue hands out scenarios so that each worker starts as few systems as it can.
type queue struct {
	mu      sync.Mutex
	groups  [][]*BoundScenario
	started int
}

const (
	unplaced = -1
	// worthAStart is how much work a group must have left for a second system to speed it up.
	worthAStart = 20 * time.Second
)

// next returns a scenario from the worker's own group, or moves the worker to another group.
func (q *queue) next(place *int) *BoundScenario {
	q.mu.Lock()
	defer q.mu.Unlock()
	if *place == unplaced || len(q.groups[*place]) == 0 {
		if *place = q.choose(); *place == unplaced {
			return nil
		}
	}
	scenario := q.groups[*place][0]
	q.groups[*place] = q.groups[*place][1:]
	return scenario
}

func (q *queue) choose() int {
	if q.started < len(q.groups) {
		q.started++
		return q.started - 1
	}
	chosen, most := unplaced, worthAStart
	for i, group := range q.groups {
		var left time.Duration
		for _, scenario := range group {
			left += scenario.Estimate()
		}
		if left > most {
			chosen, most = i, left
		}
	}
	return chosen
}
