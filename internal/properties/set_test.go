package properties

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
)

// tryLoad reads a folder given as a txtar archive, or as the text of its application.yml.
func tryLoad(files string, sources Sources) (Set, error) {
	if !strings.HasPrefix(files, "-- ") {
		files = "-- application.yml --\n" + files
	}
	fsys := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(files)).Files {
		fsys[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if sources.Disk.FS = fsys; sources.Paths == nil {
		sources.Paths = []string{"."}
	}
	return readAndMerge(sources)
}

func load(t testing.TB, files string, sources Sources) Set {
	t.Helper()
	set, err := tryLoad(files, sources)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func readAndMerge(sources Sources) (Set, error) {
	layers, err := Read(sources)
	if err != nil {
		return Set{}, err
	}
	return layers.Merge(func(_, _ *Node) {})
}
