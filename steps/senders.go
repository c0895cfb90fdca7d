package steps

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/senders"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// RunOnSenders is Run with the load sent from so many pods. It serves run --senders, and is no part of the API.
func RunOnSenders(ctx context.Context, options Options, count int, connect senders.Connect) (record.Verdict, error) {
	resolved, scenarios, err := options.plan(ctx)
	if err != nil && ctx.Err() != nil {
		say(options.output(), "Interrupted before anything was started.")
		return record.Inconclusive, nil
	} else if err != nil {
		return record.Inconclusive, err
	}
	if err = checkSenders(resolved.File, count); options.DryRun && err != nil {
		return record.Inconclusive, err
	} else if options.DryRun {
		return describePlan(resolved, scenarios)
	}
	var cluster senders.Cluster
	if err == nil {
		cluster, err = connect(*resolved.File.Senders)
	}
	if err != nil {
		return record.Inconclusive, errors.Join(err, runner.Refuse(resolved.Out, options.Shard, err))
	}
	resolved.Senders = runner.NewSenders(cluster, count, scenarios)
	resolved.Rerun = func(scenario plan.ParsedScenario) string {
		return strings.Replace(options.rerun(scenario), "breakertest run", fmt.Sprintf("breakertest run --senders %d", count), 1)
	}
	return execute(ctx, resolved, scenarios, func(*runner.BoundScenario, runner.Outcome) {})
}

func checkSenders(file *harness.File, count int) error {
	path, key := runner.ShortPath(file.Path), file.Key()
	switch {
	case count < 1 || count > senders.MaxCount:
		return fmt.Errorf("--senders must be from 1 to %d", senders.MaxCount)
	case file.Gateway.URL == "":
		return fmt.Errorf("--senders is for an app that is already running, since pods cannot reach one that is started here; give %s.url in the harness file, or leave out --senders", key)
	case file.Senders == nil:
		return fmt.Errorf("%s: --senders needs to know what the pods run; add senders.image, which make sender-image builds", path)
	case !file.Gateway.AllowRemote:
		return fmt.Errorf("%s: to a pod, even localhost is not this machine; add %s.allow-remote: true if what the pods will reach is yours to test", path, key)
	}
	if address, err := url.Parse(file.Gateway.URL); err == nil && harness.IsLocal(address.Hostname()) && file.Senders.URL == "" && !file.Senders.HostNetwork {
		return fmt.Errorf("%s: at %s each pod would find only itself; add senders.url with the app's address inside the cluster", path, file.Gateway.URL)
	}
	return nil
}
