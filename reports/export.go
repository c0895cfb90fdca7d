package reports

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/record"
)

// ExportOptions says which requests Export writes.
type ExportOptions struct {
	// Runs are as in Options.
	Runs []string
	// Scenario keeps only the scenarios whose name contains it, or that are at this FILE:LINE.
	Scenario string
}

// Export writes requests as vegeta's JSON results, one a line, for `vegeta report` and `vegeta plot`.
// Each traffic step is an attack. Finding no request is an error.
func Export(ctx context.Context, w io.Writer, options ExportOptions) error {
	buffer := bufio.NewWriter(w)
	e := &exporter{options: options, encoder: vegeta.NewJSONEncoder(buffer), attacks: map[string]bool{}}
	for _, dir := range story.Find(options.Runs) {
		if err := e.export(ctx, dir); err != nil {
			return err
		}
	}
	if e.count == 0 && options.Scenario != "" {
		return fmt.Errorf("no request belongs to a scenario that matches %q; give part of its name, or its FILE:LINE", options.Scenario)
	}
	if e.count == 0 {
		return fmt.Errorf("no request was recorded in %s", strings.Join(options.Runs, " or "))
	}
	return buffer.Flush()
}

type exporter struct {
	options ExportOptions
	encoder vegeta.Encoder
	attacks map[string]bool
	count   int64
}

type attack struct {
	name    string
	traffic record.Traffic
}

func (e *exporter) export(ctx context.Context, dir string) error {
	var started time.Time
	chosen, attacks := map[int]string{}, map[int]attack{}
	for entry, err := range record.Read(dir) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		switch entry := entry.(type) {
		case record.Run:
			started = entry.Started
		case record.Scenario:
			if want := e.options.Scenario; strings.Contains(entry.Name, want) || want == fmt.Sprintf("%s:%d", entry.File, entry.Line) {
				chosen[entry.ID] = entry.Name
			}
		case record.Traffic:
			if name, ok := chosen[entry.Scenario]; ok {
				attacks[entry.ID] = attack{e.uniqueName(fmt.Sprintf("%s, step %d", name, entry.Step+1)), entry}
			}
		case record.Requests:
			a, ok := attacks[entry.Traffic]
			if !ok {
				continue
			}
			for _, request := range entry.Items {
				e.count++
				if err := e.encoder.Encode(a.result(started, request)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *exporter) uniqueName(name string) string {
	unique := name
	for n := 2; e.attacks[unique]; n++ {
		unique = fmt.Sprintf("%s #%d", name, n)
	}
	e.attacks[unique] = true
	return unique
}

func (a attack) result(started time.Time, r record.Request) *vegeta.Result {
	result := &vegeta.Result{
		Attack: a.name, Seq: uint64(r.Seq), Code: uint16(r.Status), Timestamp: started.Add(r.Due), Latency: r.Latency, BytesIn: uint64(r.BodySize),
	}
	if traffic := a.traffic; len(traffic.Targets) > 0 {
		method, path, _ := strings.Cut(traffic.Targets[uint64(r.Seq)%uint64(len(traffic.Targets))], " ")
		result.Method, result.URL = method, traffic.BaseURL+path
	}
	switch {
	case r.Break != record.Unbroken:
		// vegeta judges by the code alone, and would take a 200 with a broken body for a success.
		result.Code, result.Error = 0, cmp.Or(r.Error, "no complete response")
	case r.Status >= http.StatusBadRequest:
		result.Error = strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
	}
	return result
}
