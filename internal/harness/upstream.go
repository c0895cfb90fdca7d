package harness

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/breakertest/breakertest/internal/answerkey"
)

// mocks reads a block of mocks, or a plain list of their names.
func (r *reader) mocks(v value, add func(name string, entry value, mock Mock)) {
	if v.resolve().Kind == yaml.MappingNode {
		r.entries(v, func(name string, entry value) { add(name, entry, r.mock(name, entry)) })
		return
	}
	r.items(v, func(item value) {
		name := r.text(item)
		add(name, item, Mock{Addresses: []string{discoveryAddress(name)}})
	})
}

func (r *reader) mock(name string, v value) Mock {
	mock := Mock{Addresses: []string{discoveryAddress(name)}}
	r.block(v, fields{
		"addresses":  func(v value) { mock.Addresses = r.addresses(v, Address, mock.Addresses) },
		"properties": func(v value) { mock.Properties = r.properties(v) },
		"answers":    func(v value) { mock.Answers = r.answers(v) },
	})
	return mock
}

func (r *reader) addresses(v value, parse func(string) (string, error), addresses []string) []string {
	r.items(v, func(item value) {
		address, err := parse(r.text(item))
		if err != nil {
			r.fail(item, "%s %v", item.key, err)
		}
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	})
	return addresses
}

func (r *reader) answers(v value) map[string]Answer {
	answers := map[string]Answer{}
	var keys []answerkey.Key
	var lines []int
	r.entries(v, func(text string, entry value) {
		key, err := answerkey.Parse(text)
		if err != nil {
			r.fail(entry, "%v", err)
		} else if same := slices.IndexFunc(keys, key.Equal); same >= 0 {
			r.fail(entry, "%q matches the same requests as the key on line %d; keep one", text, lines[same])
		}
		keys, lines = append(keys, key), append(lines, entry.line)
		answers[text] = r.answer(entry)
	})
	return answers
}

func (r *reader) answer(v value) Answer {
	answer := Answer{Status: http.StatusOK}
	bodies := 0
	r.block(v, fields{
		"status":  func(v value) { answer.Status = r.number(v, 200, 599) },
		"headers": func(v value) { answer.Headers = r.headers(v) },
		"body":    func(v value) { answer.Body, bodies = r.secret(v), bodies+1 },
		"file": func(v value) {
			text, err := readFile(r.existingPath(v))
			if err != nil {
				r.fail(v, "%s: %v", v.key, err)
			}
			answer.Body, bodies = string(text), bodies+1
		},
	})
	if bodies > 1 {
		r.fail(v, "%s has both a body and a file; keep one", v.key)
	}
	return answer
}

func (r *reader) service(v value) Service {
	var service Service
	r.block(v, fields{
		"image":      func(v value) { service.Image = r.text(v) },
		"args":       func(v value) { service.Args = r.arguments(v) },
		"command":    func(v value) { service.Command = r.arguments(v) },
		"port":       func(v value) { service.Port = r.number(v, 1, 65535) },
		"env":        func(v value) { service.Env = r.environment(v) },
		"real":       func(v value) { service.Real = r.boolean(v) },
		"addresses":  func(v value) { service.Addresses = r.addresses(v, serviceAddress, nil) },
		"properties": func(v value) { service.Properties = r.properties(v) },
	})
	started := service.Image != "" || len(service.Command) > 0
	switch {
	case service.Real && started:
		r.fail(v, "%s is real, so it cannot also have an image or a command; keep one", v.key)
	case !service.Real && !started:
		r.fail(v, "%s needs an image, a command, or real: true; for fixed answers, list it under mocks", v.key)
	case service.Image != "" && service.Port == 0:
		r.fail(v, "%s needs the port on which its image listens", v.key)
	case service.Image == "" && len(service.Args) > 0:
		r.fail(v, "%s has args, which are for an image; put them in the command", v.key)
	case len(service.Command) > 0 && service.Port == 0 && !service.TakesPort():
		r.fail(v, "%s must pass {port} to its command, or name the port on which it listens", v.key)
	case service.Real && slices.ContainsFunc(slices.Collect(maps.Values(service.Properties)), hasBlank):
		r.fail(v, "%s is real, so its properties cannot use {host}, {port} or {url}; write the address", v.key)
	}
	return service
}

// TakesPort reports whether the Command can be told which port to listen on.
func (s Service) TakesPort() bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(s.Command), maps.Values(s.Env)), func(text string) bool {
		return Expand(text, "", 1) != Expand(text, "", 2)
	})
}

func hasBlank(text string) bool { return Expand(text, "", 0) != text }

// arguments reads a list, or one line that is split at spaces. No shell is involved.
func (r *reader) arguments(v value) []string {
	node := v.resolve()
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return r.list(v, r.secret)
	}
	if strings.ContainsAny(node.Value, `"'|&;<>`) {
		r.fail(v, "%s is not run by a shell; write it as a list, with one item for each argument", v.key)
	}
	// Splitting comes first, so that a variable's value stays one argument.
	words := strings.Fields(node.Value)
	for i, word := range words {
		words[i] = r.secret(value{&yaml.Node{Kind: yaml.ScalarNode, Value: word}, v.key, v.line})
	}
	return words
}
