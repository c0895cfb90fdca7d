package properties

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

// Disk reads from an fs.FS or, when that is nil, from the operating system, whose paths an fs.FS can't take.
type Disk struct{ FS fs.FS }

func slashed(name string) string { return path.Clean(filepath.ToSlash(name)) }

// Stat follows symbolic links.
func (d Disk) Stat(name string) (fs.FileInfo, error) {
	if d.FS == nil {
		return os.Stat(name)
	}
	return fs.Stat(d.FS, slashed(name))
}

func (d Disk) open(name string) (fs.File, error) {
	if d.FS == nil {
		return os.Open(name)
	}
	return d.FS.Open(slashed(name))
}

// List gives nothing for a folder that is missing or unreadable.
func (d Disk) List(dir string) []fs.DirEntry {
	var entries []fs.DirEntry
	if d.FS == nil {
		entries, _ = os.ReadDir(dir)
	} else {
		entries, _ = fs.ReadDir(d.FS, slashed(dir))
	}
	return entries
}

// Exists is false for a path that is out of reach.
func (d Disk) Exists(name string) bool {
	_, err := d.Stat(name)
	return err == nil
}

// IsDir is false for a path that is out of reach.
func (d Disk) IsDir(name string) bool {
	info, err := d.Stat(name)
	return err == nil && info.IsDir()
}

// Identity is equal for two spellings of one path.
func (d Disk) Identity(name string) string {
	if absolute, err := filepath.Abs(name); d.FS == nil && err == nil {
		return absolute
	}
	return slashed(name)
}

// Text reads a file as UTF-8 with "\n" between lines.
func (d Disk) Text(name string) (string, error) {
	file, err := d.open(name)
	if err != nil {
		return "", ReadError(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", ReadError(name, err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s: past the limit of %d MB for a config file", name, maxFileBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", ReadError(name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s: not a text file; name a .yml or .properties file, saved as UTF-8", name)
	}
	return text, nil
}

// ReadError names the file once, as the user spelt it.
func ReadError(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
