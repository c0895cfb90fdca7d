package steps

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/plan"
)

// rerun is the command line that runs one scenario as these options would.
func (o Options) rerun(scenario plan.Scenario) string {
	if o.FS != nil {
		// The file is not on disk, so only the program that holds it can run it.
		return filepath.Base(os.Args[0]) + " " + shellWords(os.Args[1:]...)
	}
	command := []string{"breakertest", "run"}
	flag := func(name, value string) {
		if value != "" {
			command = append(command, name, value)
		}
	}
	if o.Reference {
		command = append(command, "--reference")
	}
	flag("--config", o.Config)
	flag("--boot", o.Boot)
	if o.Runtime != "auto" {
		flag("--runtime", o.Runtime)
	}
	for _, overlay := range o.Overlays {
		flag("--overlay", overlay)
	}
	if o.Seed != 0 {
		flag("--seed", fmt.Sprint(o.Seed))
	}
	if o.FailOnTraps {
		command = append(command, "--fail-on-traps")
	}
	if o.Strict {
		command = append(command, "--strict")
	}
	place := fmt.Sprintf("%s:%d", scenario.File, scenario.Line)
	if strings.HasPrefix(place, "-") {
		place = "./" + place
	}
	return shellWords(append(command, place)...)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWords(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func rerunTest(test, scenario string) string {
	return "go test ./... -count=1 -run " + shellWords(test+"/"+regexp.QuoteMeta(strings.ReplaceAll(scenario, " ", "_")))
}
