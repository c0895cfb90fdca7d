package springconfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// disk reads from an fs.FS or, when that is nil, from the operating system, whose paths an fs.FS can't take.
type disk struct{ fsys fs.FS }

func slashed(name string) string { return path.Clean(filepath.ToSlash(name)) }

func (d disk) stat(name string) (fs.FileInfo, error) {
	if d.fsys == nil {
		return os.Stat(name)
	}
	return fs.Stat(d.fsys, slashed(name))
}

func (d disk) open(name string) (fs.File, error) {
	if d.fsys == nil {
		return os.Open(name)
	}
	return d.fsys.Open(slashed(name))
}

// list gives nothing for a folder that is missing or unreadable.
func (d disk) list(dir string) []fs.DirEntry {
	var entries []fs.DirEntry
	if d.fsys == nil {
		entries, _ = os.ReadDir(dir)
	} else {
		entries, _ = fs.ReadDir(d.fsys, slashed(dir))
	}
	return entries
}

func (d disk) exists(name string) bool {
	_, err := d.stat(name)
	return err == nil
}

func (d disk) isDir(name string) bool {
	info, err := d.stat(name)
	return err == nil && info.IsDir()
}

// identity is equal for two spellings of one path.
func (d disk) identity(name string) string {
	if absolute, err := filepath.Abs(name); d.fsys == nil && err == nil {
		return absolute
	}
	return slashed(name)
}

// text reads a file as UTF-8 with "\n" between lines.
func (d disk) text(name string) (string, error) {
	file, err := d.open(name)
	if err != nil {
		return "", readError(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", readError(name, err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s: past the limit of %d MB for a config file", name, maxFileBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", readError(name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s: not a text file; name a .yml or .properties file, saved as UTF-8", name)
	}
	return text, nil
}

func readError(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
