package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const maxFileBytes = 1 << 20

// zipkinPaths are those of the API and of the pages, either of which people copy with the server's address.
var zipkinPaths = regexp.MustCompile(`\b/(api/v2/spans|zipkin)$`)

// Load reads and checks a harness file. It does not look for jars, which may be built later.
func Load(path string) (*File, error) {
	text, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(path)
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse checks the text of a harness file as if it lay at path.
func Parse(path string, text []byte) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	root, err := parse(path, text)
	if err != nil {
		return nil, nameOddSpaces(err, path, text)
	}
	r := &reader{name: path, dir: filepath.Dir(absolute)}
	file := r.file(value{Node: root, line: 1})
	if r.err != nil {
		return nil, nameOddSpaces(r.err, path, text)
	}
	file.Path, file.Secrets = absolute, r.secrets
	return file, nil
}

// nameOddSpaces adds the first line that has one where YAML wants a plain space. The error itself may lie lines away.
func nameOddSpaces(err error, path string, text []byte) error {
	for i, line := range strings.Split(string(text), "\n") {
		key, value, _ := strings.Cut(line, ":")
		if odd := printable.OddSpaces(key + fmt.Sprintf("%.1s", value)); odd != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return fmt.Errorf("%w\n%s:%d: %s", err, path, i+1, strings.TrimPrefix(odd, "; "))
		}
	}
	return err
}

// missingError is an fs.ErrNotExist that says what to do.
type missingError string

func (e missingError) Error() string {
	return fmt.Sprintf("there is no harness file %s; write one with `breakertest init .`, name another with --config, or use --reference", string(e))
}

func (missingError) Unwrap() error { return fs.ErrNotExist }

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MB", path)
	}
	return text, err
}

func parse(path string, text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case errors.Is(err, io.EOF), err == nil && second.Content[0].Tag == "!!null":
		return first.Content[0], nil
	case err == nil:
		return nil, fmt.Errorf("%s:%d: a harness file holds one YAML document; remove the ---", path, second.Line)
	}
	return nil, springconfig.SyntaxError(path, string(text), err)
}

func (r *reader) file(root value) *File {
	file := &File{Apps: map[string]App{}, Mocks: map[string]Mock{}, Services: map[string]Service{}, Headers: http.Header{}}
	claims := claims{reader: r, names: map[string]claim{}, addresses: map[string]claim{}}
	var subject, token, zipkin value
	readSubject := func(v value, isService bool) {
		if subject.Node != nil {
			r.fail(v, "the file has both gateway and service, and tests one app; keep one, and list other Spring apps under apps")
		}
		subject, file.IsService = v, isService
		file.Gateway = r.app(v, true)
	}
	r.block(root, fields{
		"gateway": func(v value) { readSubject(v, false) },
		"service": func(v value) { readSubject(v, true) },
		"token":   func(v value) { token = v },
		"apps": func(v value) {
			r.entries(v, func(name string, entry value) {
				claims.add(claim{"app", name, entry}, []string{discoveryAddress(name)})
				file.Apps[name] = r.app(entry, false)
			})
		},
		"mocks": func(v value) {
			r.mocks(v, func(name string, entry value, mock Mock) {
				claims.add(claim{"mock", name, entry}, mock.Addresses)
				file.Mocks[name] = mock
			})
		},
		"services": func(v value) {
			r.entries(v, func(name string, entry value) {
				file.Services[name] = r.service(entry)
				claims.add(claim{"service", name, entry}, file.Services[name].Addresses)
			})
		},
		"headers":   func(v value) { file.Headers = r.headers(v) },
		"features":  func(v value) { file.Features = r.list(v, r.path) },
		"jre-image": func(v value) { file.JREImage = r.text(v) },
		"traces":    func(v value) { file.Traces = r.oneOf(v, []string{SampledTraces, AllTraces, NoTraces}) },
		"zipkin":    func(v value) { zipkin, file.Zipkin = v, zipkinPaths.ReplaceAllString(r.url(v), "") },
		"senders":   func(v value) { file.Senders = r.senders(v) },
		"jvm": func(v value) {
			if file.JVM = r.text(v); file.JVM != ProductionJVM && file.JVM != QuickJVM {
				r.fail(v, "write production for the JVM's own defaults and a full warm-up, or quick for a fast start")
			}
		},
	})
	if subject.Node == nil {
		r.fail(root, "the file names no gateway or service; add gateway.jar, gateway.image or gateway.url, or the same under service")
	}
	if file.Zipkin != "" && file.Traces == NoTraces {
		r.fail(zipkin, "with traces: off, nothing would be sent to zipkin; remove one of the two")
	}
	if token.Node != nil {
		file.Token = r.token(token, file)
	}
	return file
}
