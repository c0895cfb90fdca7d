package scaffold

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sourceFolder is hidden, so that its features and poms are not taken for the project's.
const sourceFolder = ".breakertest"

var (
	sourceRoots = []string{"go.mod", "go.sum", "source.go", "cmd", "features", "fixtures", "internal", "reports", "steps", "targets"}
	// notSource are the folders of tests' data, and those that builds and runs leave in a clone.
	notSource = []string{"testdata", "target", "out"}
)

// sourceFiles reads breakertest's source without its tests.
func sourceFiles(source fs.FS) ([]output, error) {
	files := []output{
		// A Java project ignores *.jar, and the agent's is among these.
		{".gitignore", []byte("!*\n")},
		{".gitattributes", []byte("* -text linguist-vendored linguist-generated\n")},
	}
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		root, _, _ := strings.Cut(path, "/")
		unwanted := !slices.Contains(sourceRoots, root) || strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (unwanted || slices.Contains(notSource, entry.Name())) {
			return fs.SkipDir
		}
		if unwanted || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		text, err := fs.ReadFile(source, path)
		files = append(files, output{path, text})
		return err
	})
	return files, err
}

// createFolder writes all of the files or none, and leaves a folder that is there, so that two versions never mix.
func createFolder(path string, files []output) error {
	if exists(path) {
		return fs.ErrExist
	}
	part := path + ".part"
	if err := os.RemoveAll(part); err != nil {
		return err
	}
	defer os.RemoveAll(part)
	for _, file := range files {
		if err := create(filepath.Join(part, file.path), file.text); err != nil {
			return err
		}
	}
	return os.Rename(part, path)
}
