package story

import "github.com/breakertest/breakertest/reports/record"

// attempts counts one service's hits, and the client requests behind them. Counting by service
// keeps a request that fans out to two services from looking like a retry.
type attempts struct {
	hits, requests int64
	// seen has a bit for each request, by traffic and Seq/64.
	seen map[[2]int64]uint64
}

func (a *attempts) add(hit *record.Hit) {
	if hit.Traffic == 0 {
		return
	}
	a.hits++
	word, bit := [2]int64{int64(hit.Traffic), hit.Seq >> 6}, uint64(1)<<(hit.Seq&63)
	if bits := a.seen[word]; bits&bit == 0 {
		a.seen[word] = bits | bit
		a.requests++
	}
}
