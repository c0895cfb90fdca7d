package generate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const suffix = ".generated.feature"

// Action is what happens to a file.
type Action string

// The actions.
const (
	Keep   Action = "unchanged"
	Write  Action = "written"
	Remove Action = "removed"
)

// Change brings one file in line with the config.
type Change struct {
	Path   string
	Action Action
	text   string
}

// sealed adds a header whose checksum covers the file's name and text, so that a file which was
// edited, copied or renamed is known to be the user's.
func (r Result) sealed(name, text string) string {
	digest := sha256.Sum256([]byte(strings.Join([]string{name, r.profiles, text}, "\n")))
	return fmt.Sprintf("# Written by breakertest generate (checksum %x). To keep edits, rename this file.\n%s", digest[:6], text)
}

// readOwn returns a file's text, and whether it is as generate left it.
func (r Result) readOwn(path string) (string, bool, error) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false, err
	}
	content, err := os.ReadFile(path)
	// Git and editors change line endings and add a BOM on their own.
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	_, body, _ := strings.Cut(text, "\n")
	return text, text == r.sealed(filepath.Base(path), body), err
}

var profileStep = regexp.MustCompile(`the (?:gateway|service) is running with profile "([^"]+)"`)

// ProfilesIn lists the sets of profiles for which a folder holds features as generate left them.
func ProfilesIn(folder string) [][]string {
	entries, _ := os.ReadDir(folder) // Plan reports a folder that cannot be read.
	found := map[string]bool{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		text, _, _ := Result{}.readOwn(path)
		if match := profileStep.FindStringSubmatch(text); match != nil {
			if _, own, _ := (Result{profiles: match[1]}).readOwn(path); own {
				found[match[1]] = true
			}
		}
	}
	var sets [][]string
	for _, profiles := range slices.Sorted(maps.Keys(found)) {
		sets = append(sets, strings.Split(profiles, ","))
	}
	return sets
}

// Plan lists a change for each feature, in their order, and then the removal of features that were
// generated for the same profiles and whose entry points are gone. It refuses to replace a user's file.
func (r Result) Plan(folder string) ([]Change, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var changes []Change
	var problems []error
	for _, feature := range r.Features {
		change := Change{filepath.Join(folder, feature.FileName), Write, r.sealed(feature.FileName, feature.Text)}
		switch text, own, err := r.readOwn(change.Path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problems = append(problems, err)
		case !own:
			problems = append(problems, fmt.Errorf("%s is not as generate left it, so nothing was written; rename it to keep it, or delete it", change.Path))
		case text == change.text:
			change.Action = Keep
		}
		changes = append(changes, change)
	}
	if slices.ContainsFunc(r.Skips, func(skip Skip) bool { return skip.Blocked }) {
		// A blocked entry point is not gone, and its scenarios must go on stopping the run.
		entries = nil
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if !strings.HasSuffix(path, suffix) || slices.ContainsFunc(r.Features, func(f Feature) bool { return f.FileName == entry.Name() }) {
			continue
		}
		if _, own, _ := r.readOwn(path); own {
			changes = append(changes, Change{Path: path, Action: Remove})
		}
	}
	return changes, errors.Join(problems...)
}

// Apply makes the change. A file is replaced whole or not at all, since half of one would look edited.
func (c Change) Apply() error {
	switch c.Action {
	case Keep:
		return nil
	case Remove:
		return os.Remove(c.Path)
	}
	folder := filepath.Dir(c.Path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(folder, ".generate-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.WriteString(c.text)
	if err := errors.Join(err, temporary.Chmod(0o644), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), c.Path)
}
