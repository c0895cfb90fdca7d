package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/breakertest/breakertest/internal/explain"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/steps"
)

type explainCommand struct {
	configSources
	Breaker []string `placeholder:"NAME" sep:"none" help:"Also explain a breaker that only code names."`
	Format  string   `enum:"text,json" default:"text" help:"Print as text or json."`
	Live    bool     `help:"Start the built app in this folder with mocks, and ask it what is in force."`
	runtimeFlag
	configServerFlags
}

func (c *explainCommand) Run() error {
	explanation, err := c.explanation()
	if err != nil {
		return err
	}
	switch {
	case c.Format == "json":
		return explanation.WriteJSON(os.Stdout)
	case !c.Live:
		return explanation.WriteText(os.Stdout)
	}
	var text strings.Builder
	if err := explanation.WriteText(&text); err != nil {
		return err
	}
	_, err = fmt.Print(withShortPaths(text.String()))
	return err
}

func (c *explainCommand) explanation() (none explain.Explanation, err error) {
	if c.Live {
		seen, _, err := c.survey(survey.Plan{})
		if err != nil {
			return none, err
		}
		return explain.OfRunning(seen, c.Breaker...), nil
	}
	if c.choosesServedConfig() {
		return none, errors.New("--external-config and --no-config-server are for --live; without it, name the served file after the app's own")
	}
	config, err := c.load()
	if err == nil && len(c.Breaker) == 0 {
		err = c.requireRelevantKeys(config)
	}
	if err != nil {
		return none, err
	}
	return explain.Of(config, c.Breaker...), nil
}

func (c *explainCommand) survey(plan survey.Plan) (*survey.Survey, *harness.File, error) {
	switch {
	case len(c.Paths) != 1:
		return nil, nil, errors.New("--live takes one folder, that of the Spring project")
	case c.SpringCloud != "":
		return nil, nil, errors.New("--live reads the Spring Cloud release from the app; leave out --spring-cloud")
	}
	project, err := c.openProject(c.Paths[0], c.Profile)
	if err != nil {
		return nil, nil, err
	}
	plan.File, plan.Profiles = project.file, project.profiles
	env := map[string]string{}
	maps.Copy(env, plan.File.Gateway.Env)
	maps.Copy(env, c.Env)
	plan.File.Gateway.Env = env
	seen, err := surveyApp(steps.Options{Runtime: c.Runtime, Output: os.Stderr}, plan)
	if errors.Is(err, survey.ErrNoProbe) {
		return nil, nil, fmt.Errorf("%w; leave out --live to go by its files", err)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range seen.Entries {
		if entry.Obstacle != "" {
			fmt.Fprintf(os.Stderr, "A breaker that only %s makes would be missing here: %s\n", springconfig.Printable(entry.Name), springconfig.Printable(entry.Obstacle))
		}
	}
	return seen, project.file, nil
}
