package steps

import (
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

// cells is a row of a step's table, by the columns' names.
type cells map[string]string

// eachRow reads the step's table. A problem that read finds is put on its row's line.
// column gives the name that a heading stands for, or nothing if the step has no such column.
func (w *words) eachRow(choices string, column func(heading string) string, needed []string, read func(cells)) (columns []string) {
	if len(w.Table) < 2 {
		w.refuse("this step needs a table under it: a row that names the columns, which are %s, and at least one of values", choices)
		return nil
	}
	w.onLine(w.Table[0], func() {
		for _, heading := range w.Table[0].Cells {
			name := column(strings.Join(strings.Fields(heading), " "))
			if name == "" {
				w.refuse("this step has no column %q; its columns are %s", heading, choices)
			} else if slices.Contains(columns, name) {
				w.refuse("two columns say %q, so one would be ignored; remove it", name)
			}
			columns = append(columns, name)
		}
		for _, name := range needed {
			if !slices.Contains(columns, name) {
				w.refuse("the table needs a column %q; its columns are %s", name, choices)
			}
		}
	})
	for _, row := range w.Table[1:] {
		values := cells{}
		for i, name := range columns {
			values[name] = row.Cells[i]
		}
		w.onLine(row, func() { read(values) })
	}
	return columns
}

func (w *words) onLine(row plan.Row, read func()) {
	if w.err != nil {
		return
	}
	if read(); w.err != nil {
		w.err = runner.LineError{Line: row.Line, Err: w.err}
	}
}

// synonyms makes a column function from lists that each begin with a column's name.
func synonyms(lists ...[]string) func(string) string {
	return func(heading string) string {
		for _, list := range lists {
			if slices.Contains(list, strings.ToLower(heading)) {
				return list[0]
			}
		}
		return ""
	}
}

// cellDuration takes the spellings that a step's own words may have.
func (w *words) cellDuration(text string) time.Duration { return w.parseDuration(plainUnits(text)) }
