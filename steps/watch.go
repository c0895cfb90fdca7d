package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/watch"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// buildPause is how long a jar must be left alone, since a build writes it more than once.
const buildPause = time.Second

// watcher knows which files a run depends on.
type watcher struct {
	options Options
	// paths lead to the features. system and reads are the other files, on any of which every scenario may depend.
	paths, system, reads []string
}

// Watch is Reuse, again and again on what is saved, until ctx ends. It returns the last run's verdict. It serves
// run --watch, and is no part of the API.
func Watch(ctx context.Context, options Options) (verdict record.Verdict, err error) {
	if options.Shard != "" {
		return record.Inconclusive, errors.New("--watch runs what was saved, which is no part of a shard; leave out --shard")
	}
	if err := options.check(); err != nil {
		return record.Inconclusive, err
	}
	var keeper runner.Keeper
	defer func() { err = keeper.Close() }()

	w, output := &watcher{options: options}, options.output()
	request := runRequest{Options: options, Watching: true}
	w.refresh()
	seen := watch.Take(w.files())
	for whole := true; ; {
		result := request.carryOut(ctx, &keeper)
		if verdict, err = outcomeOf(result); err != nil {
			say(output, "breakertest: %v", err)
		}
		// A whole run that an error prevented is still owed.
		whole = whole && err != nil
		request.Unchanged = union(request.Unchanged, result.Scenarios)
		maps.Copy(seen, watch.Take(slices.DeleteFunc(slices.Clone(result.Reads), func(name string) bool { return seen[name] != nil })))
		if w.reads = union(w.reads, result.Reads); ctx.Err() != nil {
			return verdict, nil
		}
		say(output, "\nWatching %s; Ctrl-C ends it.", strings.Join(w.paths, ", "))

		var saved []string
		if seen, saved, err = w.awaitSave(ctx, seen); err != nil {
			return verdict, nil
		}
		features := plan.Files(w.paths)
		request.Options.Paths = nil
		for _, name := range saved {
			whole = whole || features[name] == nil
			request.Options.Paths = append(request.Options.Paths, features[name]...)
		}
		if whole {
			request.Options.Paths = options.Paths
		}
		say(output, "\n%s Saved: %s", time.Now().Format(time.TimeOnly), listSaved(saved))
	}
}

// awaitSave passes over a feature that was deleted, which leaves nothing to run.
func (w *watcher) awaitSave(ctx context.Context, seen watch.Snapshot) (now watch.Snapshot, saved []string, err error) {
	quiet := func(changed []string) time.Duration {
		if slices.ContainsFunc(changed, func(name string) bool { return filepath.Ext(name) == ".jar" }) {
			return buildPause
		}
		return 0
	}
	for now = seen; len(saved) == 0; {
		if now, saved, err = watch.Next(ctx, now, w.files, quiet); err != nil {
			return nil, nil, err
		}
		saved = slices.DeleteFunc(saved, func(name string) bool { return now[name] == nil })
	}
	if slices.ContainsFunc(saved, func(name string) bool { return !strings.EqualFold(filepath.Ext(name), ".feature") }) {
		w.refresh()
		now = watch.Take(w.files())
	}
	return now, saved, nil
}

// refresh reads the harness file. While that has a mistake, the files that it last named are still watched.
func (w *watcher) refresh() {
	var resolved runner.Options
	if err := w.options.chooseSystem(&resolved); err == nil {
		w.system = resolved.SystemFiles()
	} else if w.system == nil {
		w.system = []string{cmp.Or(w.options.Config, harness.DefaultPath)}
	} else {
		return
	}
	if w.paths = w.options.Paths; len(w.paths) == 0 {
		w.paths = resolved.File.FeaturePaths()
	}
}

func (w *watcher) files() []string {
	files := slices.AppendSeq(slices.Concat(w.system, w.reads, w.options.Overlays), maps.Keys(plan.Files(w.paths)))
	for _, name := range w.system {
		// A name with a * may come to match a jar of another version.
		if filepath.Ext(name) == ".jar" {
			files = append(files, harness.MatchJars(filepath.Dir(name), "*.jar")...)
		}
	}
	return files
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func listSaved(names []string) string {
	text := runner.ShortPath(names[0])
	if len(names) > 1 {
		text += " and " + judge.Plural(len(names)-1, "other file")
	}
	return text
}
