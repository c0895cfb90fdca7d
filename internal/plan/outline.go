package plan

import (
	"regexp"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
)

// row maps each <column> of an Examples table to one row's value.
type row map[string]string

var (
	anyPlaceholder = regexp.MustCompile(`<[^<>\n]*>`)
	// A regular expression's named group, as in RewritePath, is matched so as to be passed over.
	likelyPlaceholder = regexp.MustCompile(`(\(\?P?)?<([\pL_][\pL\pN_ .-]*)>`)
)

// fill works in one pass, so a value may itself hold <brackets>.
func (r row) fill(text string) string {
	grown := 0
	return anyPlaceholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		value, known := r[placeholder]
		// Past the limit the scenario is refused anyway, and filling on could take gigabytes.
		if !known || grown > MaxExpandedBytes {
			return placeholder
		}
		grown += len(value)
		return value
	})
}

func (c *compiler) outline(outer scope, outline *messages.Scenario) {
	if len(outline.Examples) == 0 {
		c.refuse(outline.Location.Line, `this outline has no "Examples:", so its placeholders would stay empty; add a table, or call it "Scenario:"`)
	}
	first := len(c.scenarios)
	var labels []string
	inner := outer.with(outline.Location, outline.Tags, outline.Steps)
	for _, examples := range outline.Examples {
		c.checkProse(examples.Location, examples.Description, true)
		if len(examples.TableBody) == 0 {
			c.refuse(examples.Location.Line, "these Examples have no rows, so nothing would run; add a row of column names and at least one of values")
			continue
		}
		columns := cellValues(examples.TableHeader)
		c.checkColumns(examples.TableHeader, outer.steps, outline.Steps)
		table := inner.with(examples.Location, examples.Tags, nil).with(examples.TableHeader.Location, nil, nil)
		for _, line := range examples.TableBody {
			c.checkRowEnd(line)
			cells, values := cellValues(line), row{}
			for i, column := range columns {
				values["<"+column+">"] = cells[i]
			}
			c.add(table.with(line.Location, nil, nil), outline, oneLine(values.fill(outline.Name)), line.Location.Line, values)
			labels = append(labels, clip(oneLine(strings.Join(cells, ", "))))
		}
	}

	// Reports and go test tell scenarios apart by name.
	rows := c.scenarios[first:]
	uses := map[string]int{}
	for _, scenario := range rows {
		uses[scenario.Name]++
	}
	for i := range rows {
		if uses[rows[i].Name] > 1 {
			named := rows[i].Name + " (" + labels[i] + ")"
			title := "\n" + c.dialect.ScenarioKeywords()[0] + ": "
			rows[i].Source = strings.Replace(rows[i].Source, title+rows[i].Name, title+named, 1)
			rows[i].Name = named
		}
	}
}

func (c *compiler) checkColumns(header *messages.TableRow, background, steps []*messages.Step) {
	c.checkRowEnd(header)
	columns := cellValues(header)
	for i, column := range columns {
		if slices.Index(columns, column) < i {
			c.refuse(header.Location.Line, "two columns are named %q, so one would be ignored; rename it", column)
		}
	}
	for _, step := range background {
		for _, name := range placeholders(step) {
			if slices.Contains(columns, name) {
				c.refuse(step.Location.Line, "Examples do not fill <%s> in a Background; move this step into the outline", name)
			}
		}
	}
	for _, step := range steps {
		for _, name := range placeholders(step) {
			if !slices.Contains(columns, name) {
				c.refuse(step.Location.Line, "<%s> is not a column of the Examples on line %d, which has %s; add the column, or, to mean these very characters, put them in a cell",
					name, header.Location.Line, clip(strings.Join(columns, ", ")))
			}
		}
	}
}

// checkRowEnd finds text after a row's last bar, which Gherkin drops.
func (c *compiler) checkRowEnd(line *messages.TableRow) {
	text := c.lines[line.Location.Line-1]
	if rest := strings.TrimSpace(text[strings.LastIndexByte(text, '|')+1:]); rest != "" && !strings.HasPrefix(rest, "#") {
		c.refuse(line.Location.Line, "%q would be ignored; end the row with |", clip(rest))
	}
}

// placeholders leaves out XML elements, which are known by their closing tags.
func placeholders(step *messages.Step) []string {
	text := step.Text
	if step.DocString != nil {
		text += "\n" + step.DocString.Content
	}
	if step.DataTable != nil {
		for _, row := range step.DataTable.Rows {
			text += "\n" + strings.Join(cellValues(row), "\n")
		}
	}
	var names []string
	for _, match := range likelyPlaceholder.FindAllStringSubmatch(text, -1) {
		if match[1] == "" && !strings.Contains(text, "</"+match[2]+">") {
			names = append(names, match[2])
		}
	}
	return names
}

func cellValues(line *messages.TableRow) []string {
	values := make([]string, len(line.Cells))
	for i, cell := range line.Cells {
		values[i] = cell.Value
	}
	return values
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
