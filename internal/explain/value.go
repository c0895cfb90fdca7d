package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/springconfig"
)

const hidden = "******"

// value is a setting ready to print. In JSON an unknown one is null.
type value struct {
	Value  json.RawMessage `json:"value"`
	Origin string          `json:"origin"`
	// InFiles is what the files alone give for a value that code or a config server overrides, or may.
	InFiles json.RawMessage `json:"in-files,omitempty"`

	text string
	// unset is true for a library default.
	unset bool
}

// scalar is what a setting looks like in JSON.
type scalar interface {
	string | bool | int | float64 | []string | []int
}

func newValue[T any, S scalar](setting springconfig.Setting[T], data S, text string) value {
	// Marshal can't fail on these types: settings are never NaN or infinite.
	encoded, _ := json.Marshal(data)
	v := value{Value: encoded, Origin: setting.Origin.String(), text: text, unset: setting.Origin.IsDefault()}
	if written := setting.Origin.InFiles; written != (springconfig.FileValue{}) {
		v.InFiles, v.Origin = asJSON(setting.Value, written.Value), fmt.Sprintf("%s; not the %s of %s", v.Origin, written.Value, written.Place())
	}
	if setting.Known {
		return v
	}
	v.Value, v.text = nil, "unknown"
	if setting.Origin.Tentative() {
		v.InFiles, v.text = encoded, "unknown, else "+text
	}
	v.Origin = "unknown: " + v.Origin
	return v
}

// asJSON gives a file's value the form that one like it has in JSON.
func asJSON[T any](like T, text string) (encoded json.RawMessage) {
	switch any(like).(type) {
	case bool, int, float64:
		return json.RawMessage(text)
	case time.Duration:
		d, _ := time.ParseDuration(text) // It comes from FormatDuration.
		encoded, _ = json.Marshal(float64(d) / float64(time.Millisecond))
	case []string:
		encoded, _ = json.Marshal(slices.DeleteFunc(strings.Split(text, ", "), func(item string) bool { return item == "none" }))
	default:
		encoded, _ = json.Marshal(text)
	}
	return encoded
}

func plain[T bool | int | float64](setting springconfig.Setting[T]) value {
	return newValue(setting, setting.Value, fmt.Sprint(setting.Value))
}

func percent(setting springconfig.Setting[float64]) value {
	return newValue(setting, setting.Value, fmt.Sprint(setting.Value, "%"))
}

func word(setting springconfig.Setting[string]) value {
	if setting.Origin.Secret {
		setting.Value = hidden
	}
	return newValue(setting, setting.Value, cmp.Or(setting.Value, "none"))
}

func duration(setting springconfig.Duration) value {
	text := springconfig.FormatDuration(setting.Value)
	if setting.Value == 0 {
		text = "none"
	}
	return newValue(setting, float64(setting.Value)/float64(time.Millisecond), text)
}

func list(setting springconfig.Setting[[]string], whenEmpty string) value {
	items := append([]string{}, setting.Value...)
	if setting.Origin.Secret {
		items = []string{hidden}
	}
	return newValue(setting, items, cmp.Or(strings.Join(items, ", "), whenEmpty))
}

func numbers(codes []int) string {
	texts := make([]string, len(codes))
	for i, code := range codes {
		texts[i] = fmt.Sprint(code)
	}
	return strings.Join(texts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
