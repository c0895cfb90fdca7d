package runner

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/targets/load"
)

// files has what features name, read once for the whole run.
type files struct {
	targets map[string]read[[]load.Target]
	users   map[string]read[*users.Table]
}

type read[T []load.Target | *users.Table] struct {
	content T
	err     error
}

func newFiles() files {
	return files{map[string]read[[]load.Target]{}, map[string]read[*users.Table]{}}
}

// once reads a file that is named relative to the feature.
func once[T []load.Target | *users.Table](d *Draft, known map[string]read[T], name string, parse func(fs.FS, string) (T, error)) (T, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(d.Feature), name)
	}
	file, seen := known[name]
	if !seen && d.FS != nil {
		file.content, file.err = parse(d.FS, filepath.ToSlash(name))
	} else if !seen {
		file.content, file.err = parse(os.DirFS(filepath.Dir(name)), filepath.Base(name))
	}
	known[name] = file
	return file.content, file.err
}

// Targets reads a targets file.
func (d *Draft) Targets(name string) ([]load.Target, error) {
	return once(d, d.files.targets, name, func(disk fs.FS, name string) ([]load.Target, error) {
		targets, err := load.ReadTargets(disk, name, "")
		for _, target := range targets {
			d.NoteSecrets(target)
		}
		return targets, err
	})
}

// NoteSecrets has those in a target's header and body masked.
func (d *Draft) NoteSecrets(target load.Target) {
	// A hit keeps only the start of a body.
	d.Secrets = append(d.Secrets, secretname.In(string(target.Body[:min(len(target.Body), mock.MaxBody)]))...)
	d.Secrets = append(d.Secrets, secretname.InHeader(target.Header)...)
}

// ReadUsers reads a file of users. The values in a column with a secret's name are masked.
func (d *Draft) ReadUsers(name string) (*users.Table, error) {
	return once(d, d.files.users, name, func(disk fs.FS, name string) (*users.Table, error) {
		file, err := disk.Open(name)
		if err != nil {
			return nil, fmt.Errorf("cannot read the users: %w; the path starts at the feature's folder", err)
		}
		defer file.Close()
		table, err := users.Read(name, file)
		if err != nil {
			return nil, err
		}
		for column, name := range table.Names {
			if secretname.MayBe(strings.ReplaceAll(name, " ", "-")) {
				for _, row := range table.Rows {
					d.Secrets = append(d.Secrets, row[column])
				}
			}
		}
		return table, nil
	})
}
