package lint

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

// Fails reports whether any finding is a warning or worse.
func Fails(findings []Finding) bool { return slices.ContainsFunc(findings, Finding.Fails) }

func (f Finding) String() string {
	return springconfig.Printable(fmt.Sprintf("%s: %s: %s [%s]", f.Place(), f.Severity, f.Message, f.Rule))
}

// WriteText prints each finding with its fix, then what the findings rest on.
func WriteText(w io.Writer, config *springconfig.Config, findings []Finding) error {
	out := bufio.NewWriter(w)
	counts := map[Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
		fmt.Fprintln(out, f)
		for line := range strings.SplitSeq(f.Fix, "\n") {
			fmt.Fprintln(out, "    "+springconfig.Printable(line))
		}
		fmt.Fprintln(out)
	}
	for _, line := range config.Premises() {
		fmt.Fprintln(out, line)
	}
	var totals []string
	for _, severity := range []Severity{Error, Warning, Note} {
		if n := counts[severity]; n == 1 {
			totals = append(totals, "1 "+string(severity))
		} else if n > 1 {
			totals = append(totals, fmt.Sprintf("%d %ss", n, severity))
		}
	}
	if len(totals) == 0 {
		totals = []string{"No findings"}
	}
	fmt.Fprintln(out, InWords(totals)+".")
	return out.Flush()
}

// WriteJSON prints the findings and what they rest on.
func WriteJSON(w io.Writer, config *springconfig.Config, findings []Finding) error {
	return writeIndented(w, struct {
		Findings []Finding `json:"findings"`
		springconfig.Basis
	}{append([]Finding{}, findings...), config.Basis()})
}

func writeIndented[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
