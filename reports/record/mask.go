package record

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/secretname"
)

// masker replaces secrets with digests. Its key is never stored, so a digest cannot be
// checked against a guess.
type masker struct {
	key   []byte
	known secrets
}

func newMasker() *masker {
	return &masker{key: []byte(rand.Text()), known: secrets{digests: map[string]string{}, lengths: map[string][]int{}}}
}

func (m *masker) digest(text string) string {
	mac := hmac.New(sha256.New, m.key)
	mac.Write([]byte(text))
	return secretname.MaskPrefix + hex.EncodeToString(mac.Sum(nil)[:6]) + "]"
}

func (m *masker) add(text string) { m.known.add(text, m.digest) }

// learn takes the secrets that a scenario spells out, so that their echoes in bodies and logs are masked too.
func (m *masker) learn(text string) {
	for _, secret := range secretname.In(text) {
		m.add(secret)
	}
}

// prose masks text that people wrote or will read, where a guess costs nothing.
func (m *masker) prose(texts ...*string) {
	for _, text := range texts {
		*text = secretname.Replace(m.known.replace(*text), m.digest)
	}
}

func (m *masker) headerValue(name, value string) string {
	if value != "" && (secretname.Is(name) || m.known.has(value)) {
		return m.digest(value)
	}
	return m.known.replace(value)
}

// headerMask masks the header blocks of one batch, in which most lines repeat.
type headerMask struct {
	*masker
	lines map[string]string
}

func (h headerMask) block(header string) string {
	var masked strings.Builder
	copied, at := 0, 0
	for line := range strings.Lines(header) {
		if stored := h.line(line); stored != line {
			masked.WriteString(header[copied:at])
			masked.WriteString(stored)
			copied = at + len(line)
		}
		at += len(line)
	}
	if copied == 0 {
		return header
	}
	masked.WriteString(header[copied:])
	return masked.String()
}

func (h headerMask) line(line string) string {
	if stored, seen := h.lines[line]; seen {
		return stored
	}
	name, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	stored := line
	if masked := h.headerValue(name, value); masked != value {
		stored = name + ": " + masked + "\n"
	}
	h.lines[line] = stored
	return stored
}

// entry returns a masked copy. Names of services, breakers and files stay, since entries are
// joined on them. Bodies and paths lose only known secrets, as guessing is too slow for so many.
func (m *masker) entry(entry Entry) Entry {
	switch e := entry.(type) {
	case Requests:
		headers := headerMask{m, map[string]string{}}
		e.Items = slices.Clone(e.Items)
		var received, stored [3]string
		for i := range e.Items {
			r := &e.Items[i]
			if texts := [3]string{r.Header, r.Body, r.Error}; texts != received {
				received, stored = texts, [3]string{headers.block(r.Header), m.known.replace(r.Body), m.known.replace(r.Error)}
			}
			r.Header, r.Body, r.Error = stored[0], stored[1], stored[2]
		}
		return e
	case Hits:
		headers := headerMask{m, map[string]string{}}
		e.Items = slices.Clone(e.Items)
		for i := range e.Items {
			h := &e.Items[i]
			h.Header, h.Body, h.Path = headers.block(h.Header), m.known.replace(h.Body), m.known.replace(h.Path)
		}
		return e
	case BreakerEvents:
		e.Items = m.events(e.Items)
		return e
	case Traces:
		return m.traces(e)
	case Reading:
		m.prose(&e.Name, &e.Text)
		e.Values = m.valueNames(e.Values)
		return e
	case Refusal:
		// A guess would take the port of "auth-token:8080" for a secret.
		e.Address = m.known.replace(e.Address)
		return e
	case Check:
		return m.check(e)
	case Note:
		m.prose(&e.Text)
		return e
	case Scenario:
		for _, step := range e.Steps {
			m.learn(step.Text)
			m.learn(step.DocString)
		}
		e.Steps = slices.Clone(e.Steps)
		for i := range e.Steps {
			m.prose(&e.Steps[i].Text, &e.Steps[i].DocString)
		}
		m.prose(&e.Name, &e.Description)
		e.Gherkin = m.gherkin(e.Gherkin)
		e.Feature, e.Rerun = m.known.replace(e.Feature), m.known.replace(e.Rerun)
		return e
	case ScenarioStart:
		e.Overlays = m.learnAndMask(e.Overlays)
		return e
	case Traffic:
		e.Targets, e.Names = m.learnAndMask(e.Targets), m.learnAndMask(e.Names)
		m.prose(&e.BaseURL)
		return e
	case ScenarioEnd:
		m.prose(&e.Problem)
		e.Warnings = m.learnAndMask(e.Warnings)
		e.Logs, e.Attachments = maps.Clone(e.Logs), m.attachments(e.Attachments)
		for app, log := range e.Logs {
			m.prose(&log)
			e.Logs[app] = log
		}
		return e
	case StepEnd:
		m.prose(&e.Expected, &e.Observed, &e.Cause)
		return e
	case Fault:
		m.prose(&e.Text, &e.Path)
		return e
	case Capacity:
		m.prose(&e.GaveWay, &e.Doubt)
		return e
	case Senders:
		e.Items = slices.Clone(e.Items)
		for i := range e.Items {
			m.prose(&e.Items[i].Problem)
		}
		return e
	case TrafficEnd:
		m.prose(&e.Shortfall)
		return e
	case RunEnd:
		m.prose(&e.Problem)
		return e
	}
	return entry
}

func (m *masker) check(c Check) Check {
	c.Findings, c.Breakers, c.Entries = slices.Clone(c.Findings), slices.Clone(c.Breakers), slices.Clone(c.Entries)
	for i := range c.Findings {
		m.prose(&c.Findings[i].Message, &c.Findings[i].Fix, &c.Findings[i].Shows)
	}
	for i := range c.Breakers {
		m.prose(&c.Breakers[i].Reason)
	}
	for i := range c.Entries {
		m.prose(&c.Entries[i].Obstacle)
	}
	return c
}

// events masks each distinct error once, since most in a batch are the same.
func (m *masker) events(events []BreakerEvent) []BreakerEvent {
	events = slices.Clone(events)
	masked := map[string]string{"": ""}
	for i, event := range events {
		text, seen := masked[event.Error]
		if !seen {
			text = event.Error
			m.prose(&text)
			masked[event.Error] = text
		}
		events[i].Error = text
	}
	return events
}

func (m *masker) valueNames(values map[string]float64) map[string]float64 {
	if values == nil {
		return nil
	}
	masked := make(map[string]float64, len(values))
	for name, value := range values {
		m.prose(&name)
		masked[name] = value
	}
	return masked
}

func (m *masker) learnAndMask(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		m.learn(texts[i])
		m.prose(&texts[i])
	}
	return texts
}
