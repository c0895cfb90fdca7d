package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/breakertest/breakertest/internal/explain"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/scaffold"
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
		seen, err := c.survey()
		if err != nil {
			return none, err
		}
		return explain.OfRunning(seen, c.Breaker...), nil
	}
	if c.choosesServedConfig() {
		return none, errors.New("--external-config and --no-config-server are for --live; without it, name the served file after the app's own")
	}
	config, err := c.load()
	if err != nil {
		return none, err
	}
	return explain.Of(config, c.Breaker...), nil
}

func (c *explainCommand) survey() (*survey.Survey, error) {
	switch {
	case len(c.Paths) != 1:
		return nil, errors.New("--live takes one folder, that of the Spring project")
	case c.SpringCloud != "":
		return nil, errors.New("--live reads the Spring Cloud release from the app; leave out --spring-cloud")
	}
	plan, err := c.surveyPlan(c.Paths[0])
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	maps.Copy(env, plan.File.Gateway.Env)
	maps.Copy(env, c.Env)
	plan.File.Gateway.Env = env
	seen, err := surveyApp(steps.Options{Runtime: c.Runtime, Output: os.Stderr}, plan)
	if errors.Is(err, survey.ErrNoProbe) {
		return nil, fmt.Errorf("%w; leave out --live to explain its files", err)
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range seen.Entries {
		if entry.Obstacle != "" {
			fmt.Fprintf(os.Stderr, "A breaker that only %s makes would be missing here: %s\n", springconfig.Printable(entry.Name), springconfig.Printable(entry.Obstacle))
		}
	}
	return seen, nil
}

// surveyPlan takes the project's harness file, or else the one that init would write.
func (c *explainCommand) surveyPlan(dir string) (survey.Plan, error) {
	path := filepath.Join(dir, harness.DefaultPath)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && isFolder(dir) {
		if c.choosesServedConfig() {
			return survey.Plan{}, fmt.Errorf("%s already says what the app is given; edit it, and leave out the config server's flags", path)
		}
		file, err := harness.Load(path)
		return survey.Plan{File: file, Profiles: c.Profile}, err
	}
	file, result, err := scaffold.Temporary(scaffold.Options{Dir: dir, Profiles: c.Profile, ExternalConfig: c.ExternalConfig, NoConfigServer: c.NoConfigServer})
	for _, toDo := range result.ToDo {
		fmt.Fprintln(os.Stderr, springconfig.Printable(toDo))
	}
	return survey.Plan{File: file}, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
