package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/scaffold"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// configServerFlags say what takes the place of an app's config server.
type configServerFlags struct {
	ExternalConfig []string `placeholder:"FILE" sep:"none" xor:"server" help:"What the app's config server serves."`
	NoConfigServer bool     `xor:"server" help:"Go without the config server."`
}

func (f configServerFlags) choosesServedConfig() bool {
	return len(f.ExternalConfig) > 0 || f.NoConfigServer
}

// builtProject is a folder with its own harness file, or else the one that init would write.
type builtProject struct {
	file *harness.File
	// path is empty if the harness file is not on disk.
	path string
	// profiles are those to switch on besides the harness file's.
	profiles []string
}

func (f configServerFlags) openProject(dir string, profiles []string) (p builtProject, err error) {
	var drafted scaffold.Result
	path := filepath.Join(dir, harness.DefaultPath)
	switch _, missing := os.Stat(path); {
	case errors.Is(missing, fs.ErrNotExist) || !isFolder(dir):
		p.file, drafted, err = scaffold.Temporary(scaffold.Options{Dir: dir, Profiles: profiles, ExternalConfig: f.ExternalConfig, NoConfigServer: f.NoConfigServer})
	case f.choosesServedConfig():
		err = fmt.Errorf("%s already says what the app is given; edit it, and leave out the config server's flags", path)
	default:
		p.path, p.profiles = path, profiles
		p.file, err = harness.Load(path)
	}
	if err == nil && p.file.Gateway.Jar != "" {
		if _, missing := os.Stat(p.file.Gateway.Jar); missing != nil {
			return p, fmt.Errorf("the jar is not built yet; build it in %s with: %s", dir, scaffold.BuildCommand(dir))
		}
	}
	for _, toDo := range drafted.ToDo {
		fmt.Fprintln(os.Stderr, springconfig.Printable(toDo))
	}
	return p, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
