package runner

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/breakertest/breakertest/internal/check"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
)

// checkFolder holds a check's scenarios, inside the out folder.
const checkFolder = "checked"

// Check surveys the app, plays the scenarios that would prove its findings on the same stage, and draws the report.
func Check(ctx context.Context, options Options, asked check.Options) (reports.Summary, error) {
	r := newRun(options, func(*BoundScenario, Outcome) {})
	// The findings say what the scenarios showed, so only the notes are told on the way.
	r.tell = func(entry record.Entry) {
		if note, is := entry.(record.Note); is {
			r.progress.Note(note.Text)
		}
	}
	explained := false
	summary, err := r.conduct(ctx, suite{}, func(ctx context.Context) (err error) {
		explained, err = r.check(ctx, asked)
		return err
	})
	if explained && summary.Page != "" {
		return summary, nil
	}
	return summary, err
}

// check reports whether findings explain its error.
func (r *run) check(ctx context.Context, asked check.Options) (explained bool, err error) {
	s, err := r.stager.startMain(ctx, r.Options, asked.Profiles)
	if err != nil {
		report, explained := check.Unstarted(asked)
		if explained = explained && ctx.Err() == nil; explained {
			r.write(record.Check{Report: report})
		}
		return explained, err
	}
	r.spare.Store(s)
	defer func() { r.retire(r.spare.Swap(nil)) }()

	r.progress.Note("Trying each route and endpoint")
	seen, err := s.survey(ctx, survey.Plan{Faults: true, Thorough: true})
	if err != nil {
		return false, err
	}
	plan := check.New(asked, seen)
	scenarios, err := r.planCheck(ctx, plan.Features())
	if err != nil {
		return false, err
	}
	r.progress.Note("Running " + judge.Plural(len(scenarios), "scenario"))
	if r.playAll(ctx, scenarios); ctx.Err() != nil {
		return false, nil
	}
	results, err := check.ReadResults(record.Read(filepath.Join(r.Out, record.FileName)))
	if err == nil {
		r.write(record.Check{Report: plan.Conclude(results)})
	}
	return false, err
}

func (r *run) planCheck(ctx context.Context, features map[string]string) ([]*BoundScenario, error) {
	folder := filepath.Join(r.Out, checkFolder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	earlier, _ := os.ReadDir(folder)
	for _, entry := range earlier {
		if ours, _ := filepath.Match("*.generated.feature", entry.Name()); ours {
			if err := os.Remove(filepath.Join(folder, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	r.Paths = nil
	for _, name := range slices.Sorted(maps.Keys(features)) {
		r.Paths = append(r.Paths, filepath.Join(folder, name))
		if err := os.WriteFile(filepath.Join(folder, name), []byte(features[name]), 0o644); err != nil {
			return nil, fmt.Errorf("cannot write the scenarios: %w", err)
		}
	}
	if len(features) == 0 {
		return nil, nil
	}
	return Plan(ctx, r.Options)
}
