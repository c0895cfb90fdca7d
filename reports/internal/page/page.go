// Package page writes the HTML report: one file that needs no network.
//
// Templates write all text and tables, so they can be searched and printed. Scripts add only the
// charts and the filters.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"strings"

	"github.com/breakertest/breakertest/reports/internal/story"
	"github.com/breakertest/breakertest/reports/internal/words"
)

//go:embed template style script uplot
var files embed.FS

// Write writes the page of a story.
func Write(w io.Writer, s *story.Story) error {
	script, err := join("uplot/*.js", "script/*.js")
	if err != nil {
		return err
	}
	style, err := join("uplot/*.css", "style/*.css")
	if err != nil {
		return err
	}
	licence, err := join("uplot/LICENSE")
	if err != nil {
		return err
	}
	templates, err := template.New("page.html").Funcs(template.FuncMap{
		"text": words.Text, "duration": words.Duration, "count": words.Count[int64], "plural": words.Plural[int64],
		"verdict": story.Name, "stalled": story.Stalled, "breaker": story.BreakerName, "colour": colourOf, "join": strings.Join,
		"number": words.Number, "minus": func(a, b float64) float64 { return a - b }, "sentence": sentence, "findingAnchor": findingAnchor,
	}).ParseFS(files, "template/*.html")
	if err != nil {
		return err
	}

	view := newView(s)
	view.Script, view.Style, view.Licence = template.JS(script), template.CSS(style), licence
	// The policy lets no other script run and nothing be fetched, whatever a record holds.
	hash := sha256.Sum256([]byte(script))
	view.Policy = fmt.Sprintf("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'",
		base64.StdEncoding.EncodeToString(hash[:]))
	return templates.Execute(w, view)
}

func join(patterns ...string) (string, error) {
	var text strings.Builder
	for _, pattern := range patterns {
		names, err := fs.Glob(files, pattern)
		if err != nil {
			return "", err
		}
		for _, name := range names {
			content, err := files.ReadFile(name)
			if err != nil {
				return "", err
			}
			text.Write(content)
			text.WriteString("\n")
		}
	}
	// A browser hashes a script after turning CRLF into LF, and a Windows checkout has CRLF.
	return strings.ReplaceAll(text.String(), "\r\n", "\n"), nil
}
