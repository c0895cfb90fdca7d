package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/breakertest/breakertest/internal/cache"
	"github.com/breakertest/breakertest/internal/check"
	"github.com/breakertest/breakertest/internal/shell"
	"github.com/breakertest/breakertest/steps"
)

type checkCommand struct {
	Dir     string   `arg:"" optional:"" default:"." help:"The folder of the built Spring project."`
	Profile []string `placeholder:"NAME" help:"Spring profiles to activate."`
	configServerFlags
	runtimeFlag
	Slow   bool   `help:"Run every generated scenario, and sit out the long waits."`
	Out    string `placeholder:"DIR" help:"Folder for the record and the reports (default: one in the cache)."`
	Format string `enum:"text,json,sarif,markdown" default:"text" help:"Print as text, json, sarif or markdown."`
}

var reportFiles = map[string]string{"json": "summary.json", "sarif": "findings.sarif", "markdown": "summary.md"}

func (c *checkCommand) Run(ctx context.Context) error {
	project, err := c.openProject(c.Dir, c.Profile)
	if err != nil {
		return err
	}
	if project.file.Gateway.URL != "" {
		return errors.New(project.path + " gives the app by url, and check must start it to ask what is in force; name its jar or image there, or use lint and run")
	}
	out, err := c.out()
	if err != nil {
		return err
	}
	summary, err := steps.Check(ctx, steps.Options{Config: project.path, Runtime: c.Runtime, Out: out, Output: os.Stderr},
		check.Options{File: project.file, Profiles: project.profiles, Slow: c.Slow, Keep: c.keep(project)})
	if err != nil {
		return err
	}
	if name, isFile := reportFiles[c.Format]; !isFile {
		err = summary.WriteText(os.Stdout)
	} else if text, unread := os.ReadFile(filepath.Join(filepath.Dir(summary.Page), name)); unread == nil {
		_, err = os.Stdout.Write(text)
	} else if ctx.Err() == nil {
		err = unread
	}
	if err != nil {
		return err
	}
	return exitFor(summary.Verdict)
}

// out keeps the reports out of the project, in a folder that is the same at each check of it.
func (c *checkCommand) out() (string, error) {
	if c.Out != "" {
		return c.Out, nil
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(dir))
	return cache.Dir("check", fmt.Sprintf("%s-%x", filepath.Base(dir), digest[:3]))
}

func (c *checkCommand) keep(project builtProject) string {
	var profiles []string
	for _, profile := range c.Profile {
		profiles = append(profiles, "--profile", profile)
	}
	var command string
	if project.path == "" {
		flags := profiles
		for _, file := range c.ExternalConfig {
			flags = append(flags, "--external-config", file)
		}
		if c.NoConfigServer {
			flags = append(flags, "--no-config-server")
		}
		command, profiles = shell.Words(append([]string{"breakertest", "init", c.Dir}, flags...)...)+" && ", nil
	}
	if filepath.Clean(c.Dir) != "." {
		command += shell.Words("cd", c.Dir) + " && "
	}
	return command + shell.Words(append([]string{"breakertest", "generate"}, profiles...)...) + " && breakertest run"
}
