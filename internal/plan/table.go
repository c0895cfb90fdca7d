package plan

import (
	"fmt"
	"strings"
	"unicode/utf8"

	messages "github.com/cucumber/messages/go/v34"
)

// Table is a step's data table. Its rows are equally long.
type Table []Row

// Row is one line of a Table.
type Row struct {
	Line  int
	Cells []string
}

func (c *compiler) table(written *messages.DataTable, values row) (table Table) {
	if written == nil {
		return nil
	}
	for _, line := range written.Rows {
		c.checkRowEnd(line)
		cells := cellValues(line)
		for i := range cells {
			cells[i] = values.fill(cells[i])
		}
		table = append(table, Row{int(line.Location.Line), cells})
	}
	return table
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "\n", `\n`)

// String is the table as Gherkin, with its columns lined up unless they are very wide.
func (t Table) String() string {
	const widest = 60
	widths := make([]int, len(t[0].Cells))
	for _, row := range t {
		for i, cell := range row.Cells {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(cellEscapes.Replace(cell))), widest)
		}
	}
	var text strings.Builder
	for _, row := range t {
		for i, cell := range row.Cells {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cellEscapes.Replace(cell))
		}
		text.WriteString("|\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}
