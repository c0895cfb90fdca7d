package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/docker"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/properties"
	"github.com/breakertest/breakertest/internal/springconfig"
)

// fingerprint has a digest of each thing from which a system was started, by what a message calls it.
// It goes by contents, since a copy or a checkout can leave a changed file with its old time.
type fingerprint map[string]uint64

// digestSeed is this process's own, so its digests tell nothing of a secret.
var digestSeed = maphash.MakeSeed()

// change names something that is no longer as it was, or is empty.
func (f fingerprint) change(now fingerprint) string {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(f)), slices.Sorted(maps.Keys(now))) {
		if f[name] != now[name] {
			return name + " has changed"
		}
	}
	return ""
}

func (f fingerprint) addText(name, text string) { f[name] = maphash.String(digestSeed, text) }

// addFile leaves out one that cannot be read, which then differs from any that could.
func (f fingerprint) addFile(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	if _, err := io.Copy(&digest, file); err == nil {
		f[ShortPath(path)] = digest.Sum64()
	}
}

func (f fingerprint) addImage(ctx context.Context, image string) {
	engine, err := docker.Connect(ctx)
	if err != nil {
		return
	}
	defer engine.Close()
	if _, found, err := engine.FindImage(ctx, image); err == nil {
		f.addText("the image "+image, found.ID)
	}
}

// ShortPath is relative for a file inside the working folder.
func ShortPath(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// SystemFiles are the harness file and the files that it has started or passed on. The reference system's jars are
// left out, since they are built when they are needed, and named for their contents.
func (o Options) SystemFiles() []string {
	paths := []string{o.File.Path}
	for _, name := range o.File.AppNames() {
		app, _ := o.File.App(name)
		if paths = appendNew(appendNew(paths, app.CA), app.ExternalConfig...); o.Provide == nil {
			paths = appendNew(paths, app.Jar)
		}
	}
	for _, service := range o.File.Services {
		for _, word := range service.Command {
			if !slices.Contains(programFiles, filepath.Ext(word)) {
				continue
			}
			if !filepath.IsAbs(word) {
				word = filepath.Join(filepath.Dir(o.File.Path), word)
			}
			paths = appendNew(paths, word)
		}
	}
	return paths
}

// programFiles are the kinds that a service's command reads. Others, such as a log, may change as it runs.
var programFiles = []string{".sh", ".cmd", ".bat", ".ps1", ".py", ".js", ".jar", ".conf", ".yml", ".yaml", ".properties"}

func programsOf(ctx context.Context, options Options, runtime string) fingerprint {
	f := fingerprint{}
	for _, path := range options.SystemFiles() {
		f.addFile(path)
	}
	for _, name := range options.File.AppNames() {
		if app, _ := options.File.App(name); app.Image != "" {
			f.addImage(ctx, app.Image)
		}
	}
	for _, service := range options.File.Services {
		if service.Image != "" && (runtime == stack.Container || len(service.Command) == 0) {
			f.addImage(ctx, service.Image)
		}
	}
	return f
}

// systemVariables decide how an app is started, or are inherited by it.
var systemVariables = []string{
	"BREAKERTEST_JRE_IMAGE", "BREAKERTEST_PROBE", "DOCKER_CONTEXT", "DOCKER_HOST", "HOME", "JAVA_HOME", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "TZ", "USER",
}

func environmentOf(file *harness.File) fingerprint {
	f := fingerprint{}
	for _, name := range systemVariables {
		f.addText("the environment variable "+name, os.Getenv(name))
	}
	if os.Getenv("JAVA_HOME") == "" {
		java, _ := exec.LookPath("java")
		java, _ = filepath.EvalSymlinks(java)
		f.addText("the java on PATH", java)
	}
	resolved := *file
	resolved.Secrets = nil
	text, _ := json.Marshal(resolved) // It holds only text, numbers and JSON.
	f.addText(fmt.Sprintf("a variable or a jar that %s names", ShortPath(file.Path)), string(text))
	return f
}

// configsOf covers the files that profiles and imports have brought in.
func configsOf(configs map[string]*springconfig.Config) fingerprint {
	f := fingerprint{}
	for _, file := range filesOf(configs) {
		// Several apps may each have a file of one name, in their jars.
		f[ShortPath(file.Name)] += maphash.String(digestSeed, file.Text)
	}
	return f
}

func filesOf(configs map[string]*springconfig.Config) (files []properties.File) {
	for _, config := range configs {
		if config != nil {
			files = append(files, config.Files...)
		}
	}
	return files
}

// Reads lists the files, besides features and SystemFiles, that the scenarios were planned from.
func Reads(scenarios []*BoundScenario) (paths []string) {
	for _, scenario := range scenarios {
		for _, file := range filesOf(scenario.draft.configs) {
			paths = appendNew(paths, file.Name)
		}
	}
	// All of a plan's scenarios share these.
	named := scenarios[0].draft.files
	return slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(named.targets)), maps.Keys(named.users))
}
