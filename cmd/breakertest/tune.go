package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/breakertest/breakertest/internal/cache"
	"github.com/breakertest/breakertest/internal/generate"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/scaffold"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/internal/tune"
	"github.com/breakertest/breakertest/internal/tune/observed"
)

type tuneCommand struct {
	Name string `arg:"" help:"The breaker."`
	configSources
	Route string `placeholder:"ID" help:"The route to go by, if several share the breaker."`
	Live  bool   `help:"Start the built app with mocks, and ask it what is in force."`
	runtimeFlag
	configServerFlags

	Rate     *float64       `group:"Traffic" placeholder:"50" help:"Requests a second to one instance."`
	Failures string         `group:"Traffic" placeholder:"2%" help:"The share of attempts that the healthy service fails."`
	Latency  string         `group:"Traffic" placeholder:"300ms,3s" help:"Its median and p99 (default: no time at all)."`
	Burst    *float64       `group:"Traffic" placeholder:"CALLS" help:"The mean number of failures in a row (default: each comes by itself)."`
	FailWith string         `group:"Traffic" default:"500" placeholder:"500|reset" help:"How it fails: a status (default 500), or reset."`
	Slowdown *time.Duration `group:"Traffic" placeholder:"6s" help:"How long answers take in a slowdown (default: just long enough to count)."`
	FromRun  string         `group:"Traffic" name:"run" xor:"seen" placeholder:"DIR" help:"Take the traffic from a saved run. The flags above override it."`
	Metrics  []string       `group:"Traffic" xor:"seen" sep:"none" placeholder:"FILE" help:"Take it from a Prometheus scrape, or from between two."`

	FalseTrips   string         `group:"Goals" placeholder:"1/month" help:"How often it may open on the healthy service."`
	DetectWithin *time.Duration `group:"Goals" placeholder:"10s" help:"How soon errors or a hang must open it."`

	Out    string `placeholder:"DIR" help:"Folder for the chart, the YAML and the feature (default: with goals, one in the cache)."`
	Format string `enum:"text,json" default:"text" help:"Print as text or json."`
}

func (c *tuneCommand) Run() error {
	q := tune.Question{Breaker: c.Name, Route: c.Route, Chart: c.Out != "", Reload: c.loadWith}
	if err := cmp.Or(c.readGoals(&q), c.readTraffic(&q)); err != nil {
		return err
	}
	if err := c.readApp(&q); err != nil {
		return err
	}
	answer, err := tune.Ask(q)
	if err != nil {
		return err
	}
	if q.Chart || answer.Verdict != "" {
		if err := c.save(answer); err != nil {
			return fmt.Errorf("%w; name another folder with --out", err)
		}
	}
	if c.Format == "json" {
		err = answer.WriteJSON(os.Stdout)
	} else {
		_, err = fmt.Print(withShortPaths(answer.Text()))
	}
	if err == nil && answer.Verdict == tune.Unmet {
		return exitCode(1)
	}
	return err
}

// parseFlag leaves the value alone if the flag was not given.
func parseFlag[T any](name, text string, parse func(string) (T, error), into *T) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = parse(text); err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
}

func positive(name string, given *time.Duration) (time.Duration, error) {
	switch {
	case given == nil:
		return 0, nil
	case *given <= 0 || *given > 24*time.Hour:
		return 0, fmt.Errorf("--%s must be above 0s and at most 24h", name)
	}
	return *given, nil
}

func (c *tuneCommand) readGoals(q *tune.Question) error {
	within, err := positive("detect-within", c.DetectWithin)
	q.Goals.SecondsToDetect = within.Seconds()
	return cmp.Or(err, parseFlag("false-trips", c.FalseTrips, tune.ParseFrequency, &q.Goals.SecondsToFalseTrip))
}

func (c *tuneCommand) readTraffic(q *tune.Question) (err error) {
	t := &q.Traffic
	switch {
	case c.FromRun != "":
		*t, err = observed.InRun(c.FromRun, c.Name)
	case len(c.Metrics) > 0:
		*t, err = observed.InMetrics(c.Metrics, c.Name)
	case c.Rate == nil || c.Failures == "":
		return errors.New("give the traffic, as in --rate 50 --failures 2% --latency 300ms,3s, or take it from --run DIR or --metrics FILE")
	}
	if err != nil {
		return err
	}
	if c.Rate != nil {
		t.Rate = *c.Rate
	} else if t.Rate == 0 {
		return errors.New("what you gave does not show how long its calls took to come; add --rate")
	}
	if c.Burst != nil {
		t.Burst = *c.Burst
	}
	t.Booked = t.Booked && c.Failures == ""
	q.Slowdown, err = positive("slowdown", c.Slowdown)
	return cmp.Or(err,
		parseFlag("failures", c.Failures, tune.ParseShare, &t.Failures),
		parseFlag("latency", c.Latency, tune.ParseLatency, &t.Latency),
		parseFlag("fail-with", cmp.Or(c.FailWith, "500"), tune.ParseFailure, &q.Failure))
}

func (c *tuneCommand) readApp(q *tune.Question) (err error) {
	if c.Live {
		explain := explainCommand{configSources: c.configSources, runtimeFlag: c.runtimeFlag, configServerFlags: c.configServerFlags}
		// A feature has to know which upstream the breaker guards.
		seen, file, err := explain.survey(survey.Plan{Thorough: q.Goals != tune.Goals{}})
		if err != nil {
			return err
		}
		q.Config, q.Locate = seen.Config, generate.Surveyed(file, c.Profile, seen, generate.Everything).Target
		q.Reload = func(overlay string) (*springconfig.Config, error) {
			return generate.FilesWith(file, c.Profile, overlay)
		}
		return nil
	}
	if c.choosesServedConfig() {
		return errors.New("--external-config and --no-config-server are for --live; without it, name the served file after the app's own")
	}
	if q.Config, err = c.load(); err != nil {
		return err
	}
	q.Locate = func(breaker, route, method string) (generate.Target, error) {
		file, err := c.harnessFile()
		if err != nil {
			return generate.Target{}, err
		}
		return generate.FromFiles(file, c.Profile, q.Config).Target(breaker, route, method)
	}
	return nil
}

// harnessFile is the one in the app's folder or else in this one, or nil.
func (c *tuneCommand) harnessFile() (*harness.File, error) {
	for _, path := range []string{filepath.Join(c.Paths[0], harness.DefaultPath), harness.DefaultPath} {
		if _, err := os.Stat(path); err == nil {
			return harness.Load(path)
		}
	}
	return nil, nil
}

func (c *tuneCommand) loadWith(overlay string) (config *springconfig.Config, err error) {
	options := springconfig.Options{Paths: c.Paths, Profiles: c.Profile, SpringCloud: c.SpringCloud, Env: c.Env, Overlays: []string{overlay}}
	if len(c.Paths) == 1 && isFolder(c.Paths[0]) {
		module, err := scaffold.ModuleIn(c.Paths[0])
		if err != nil {
			return nil, err
		}
		options.Paths = []string{module}
	}
	return springconfig.Load(options)
}

func (c *tuneCommand) save(answer *tune.Answer) (err error) {
	dir := c.Out
	if dir == "" {
		if dir, err = cache.Dir("tune"); err != nil {
			return err
		}
	}
	return answer.Save(dir)
}
