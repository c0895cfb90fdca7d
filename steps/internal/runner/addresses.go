package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/internal/shell"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Describe lists the system's addresses, and commands to try on it.
func (l *Live) Describe() (string, error) {
	s := l.stage
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(name, value string) { _, _ = fmt.Fprintf(table, "  %s\t%s\n", name, value) }
	for _, name := range s.file.AppNames() {
		if app := s.Apps[name]; app != nil {
			if row(s.shownName(name), l.relays[name].URL); app.Actuator != nil && app.ActuatorURL() != "" {
				row("  its actuator", app.ActuatorURL())
			}
			for _, one := range app.Replicas {
				row("  "+one.Name(), one.ActuatorURL())
			}
		}
	}
	mocks := slices.Sorted(maps.Keys(s.Mocks))
	for _, name := range mocks {
		urls := strings.Join(s.MockURLs(name), " ")
		if s.launcher.Runtime() == stack.Container {
			urls += " (inside the containers' network)"
		}
		row("mock "+name, urls)
	}
	_ = table.Flush()

	curl, err := l.curl()
	text.WriteString("\nIn another terminal, in this folder:\n  " + curl + "\n")
	if len(mocks) > 0 {
		text.WriteString("  " + shell.Words("breakertest", "do", fmt.Sprintf("%q hangs", cmp.Or(l.sample.mock, mocks[0]))) + "\n")
	}
	fmt.Fprintf(&text, "  breakertest do 'the %s is running'\n", s.file.Key())
	text.WriteString("The last one makes all healthy again. Ctrl-C or breakertest down stops the system.\n")
	return printable.Text(fmt.Sprintf("The %s is up.\n%s", s.file.Key(), &text)), err
}

// curl shows a minted token, which is good for nothing else. It leaves the harness file's secrets in a private file.
func (l *Live) curl() (string, error) {
	words := []string{"curl", "-i"}
	if l.sample.Method != "" && l.sample.Method != http.MethodGet {
		words = append(words, "-X", l.sample.Method)
	}
	secrets := secretsOf(l.stage.file)
	header := overlay(l.stage.carried, l.sample.Header)
	var private bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if len(l.stage.file.Headers[name]) > 0 && slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(value, secret) }) {
				fmt.Fprintf(&private, "%s: %s\n", name, value)
			} else {
				words = append(words, "-H", name+": "+value)
			}
		}
	}
	var err error
	if path := filepath.Join(l.folder, "headers"); private.Len() > 0 {
		words, err = append(words, "-H", "@"+path), os.WriteFile(path, private.Bytes(), 0o600)
	}
	if len(l.sample.Body) > 0 {
		words = append(words, "--data-raw", string(l.sample.Body))
	}
	return shell.Words(append(words, l.relays[system.Gateway].URL+l.sample.URL)...), err
}
