package judge

import (
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/breakertest/breakertest/reports/record"
)

func TestMetrics(t *testing.T) {
	sample := func(name, kind model.LabelValue, value model.SampleValue) *model.Sample {
		return &model.Sample{Metric: model.Metric{"__name__": "calls_total", "name": name, "kind": kind}, Value: value}
	}
	before := model.Vector{sample("aiCB", "failed", 3)}
	now := model.Vector{sample("aiCB", "failed", 5), sample("aiCB", "ok", 1), sample("userCB", "failed", 9)}
	rose := func(text string, by float64) Finding {
		selector, err := ParseSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		return selector.Rose(before, now, NewBound("", by))
	}
	wantVerdict(t, "one series", rose(`calls_total{name="aiCB",kind="failed"}`, 2), record.Passed)
	wantVerdict(t, "summed, one of them new", rose(`calls_total{name="aiCB"}`, 3), record.Passed)
	wantVerdict(t, "the value is not the rise", rose(`calls_total{name="aiCB",kind="failed"}`, 5), record.Failed)
	for text, hint := range map[string]string{`call_total`: "calls_total", `calls_total{name="aicb"}`: "aiCB, userCB", `calls_total{nam="aiCB"}`: "no label nam"} {
		if f := rose(text, 0); f.Verdict != record.Failed || !strings.Contains(f.Cause, hint) {
			t.Errorf("%s rose by 0: %+v", text, f)
		}
	}
	for _, text := range []string{`calls{name=~"a.*"}`, `calls{name!="a"}`, `calls 5`, `sum(calls)`, `# calls`} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
