package plan

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func initial(item string) string { return item[:1] }

func TestOrderKeepsGroupsTogether(t *testing.T) {
	items := strings.Fields("b1 a1 b2 c1 a2 b3 b4 b5")
	stable := [][]string{{"b1", "b2", "b3", "b4", "b5"}, {"a1", "a2"}, {"c1"}}
	if got := Order(items, initial, 0); !reflect.DeepEqual(got, stable) {
		t.Errorf("got %v", got)
	}
	firsts := map[string]bool{}
	for seed := int64(1); seed <= 200; seed++ {
		groups := Order(items, initial, seed)
		if !reflect.DeepEqual(groups, Order(items, initial, seed)) || len(groups) != 3 || len(slices.Concat(groups...)) != len(items) {
			t.Fatalf("seed %d gives %v", seed, groups)
		}
		firsts[groups[0][0]] = true
	}
	if len(firsts) != len(items) {
		t.Errorf("only %v ever come first", firsts)
	}
}

func TestShardsCoverEverythingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.StringMatching(`[a-d]x{0,40}`), 1, 30).Draw(t, "items")
		count := rapid.IntRange(1, len(items)).Draw(t, "count")
		var all []string
		for index := 1; index <= count; index++ {
			part, err := Split(items, Shard{index, count}, initial, func(s string) time.Duration { return time.Duration(len(s)) * time.Second })
			if err != nil || len(part) == 0 {
				t.Fatalf("shard %d is %v, %v", index, part, err)
			}
			all = append(all, part...)
		}
		if !slices.Equal(slices.Sorted(slices.Values(all)), slices.Sorted(slices.Values(items))) {
			t.Fatalf("shards hold %v", all)
		}
	})
}

func TestAGroupIsSplitOnlyWhenThatPays(t *testing.T) {
	items := strings.Fields("a1 b1 a2 a3 a4 a5")
	for each, want := range map[time.Duration]int{time.Second: 5, time.Minute: 3} {
		got, _ := Split(items, Shard{1, 2}, initial, func(string) time.Duration { return each })
		if len(got) != want {
			t.Errorf("at %v each, the first shard is %v", each, got)
		}
	}
	_, err := Split(items, Shard{1, 7}, initial, nil)
	testenv.WantError(t, err, "use at most 6")
}

func TestParseShard(t *testing.T) {
	if shard, err := ParseShard("2/3"); err != nil || shard != (Shard{2, 3}) || shard.String() != "2/3" {
		t.Errorf("got %v, %v", shard, err)
	}
	for _, text := range []string{"0/3", "4/3", "2", "a/b", "1/2/3", "-1/-1"} {
		_, err := ParseShard(text)
		testenv.WantError(t, err, "the first of three is 1/3")
	}
}

func TestEstimateAddsUpWaits(t *testing.T) {
	scenario := ParsedScenario{Steps: []record.Step{{Text: "I wait 1.5s"}, {Text: `I send 5 requests per second for 1m to "GET /"`}}}
	if got := scenario.Estimate(); got != 62500*time.Millisecond {
		t.Errorf("got %v", got)
	}
}
