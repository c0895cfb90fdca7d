package tune

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes the chart, the YAML and the feature into a folder. If nothing meets the goals, it removes an
// earlier proposal, which would seem to.
func (a *Answer) Save(dir string) error {
	var chart bytes.Buffer
	if err := errors.Join(a.writeChart(&chart), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	var yaml string
	if a.Proposed != nil {
		yaml = a.Proposed.YAML
	}
	for _, file := range [][2]string{{"tune.yml", yaml}, {"tune.feature", a.Feature}, {"tune.html", chart.String()}} {
		path, text := filepath.Join(dir, file[0]), file[1]
		if text == "" && a.Verdict != Unmet {
			continue
		}
		if text == "" {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			continue
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
		a.Files = append(a.Files, path)
	}
	return nil
}
