package steps

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/features"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/shell"
)

// rerun is the command line that runs one scenario as these options would.
func (o Options) rerun(scenario plan.ParsedScenario) string {
	bundled := o.FS == fs.FS(features.Files)
	if o.FS != nil && !bundled || o.Steps != nil || o.ScenarioInitializer != nil {
		// Only the program that holds the file or the steps can run it.
		return filepath.Base(os.Args[0]) + " " + shell.Words(os.Args[1:]...)
	}
	command := []string{"breakertest", "run"}
	flag := func(name, value string) {
		if value != "" {
			command = append(command, name, value)
		}
	}
	if bundled {
		command[1] = "demo"
	} else if o.Reference {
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
	return shell.Words(append(command, place)...)
}

func (o Options) rerunTest(test, scenario string) string {
	var strict string
	if o.Strict {
		strict = "BREAKERTEST_STRICT=true "
	}
	return strict + "go test ./... -count=1 -run " + shell.Words(test+"/"+regexp.QuoteMeta(strings.ReplaceAll(scenario, " ", "_")))
}
