package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// osFS takes paths as the user typed them: absolute, or with "..", which os.DirFS refuses.
type osFS struct{}

func (osFS) Open(name string) (fs.File, error)     { return os.Open(name) }
func (osFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// featureFile is a file to read, and which of its scenarios were asked for.
type featureFile struct {
	name  string
	info  fs.FileInfo
	whole bool
	lines []int
}

// Files gives the feature files that some paths lead to now, each with the paths that select the same in it alone.
// A path that leads nowhere is left out.
func Files(paths []string) map[string][]string {
	files := map[string][]string{}
	for _, argument := range paths {
		found, _ := expandPath(osFS{}, argument)
		for _, file := range found {
			selection := argument
			if file.whole {
				selection = file.name
			}
			files[file.name] = append(files[file.name], selection)
		}
	}
	return files
}

func findFiles(disk fs.FS, paths []string) ([]featureFile, error) {
	if len(paths) == 0 {
		return nil, errors.New("no features were named; give a folder, a .feature file or FILE:LINE")
	}
	var files []featureFile
	for _, argument := range paths {
		found, err := expandPath(disk, argument)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			i := slices.IndexFunc(files, func(f featureFile) bool { return f.name == file.name || os.SameFile(f.info, file.info) })
			if i < 0 {
				files = append(files, file)
				continue
			}
			files[i].whole = files[i].whole || file.whole
			files[i].lines = append(files[i].lines, file.lines...)
		}
	}
	return files, nil
}

func expandPath(disk fs.FS, argument string) ([]featureFile, error) {
	name, lines := splitLines(disk, argument)
	info, err := fs.Stat(disk, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file or folder; %s", name, suggestPath(disk, name))
	case err != nil:
		return nil, err
	case info.IsDir() && len(lines) > 0:
		return nil, fmt.Errorf("%s: a line number needs a file, and %s is a folder", argument, name)
	case info.IsDir():
		files, err := walk(disk, name, []fs.FileInfo{info})
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s: this folder holds no .feature file; write one, or run breakertest generate", name)
		}
		return files, err
	}
	return []featureFile{{name: name, info: info, whole: len(lines) == 0, lines: lines}}, nil
}

// splitLines takes trailing :LINE parts off, unless they belong to a real file's name.
func splitLines(disk fs.FS, name string) (string, []int) {
	var lines []int
	for {
		colon := strings.LastIndexByte(name, ':')
		line, notNumber := strconv.Atoi(name[colon+1:])
		if _, missing := fs.Stat(disk, join(name)); colon < 0 || notNumber != nil || missing == nil {
			return join(name), lines
		}
		name, lines = name[:colon], append(lines, line)
	}
}

// join gives forward slashes on every system: an fs.FS needs them, Windows takes them, and records then compare across systems.
func join(parts ...string) string { return filepath.ToSlash(filepath.Clean(filepath.Join(parts...))) }

// walk follows links, which fs.WalkDir would pass over without a word. Hidden entries are
// editors' and file systems' litter.
func walk(disk fs.FS, folder string, ancestors []fs.FileInfo) ([]featureFile, error) {
	entries, err := fs.ReadDir(disk, folder)
	if err != nil {
		return nil, err
	}
	var files []featureFile
	for _, entry := range entries {
		name := join(folder, entry.Name())
		isFeature := strings.EqualFold(path.Ext(name), ".feature")
		if strings.HasPrefix(entry.Name(), ".") || entry.Type().IsRegular() && !isFeature {
			continue
		}
		info, err := fs.Stat(disk, name)
		switch {
		case err != nil && isFeature:
			return nil, err
		case err != nil:
		case !info.IsDir() && isFeature:
			files = append(files, featureFile{name: name, info: info, whole: true})
		case info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			below, err := walk(disk, name, append(ancestors, info))
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

func suggestPath(disk fs.FS, name string) string {
	folder := join(filepath.Dir(name))
	entries, _ := fs.ReadDir(disk, folder)
	for _, entry := range entries {
		if resembles(path.Base(name), entry.Name()) || path.Base(name)+".feature" == entry.Name() {
			return fmt.Sprintf("did you mean %s?", join(folder, entry.Name()))
		}
	}
	return "give a folder, a .feature file or FILE:LINE"
}
