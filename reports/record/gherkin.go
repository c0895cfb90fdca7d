package record

import (
	"slices"
	"unicode/utf8"
)

// Gherkin is how a scenario stands in its file, as far as Scenario does not say.
type Gherkin struct {
	// Feature has its description in only one of a file's scenarios.
	Feature     Heading  `json:"feature"`
	FeatureTags []string `json:"featureTags,omitempty"`
	// Keyword is such as "Scenario Outline".
	Keyword string `json:"keyword"`
	// Background is the first of the scenario's, and Inherited counts the steps of them all.
	Background Heading `json:"background,omitzero"`
	Inherited  int     `json:"inherited,omitempty"`
	// Tables are the steps whose DocString spells out a data table. MediaTypes are those of doc strings, by step.
	Tables     []int          `json:"tables,omitempty"`
	MediaTypes map[int]string `json:"mediaTypes,omitempty"`
}

// Heading is the title of a Feature or a Background.
type Heading struct {
	Keyword     string `json:"keyword"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Line        int    `json:"line"`
}

// Attachment is a file that a godog step or hook added to Scenario.Steps[Step].
type Attachment struct {
	Step      int    `json:"step"`
	Name      string `json:"name,omitempty"`
	MediaType string `json:"mediaType"`
	Body      []byte `json:"body"`
}

func (m *masker) gherkin(g Gherkin) Gherkin {
	m.prose(&g.Feature.Description, &g.Background.Name)
	return g
}

// attachments loses only known secrets from a body that is no text.
func (m *masker) attachments(all []Attachment) []Attachment {
	all = slices.Clone(all)
	for i := range all {
		body := m.known.replace(string(all[i].Body))
		if m.prose(&all[i].Name); utf8.ValidString(body) {
			m.prose(&body)
		}
		all[i].Body = []byte(body)
	}
	return all
}
