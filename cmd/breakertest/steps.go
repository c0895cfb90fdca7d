package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/breakertest/breakertest/steps"
)

type stepsCommand struct {
	Format string `default:"text" enum:"text,markdown" help:"text or markdown."`
}

func (c *stepsCommand) Run() error {
	heading, entry := "%s\n\n", "  %[1]s\n      %[2]s\n\n"
	var page strings.Builder
	indent := "\n    "
	if c.Format == "markdown" {
		heading, entry, indent = "## %s\n\n", "```gherkin\n%s\n```\n%s\n\n", "\n  "
		page.WriteString("# Steps\n\n<!-- Made by `make docs`. -->\n\nSingular and plural both work, and any keyword may begin any step. " +
			"[Writing scenarios](writing-scenarios.md) shows how they fit together.\n\n")
	}
	topic := ""
	for _, sentence := range steps.Sentences() {
		if sentence.Topic != topic {
			topic = sentence.Topic
			fmt.Fprintf(&page, heading, topic)
		}
		example := sentence.Example
		if sentence.DocString != "" {
			example += strings.ReplaceAll("\n\"\"\"\n"+sentence.DocString+"\n\"\"\"", "\n", indent)
		}
		if sentence.Table != "" {
			example += strings.ReplaceAll("\n"+sentence.Table, "\n", indent)
		}
		fmt.Fprintf(&page, entry, example, sentence.Meaning)
	}
	_, err := io.WriteString(os.Stdout, strings.TrimSuffix(page.String(), "\n"))
	return err
}
