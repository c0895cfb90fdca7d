package main

import (
	"fmt"

	"github.com/breakertest/breakertest"
	"github.com/breakertest/breakertest/internal/scaffold"
)

type initCommand struct {
	Dir     string   `arg:"" optional:"" default:"." help:"The Spring project's folder."`
	Profile []string `placeholder:"NAME" help:"Spring profiles to activate."`
	configServerFlags
	GoTest bool   `help:"Also write a Go module in which go test runs the features."`
	Source string `placeholder:"DIR" help:"A clone of breakertest for --go-test to copy (default: this program's own source)."`
}

func (c *initCommand) Run() error {
	result, err := scaffold.Init(scaffold.Options{
		Dir: c.Dir, Profiles: c.Profile, ExternalConfig: c.ExternalConfig, NoConfigServer: c.NoConfigServer, GoTest: c.GoTest, Source: c.Source,
		OwnSource: breakertest.Source,
	})
	for _, path := range result.Written {
		fmt.Println("Wrote", path)
	}
	for _, path := range result.Kept {
		fmt.Println("Kept", path, "as it is")
	}
	if err != nil {
		return err
	}
	printSection("Found:", "- ", result.Found)
	printSection("Worth knowing:", "- ", result.Notes)
	printSection("To do before a run:", "- ", result.ToDo)
	printSection("Next:", "", result.Next)
	return nil
}

func printSection(title, bullet string, lines []string) {
	if len(lines) > 0 {
		fmt.Printf("\n%s\n", title)
	}
	for _, line := range lines {
		fmt.Printf("  %s%s\n", bullet, line)
	}
}
