package model

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// maxEffort bounds a search to about a second and 100 MB. A unit is one pending event copied.
const (
	maxEffort    = 12_000_000
	branchEffort = 40
)

// search looks, depth first, for an order of the events in which the model does what the record
// shows. An event may come next unless another must have been over before it began.
type search struct {
	// arrivals are the calls' first events, by their earliest moment.
	arrivals    []*event
	transitions []record.Transition
	final       Reading
	// phase is how far into a second of the wall clock the record's clock starts.
	phase time.Duration
	// lingering also tries the orders in which other calls come between a decision and its change of state.
	lingering bool

	visited map[uint64]struct{}
	seed    maphash.Seed
	effort  int
	// furthest is the mismatch of the order that got furthest, after depth events.
	furthest mismatch
	depth    int
}

// position is a point in one order of the events.
type position struct {
	machine
	// now is the earliest that it can be, and entered bounds the start of the present state.
	now     time.Duration
	entered span
	// unsure counts the rejections that Resilience4j may have left out of its count.
	unsure int64
	// pending holds the next event of each call that has arrived, by its latest moment.
	pending                     []*event
	arrived, transitions, depth int
}

// move is one way on from a position. Without an event, the state's timer fires.
type move struct {
	event  *event
	ending ending
	second int64
	// lingers leaves the change of state that a completion decides on for a later move.
	lingers bool
}

type branch struct {
	position
	moves []move
}

type searchEnd uint8

const (
	agreed searchEnd = iota
	parted
	reachedGap
	gaveUp
)

// run returns the call at which it stopped, for a gap.
func (s *search) run(settings *Settings) (searchEnd, *call) {
	slices.SortStableFunc(s.arrivals, func(a, b *event) int { return cmp.Compare(a.from, b.from) })
	var id uint64
	for _, first := range s.arrivals {
		for e := first; e != nil; e = e.then {
			e.id, id = id, id+1
		}
	}
	s.visited, s.seed, s.depth = map[uint64]struct{}{}, maphash.MakeSeed(), -1
	// The straight walk through a long history is not what the bound is for.
	s.effort = -int(id)

	var branches []branch
	for p := (position{machine: newMachine(settings)}); s.effort < maxEffort; s.effort++ {
		s.letArrive(&p)
		if i := slices.IndexFunc(p.pending, func(e *event) bool { return e.kind == gap && e.from <= p.horizon() }); i >= 0 {
			return reachedGap, p.pending[i].call
		}
		moves := s.moves(&p)
		// Orders that have met again are also noticed, a little late, where nothing branches.
		if (len(moves) > 1 || len(branches) > 0 && p.depth%32 == 0) && s.revisits(&p) {
			moves = nil
		}
		if len(moves) > 1 {
			branches = append(branches, branch{p, moves[1:]})
			p.pending = s.copyOf(p.pending)
		}
		for len(moves) == 0 || !s.apply(&p, moves[0]) {
			if len(branches) == 0 {
				return parted, nil
			}
			last := &branches[len(branches)-1]
			p, moves = last.position, last.moves
			if last.moves = moves[1:]; len(last.moves) == 0 {
				branches = branches[:len(branches)-1]
			}
			p.pending = s.copyOf(p.pending)
		}
		if e := moves[0].event; e != nil && e.kind == finalReading {
			return agreed, nil
		}
	}
	return gaveUp, nil
}

func (s *search) copyOf(pending []*event) []*event {
	s.effort += len(pending) + branchEffort
	return slices.Clone(pending)
}

// horizon is the latest that it can be: the moment by which some pending event must happen.
func (p *position) horizon() time.Duration {
	if len(p.pending) == 0 {
		return math.MaxInt64
	}
	return p.pending[0].to
}

func (s *search) letArrive(p *position) {
	for ; p.arrived < len(s.arrivals) && s.arrivals[p.arrived].from <= p.horizon(); p.arrived++ {
		p.await(s.arrivals[p.arrived])
	}
}

func (p *position) await(e *event) {
	i, _ := slices.BinarySearchFunc(p.pending, e, func(a, b *event) int {
		return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.id, b.id))
	})
	p.pending = slices.Insert(p.pending, i, e)
}

// moves offers only the most urgent event of each class: any order that works with another
// works with that one too.
func (s *search) moves(p *position) []move {
	var candidates []*event
	soonest := p.horizon()
	for _, e := range p.pending {
		if e.from > p.horizon() || e.kind == finalReading && len(p.pending) > 1 {
			continue
		}
		soonest = min(soonest, e.from)
		if !slices.ContainsFunc(candidates, func(c *event) bool { return c.class == e.class }) {
			candidates = append(candidates, e)
		}
	}
	var moves []move
	if p.hasTimer() && p.due().from <= p.horizon() {
		moves = append(moves, move{})
	}
	for _, e := range candidates {
		// What does nothing to a closed breaker, and is over before it could be half-open, needs no other turn.
		if p.state == Closed && e.idleWhenClosed() && e.to < max(p.now, soonest)+p.waitRange(p.settings.Wait(1)).from {
			return []move{{event: e, ending: ending{outcome: Ignored}}}
		}
		moves = s.appendMoves(moves, p, e)
	}
	return moves
}

func (e *event) idleWhenClosed() bool { return e.kind == admission || e.endings == releaseOnly }

func (s *search) appendMoves(moves []move, p *position, e *event) []move {
	var first, last int64
	if p.window.timeBased && !e.idleWhenClosed() && e.kind != rejection && e.kind != changeOfState {
		first, last = s.second(max(p.now, e.from)-clockError), s.second(max(p.now, p.horizon())+clockError)
	}
	for second := first; second <= last; second++ {
		if e.kind != completion {
			moves = append(moves, move{event: e, second: second})
		}
		for i, ending := range allEndings {
			if e.endings&(1<<i) == 0 {
				continue
			}
			moves = append(moves, move{e, ending, second, false})
			if s.lingering && p.state != Open && p.decided == "" && ending.outcome != Ignored && len(p.pending) > 1 {
				moves = append(moves, move{e, ending, second, true})
			}
		}
	}
	return moves
}

func (s *search) second(at time.Duration) int64 { return int64((at + s.phase) / time.Second) }

// revisits reports whether another order has already led here.
func (s *search) revisits(p *position) bool {
	w := &p.window
	s.effort += (len(p.pending) + len(w.older)) / 4
	var key []byte
	add := func(numbers ...int64) {
		for _, number := range numbers {
			key = binary.AppendVarint(key, number)
		}
	}
	// The transitions passed stand for the state.
	add(int64(p.arrived), int64(p.transitions), int64(p.permits), int64(p.now), int64(p.entered.from), int64(p.entered.to))
	add(p.unsure, w.rejected, w.total.calls, w.total.failed, w.total.slow, int64(len(p.decided)), int64(len(p.pending)))
	for _, e := range p.pending {
		add(int64(e.id), int64(e.to))
	}
	add(w.newest.index)
	for _, b := range w.older {
		add(b.index-w.newest.index, b.calls, b.failed, b.slow)
	}
	hash := maphash.Bytes(s.seed, key)
	_, seen := s.visited[hash]
	s.visited[hash] = struct{}{}
	return seen
}
