package record

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Read yields the entries of the record in dir, in the order written and in flat memory. dir
// may also name the record's file. The record of a killed run just ends, with no RunEnd; one that
// is damaged, or comes from a newer version, ends with an error. Optional entries and fields that a
// later release added are skipped.
func Read(dir string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := read(dir, func(entry Entry) bool { return yield(entry, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func read(dir string, yield func(Entry) bool) error {
	path := filepath.Join(dir, FileName)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		path = dir
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no %s; name the out folder of a run", dir, FileName)
	}
	if err != nil {
		return err
	}
	defer file.Close()

	input := bufio.NewReaderSize(file, 64<<10)
	offset, err := readSignature(input)
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	for {
		entry, size, err := readFrame(input)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errUnknownKind):
			return fmt.Errorf("%s holds an entry from a newer breakertest; upgrade to read it", path)
		case err != nil:
			return fmt.Errorf("%s is damaged at byte %d: %w; copy it again, or repeat the run", path, offset, err)
		case entry != nil && !yield(entry):
			return nil
		}
		offset += size
	}
}

func readSignature(input *bufio.Reader) (size int64, err error) {
	line, err := input.ReadSlice('\n')
	number, signed := strings.CutPrefix(string(line), signature)
	if err != nil || !signed {
		return 0, errors.New("is not a breakertest record; name the out folder of a run")
	}
	if strings.HasSuffix(number, "\r\n") {
		return 0, errors.New("is damaged: its line ends were converted; copy it again as a binary file")
	}
	found, err := strconv.Atoi(strings.TrimSuffix(number, "\n"))
	if err != nil || found < 1 {
		return 0, errors.New("is damaged: its first line gives no version")
	}
	if found > version {
		return 0, fmt.Errorf("is a version %d record, and this breakertest reads up to version %d; upgrade to read it", found, version)
	}
	return int64(len(line)), nil
}
