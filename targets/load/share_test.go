package load

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSharesHoldEachRequestOnceAndEachClient(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		total, plan := rapid.Int64Range(1, 300).Draw(t, "total"), Plan{Rate: 1}
		if clients := rapid.IntRange(0, 40).Draw(t, "clients"); clients > 0 {
			plan = Plan{Count: total, Clients: clients}
		}
		var seqs []int64
		var clients int64
		for _, share := range plan.Shares(rapid.IntRange(1, 12).Draw(t, "senders")) {
			for nth := range share.Among(total) {
				seqs = append(seqs, share.seq(nth))
			}
			clients += share.Size
		}
		slices.Sort(seqs)
		if all := int64(len(seqs)); all != total || len(slices.Compact(seqs)) != int(total) || seqs[total-1] != total-1 {
			t.Fatalf("the shares have %v", seqs)
		}
		if plan.Count > 0 && clients != min(int64(plan.Clients), total) {
			t.Fatalf("the shares have %d clients", clients)
		}
	})
}
