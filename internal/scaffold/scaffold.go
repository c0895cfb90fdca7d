// Package scaffold writes a harness file and a first feature for a Spring project. It starts
// nothing, contacts nothing and never overwrites a file.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/shell"
)

const firstFeature = "features/first.feature"

// Options says where the project is and what its files cannot tell.
type Options struct {
	// Dir holds the project, and gets the files.
	Dir      string
	Profiles []string
	// ExternalConfig are the files that a config server would serve. NoConfigServer says to go without.
	ExternalConfig []string
	NoConfigServer bool
	// GoTest adds a Go module that runs the features. It builds on a copy of the clone in Source, or else of OwnSource.
	GoTest    bool
	Source    string
	OwnSource fs.FS
}

// Result is what Init did, and what is left for the user.
type Result struct {
	// Written and Kept are paths. A kept file was there already.
	Written, Kept []string
	// Found says what stands in for each thing that the app contacts.
	Found []string
	// ToDo must be seen to before a run, and Notes may matter.
	ToDo, Notes []string
	// Next are the commands to type.
	Next []string
}

type output struct {
	path string
	text []byte
}

// Init looks at a project and writes the files that are missing. On an error in the project it writes none.
func Init(options Options) (Result, error) {
	var result Result
	var outputs, sourceCopy []output
	if err := requireFolder(options.Dir); err != nil {
		return result, err
	}
	if path := filepath.Join(options.Dir, harness.DefaultPath); exists(path) {
		// The mocks in it may have been renamed, so a first feature could not be trusted either.
		result.Kept = append(result.Kept, path)
		if len(options.Profiles)+len(options.ExternalConfig) > 0 || options.NoConfigServer {
			result.ToDo = []string{fmt.Sprintf("Your profile and config flags were not applied. Edit %s, or delete it and %s and run init again.", path, firstFeature)}
		}
	} else {
		draft, err := newDraft(options)
		if err != nil {
			return result, err
		}
		outputs = []output{
			{harness.DefaultPath, render("breakertest.yaml.tmpl", draft)},
			{firstFeature, render("first.feature.tmpl", draft.firstFeature())},
		}
		result = draft.result
	}
	if options.GoTest {
		module, source, err := goModule(options)
		if err != nil {
			return Result{}, err
		}
		outputs, sourceCopy = append(outputs, module...), source
		result.ToDo = append(result.ToDo, unlinked(options.Dir)...)
		result.Notes = append(result.Notes, "features/"+sourceFolder+" is breakertest's source. Commit it, and the module runs wherever Go does.")
		result.Next = append(result.Next, "(cd features && go test -count=1 -timeout 1h)")
	}
	if filepath.Clean(options.Dir) != "." && len(result.Next) > 0 {
		result.Next = append([]string{"cd " + shell.Words(options.Dir)}, result.Next...)
	}
	for _, file := range outputs {
		path := filepath.Join(options.Dir, file.path)
		if err := result.note(path, create(path, file.text)); err != nil {
			return result, err
		}
	}
	if sourceCopy == nil {
		return result, nil
	}
	path := filepath.Join(options.Dir, "features", sourceFolder)
	err := result.note(path, createFolder(path, sourceCopy))
	return result, err
}

// note takes the error of creating a path, and returns it unless the path was there already.
func (r *Result) note(path string, err error) error {
	switch {
	case err == nil:
		r.Written = append(r.Written, path)
	case errors.Is(err, fs.ErrExist):
		r.Kept = append(r.Kept, path)
	default:
		return err
	}
	return nil
}

// Temporary gives the harness file that Init would write, and writes nothing. Its Path is where
// that file would lie. The Result has only Found, Notes and ToDo.
func Temporary(options Options) (*harness.File, Result, error) {
	if err := requireFolder(options.Dir); err != nil {
		return nil, Result{}, err
	}
	draft, err := newDraft(options)
	if err != nil {
		return nil, Result{}, err
	}
	result := draft.result
	result.Next = nil
	for _, name := range draft.ServiceNames() {
		if draft.Services[name].Image == "" {
			return nil, result, fmt.Errorf("the %s contacts a %s service, and only a harness file can say what stands in for it; "+
				"write one with `breakertest init %s`, and fill in services.%[2]s", draft.Key(), name, shell.Words(options.Dir))
		}
	}
	file, err := harness.Parse(filepath.Join(options.Dir, harness.DefaultPath), render("breakertest.yaml.tmpl", draft))
	return file, result, err
}

func requireFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder; name the folder of the Spring project", dir)
	}
	return nil
}

func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"yaml": yamlText, "list": yamlList, "gherkin": gherkinText, "line": oneLine, "json": jsonText,
}).ParseFS(templateFiles, "templates/*"))

func render[T any](name string, data T) []byte {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // The templates are embedded, and tests render each.
	}
	return []byte(strings.ReplaceAll(text.String(), "\r\n", "\n"))
}
