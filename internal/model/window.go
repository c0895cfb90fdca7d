package model

import "slices"

// tally counts calls. Failed and slow are independent: a call may be both.
type tally struct{ calls, failed, slow int64 }

func (t tally) plus(o tally) tally {
	return tally{t.calls + o.calls, t.failed + o.failed, t.slow + o.slow}
}

func (t tally) minus(o tally) tally {
	return tally{t.calls - o.calls, t.failed - o.failed, t.slow - o.slow}
}

// bucket is one call of a count window, or one second of a time window.
type bucket struct {
	index int64
	tally
}

// window holds the latest size buckets.
type window struct {
	size, minimum int64
	timeBased     bool

	// older is only appended to and cut from the front, so a copy of the window stays valid while
	// the original moves on. Replay's search backtracks to such copies.
	older    []bucket
	newest   bucket
	total    tally
	rejected int64
}

func newWindow(size, minimum int, timeBased bool) window {
	if !timeBased {
		minimum = min(minimum, size)
	}
	return window{size: int64(size), minimum: int64(minimum), timeBased: timeBased}
}

func (w *window) add(second int64, call tally) {
	if w.timeBased {
		w.slideTo(second)
	} else {
		w.slideTo(w.newest.index + 1)
	}
	w.newest.tally, w.total = w.newest.plus(call), w.total.plus(call)
}

// age drops what a time window no longer covers.
func (w *window) age(second int64) {
	if w.timeBased {
		w.slideTo(second)
	}
}

func (w *window) slideTo(index int64) {
	if index <= w.newest.index {
		return
	}
	if w.newest.calls > 0 {
		w.older = append(w.older, w.newest)
	}
	w.newest = bucket{index: index}
	for len(w.older) > 0 && w.older[0].index <= index-w.size {
		w.total, w.older = w.total.minus(w.older[0].tally), w.older[1:]
	}
}

func (w *window) decided() bool { return w.total.calls > 0 && w.total.calls >= w.minimum }

func (w *window) rate(count int64) float32 {
	if !w.decided() {
		return -1
	}
	return float32(float32(count)*100) / float32(w.total.calls)
}

func (w window) clone() window {
	w.older = slices.Clone(w.older)
	return w
}
