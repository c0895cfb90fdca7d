package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/breakertest/breakertest/internal/printable"
)

// maxTargetBytes bounds a targets file together with the bodies that it names.
const maxTargetBytes = 64 << 20

var requestLine = regexp.MustCompile(`^([A-Z]+)\s+([^:\s].*)$`)

// ReadTargets reads a targets file in either of vegeta's formats, http or json. Only the path and
// query of each URL are kept, and they are joined to baseURL, so a file cannot send load elsewhere.
// A body's "@file" is looked for beside the targets file, and then at the root of fsys.
func ReadTargets(fsys fs.FS, name, baseURL string) ([]Target, error) {
	file := targetFile{fsys: fsys, name: name, baseURL: strings.TrimSuffix(baseURL, "/"), budget: maxTargetBytes}
	content, err := file.read(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the targets: %w", err)
	}
	number := 0
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\ufeff"))
	for line := range strings.Lines(text) {
		number++
		if err := file.parse(strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w%s", name, number, err, printable.OddSpaces(line))
		}
	}
	if len(file.targets) == 0 {
		return nil, fmt.Errorf(`%s has no targets: add a line such as "GET /path"`, name)
	}
	return file.targets, nil
}

// targetFile parses the http format itself, because vegeta's reader knows no line numbers and
// opens bodies in the working directory.
type targetFile struct {
	fsys          fs.FS
	name, baseURL string
	budget        int64
	targets       []Target
	// open is set while header and body lines may still follow the last target.
	open bool
}

func (f *targetFile) parse(line string) error {
	switch request := requestLine.FindStringSubmatch(line); {
	case line == "":
		f.open = false
		return nil
	case line[0] == '#':
		return nil
	case request != nil:
		f.open = true
		return f.add(Target{Method: request[1], URL: request[2], Header: http.Header{}})
	case line[0] == '{' && !f.open:
		return f.addJSON(line)
	case !f.open:
		return errors.New(`expected a request such as "GET /path", with the method in capitals`)
	case line[0] == '@':
		f.open = false
		return f.addBody(line[1:])
	}
	return f.addHeader(line)
}

func (f *targetFile) add(target Target) error {
	parsed, err := url.Parse(target.URL)
	if err != nil || parsed.Opaque != "" || parsed.Host == "" && !strings.HasPrefix(target.URL, "/") {
		return errors.New("expected a path that starts with /, or a whole URL")
	}
	if parsed.Scheme != "" {
		target.URL = parsed.RequestURI()
	}
	target.URL = f.baseURL + target.URL
	f.targets = append(f.targets, target)
	_, err = target.request()
	return err
}

func (f *targetFile) addJSON(line string) error {
	var read vegeta.Target
	if err := vegeta.NewJSONTargeter(strings.NewReader(line+"\n"), nil, nil)(&read); err != nil {
		// The parser's own message quotes the line, which may hold a secret.
		return errors.New(`expected one JSON target on the line, such as {"method": "GET", "url": "/path"}, with any body in base64 and header values in lists`)
	}
	header := http.Header{}
	for name, values := range read.Header {
		for _, value := range values {
			header.Add(name, value)
		}
	}
	return f.add(Target{Method: read.Method, URL: read.URL, Header: header, Body: read.Body})
}

func (f *targetFile) addHeader(line string) error {
	name, value, found := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !found || strings.Contains(name, " ") || strings.HasPrefix(name, "{") {
		return errors.New(`expected a header as "Name: value", a body as "@file", or the next request as "GET /path"`)
	}
	f.targets[len(f.targets)-1].Header.Add(name, value)
	return checkHeader(name, value)
}

func (f *targetFile) addBody(name string) error {
	beside := path.Join(path.Dir(f.name), name)
	if !fs.ValidPath(beside) || path.IsAbs(name) {
		return fmt.Errorf("the body %q is out of reach: put it beside the targets file, and give a relative path", name)
	}
	body, err := f.read(beside)
	if fromRoot := path.Clean(name); errors.Is(err, fs.ErrNotExist) {
		if _, missing := fs.Stat(f.fsys, fromRoot); missing == nil {
			body, err = f.read(fromRoot)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read the body: %w", err)
	}
	target := &f.targets[len(f.targets)-1]
	target.Body = body
	_, err = target.request()
	return err
}

func (f *targetFile) read(name string) ([]byte, error) {
	file, err := f.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, f.budget+1))
	if f.budget -= int64(len(content)); f.budget < 0 {
		return nil, fmt.Errorf("%s passes the limit of %d MB for a targets file and its bodies", name, maxTargetBytes>>20)
	}
	return content, err
}
