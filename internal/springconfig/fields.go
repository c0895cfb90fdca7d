package springconfig

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

type kind int

const (
	textKind kind = iota
	flagKind
	intKind
	floatKind
	durationKind
	enumKind
	listKind
)

// field is a key that Spring binds, and the values that it accepts.
type field struct {
	key  string
	kind kind
	// least and most bound numbers, and least bounds durations in nanoseconds. A most of zero is no bound.
	least, most float64
	choices     []string
	// plausible is the least duration that is taken to be meant as milliseconds when it has no unit.
	plausible time.Duration
	// since is the first release train with the key.
	since int
}

// bound is a field's value. Which part is filled depends on the field's kind.
type bound struct {
	text     string
	flag     bool
	number   float64
	duration time.Duration
	list     []string
}

const shortestLikelyTimeout = 100 * time.Millisecond

var moduleFields = map[Module][]field{
	CircuitBreakers: {
		{key: "base-config"},
		{key: "sliding-window-type", kind: enumKind, choices: []string{CountBased, TimeBased}},
		{key: "sliding-window-size", kind: intKind, least: 1},
		{key: "minimum-number-of-calls", kind: intKind, least: 1},
		{key: "failure-rate-threshold", kind: floatKind, least: 1, most: 100},
		{key: "slow-call-rate-threshold", kind: floatKind, least: 1, most: 100},
		{key: "slow-call-duration-threshold", kind: durationKind, least: 1, plausible: shortestLikelyTimeout},
		{key: "wait-duration-in-open-state", kind: durationKind, least: float64(time.Millisecond), plausible: 500 * time.Millisecond},
		{key: "permitted-number-of-calls-in-half-open-state", kind: intKind, least: 1},
		{key: "max-wait-duration-in-half-open-state", kind: durationKind, plausible: 500 * time.Millisecond},
		{key: "automatic-transition-from-open-to-half-open-enabled", kind: flagKind},
		{key: "enable-exponential-backoff", kind: flagKind},
		{key: "exponential-backoff-multiplier", kind: floatKind},
		{key: "exponential-max-wait-duration-in-open-state", kind: durationKind, least: float64(time.Millisecond), plausible: time.Second},
		{key: "enable-randomized-wait", kind: flagKind},
		{key: "randomized-wait-factor", kind: floatKind, most: 1},
		{key: "record-exceptions", kind: listKind},
		{key: "ignore-exceptions", kind: listKind},
		{key: "record-failure-predicate"},
		{key: "ignore-exception-predicate"},
		{key: "record-result-predicate"},
		{key: "writable-stack-trace-enabled", kind: flagKind},
		{key: "event-consumer-buffer-size", kind: intKind, least: 1},
		{key: "register-health-indicator", kind: flagKind},
		{key: "allow-health-indicator-to-fail", kind: flagKind},
		{key: "ignore-class-binding-exceptions", kind: flagKind, since: train2025_1},
		{key: "initial-state", since: train2025_1},
		{key: "transition-to-state-after-wait-duration", since: train2025_1},
		{key: "sliding-window-synchronization-strategy", since: train2025_1},
	},
	TimeLimiters: {
		{key: "base-config"},
		{key: "timeout-duration", kind: durationKind, plausible: shortestLikelyTimeout},
		{key: "cancel-running-future", kind: flagKind},
		{key: "event-consumer-buffer-size", kind: intKind, least: 1},
	},
	Bulkheads: {
		{key: "base-config"},
		{key: "max-concurrent-calls", kind: intKind, least: 1},
		{key: "max-wait-duration", kind: durationKind},
		{key: "writable-stack-trace-enabled", kind: flagKind},
		{key: "event-consumer-buffer-size", kind: intKind, least: 1},
	},
}

// bind converts a node's value as Spring would. It reports false if the node leaves the field unset.
func (c *Config) bind(n *properties.Node, f field) (Setting[bound], bool) {
	if c.ignoreShape(n, f.kind == listKind) {
		return Setting[bound]{}, false
	}
	if n != nil && f.kind == listKind {
		return c.bindList(n), true
	}
	if n.Text() == "" {
		return Setting[bound]{}, false
	}
	setting := properties.WithValue(n.Value.Setting, bound{})
	if strings.HasPrefix(n.Text(), "#{") {
		setting = setting.Doubted("an expression is evaluated at start-up")
	}
	if !setting.Known {
		return setting, true
	}
	var ok bool
	if setting.Value, ok = f.convert(n); !ok {
		wanted, example := f.wants(n.Text())
		if n.Value.Origin.Secret {
			_, example = f.wants("")
		}
		c.reject(n, fmt.Sprintf("%s must be %s, not %s", f.key, wanted, n.Quoted()), n.Line(example))
		return properties.WithValue(setting, bound{}).Doubted("invalid"), true
	}
	if d := setting.Value.duration; properties.AllDigits(n.Text()) && 0 < d && d < f.plausible {
		c.flaw(Flaw{
			Kind: Unitless, Origin: n.Origin, Fix: n.Line(n.Text() + "s"),
			Message: fmt.Sprintf("%s has no unit, so %s means %s, not %[2]s seconds", f.key, n.Text(), FormatDuration(d)),
		})
	}
	c.doubtUnit(n, f, setting.Value.duration)
	return setting, true
}

// ignoreShape notes keys below one that takes a value.
func (c *Config) ignoreShape(n *properties.Node, takesList bool) bool {
	if n == nil || n.Value != nil || len(n.Children) == 0 || takesList && n.IsList() {
		return false
	}
	found := "keys"
	if n.IsList() {
		found = "a list"
	}
	c.ignore(n, fmt.Sprintf("%s takes a value, so Spring drops it with %s below it", n.Label(), found), "# write the value on the key's own line")
	return true
}

// doubtUnit questions a timeout in seconds whose number is a usual one for milliseconds.
func (c *Config) doubtUnit(n *properties.Node, f field, d time.Duration) {
	const roundMilliseconds = 500
	digits, inSeconds := strings.CutSuffix(n.Text(), "s")
	if f.plausible == shortestLikelyTimeout && inSeconds && properties.AllDigits(digits) && d > 0 && d%(roundMilliseconds*time.Second) == 0 {
		c.flaw(Flaw{
			Kind: WrongUnit, Origin: n.Origin, Fix: n.Line(digits + "ms"),
			Message: fmt.Sprintf("%s is %s, which is over %d minutes; milliseconds may have been meant", f.key, n.Text(), (d-1)/time.Minute),
		})
	}
}

func (c *Config) bindList(n *properties.Node) Setting[bound] {
	setting := Setting[bound]{Known: true, Origin: n.Origin}
	for _, item := range c.items(n) {
		if item.Value != nil {
			setting = setting.Doubted(item.Value.Origin.Doubt)
			setting.Origin.Secret = setting.Origin.Secret || item.Value.Origin.Secret
			setting.Value.list = append(setting.Value.list, properties.SplitCommas(item.Text())...)
		}
	}
	return setting
}

// items reads a list, and rejects one with a gap in its indexes.
func (c *Config) items(list *properties.Node) []*properties.Node {
	items := list.Items()
	if list.IsList() && list.Value == nil && len(items) < len(list.Children) {
		c.reject(list, fmt.Sprintf("%s has no entry [%d], and Spring takes a list whole from one source", list.Key(), len(items)),
			"# number the entries from [0] without a gap, and repeat the whole list when overriding it")
	}
	return items
}

func (f field) convert(n *properties.Node) (b bound, ok bool) {
	b.text = n.Text()
	switch f.kind {
	case flagKind:
		b.flag, ok = properties.ParseBool(b.text)
	case intKind, floatKind:
		if f.kind == intKind && !n.Value.Number {
			var whole int
			whole, ok = parseInt(b.text)
			b.number = float64(whole)
		} else if b.number, ok = parseFloat(b.text); f.kind == intKind {
			// Spring truncates a YAML number, though it refuses the same as text.
			b.number, ok = math.Trunc(b.number), ok && b.number <= math.MaxInt32
		}
		ok = ok && b.number >= f.least && (f.most == 0 || b.number <= f.most)
	case durationKind:
		// Unlike numbers, durations aren't trimmed: a trailing space in a .properties file is fatal.
		b.duration, ok = parseDuration(n.Value.Value)
		ok = ok && float64(b.duration) >= f.least
	case enumKind:
		at := slices.IndexFunc(f.choices, func(choice string) bool { return properties.Relaxed(choice) == properties.Relaxed(b.text) })
		if ok = at >= 0; ok {
			b.text = f.choices[at]
		}
	default:
		ok = true
	}
	return b, ok
}

// wants describes the values that the field accepts, and gives the one nearest to a bad text.
func (f field) wants(text string) (wanted, example string) {
	switch f.kind {
	case flagKind:
		return "true or false", "true"
	case enumKind:
		nearest, ok := Nearest(text, f.choices)
		if !ok {
			nearest = f.choices[0]
		}
		return strings.Join(f.choices, " or "), nearest
	case durationKind:
		wanted, example = "a whole number with one unit", "5s"
		if f.least > 0 {
			wanted += ", above zero"
		}
		if d, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil && d > 0 {
			example = FormatDuration(d)
		}
		return wanted, example
	case intKind:
		if d, err := time.ParseDuration(text); err == nil && d > 0 && strings.HasSuffix(f.key, "-timeout") {
			return "a whole number of milliseconds", fmt.Sprint(d.Milliseconds())
		}
		return fmt.Sprintf("a whole number, at least %g", f.least), "10"
	}
	if f.most == 0 {
		return "a positive number", "2"
	}
	number, ok := parseFloat(strings.TrimSuffix(text, "%"))
	if ok && number > 0 && number < f.least {
		number *= 100
	}
	if !ok || number < f.least || number > f.most {
		number = f.most / 2
	}
	return fmt.Sprintf("a number from %g to %g", f.least, f.most), fmt.Sprintf("%.4g", number)
}

// dashedKeys are the keys that an environment variable may spell with underscores.
func dashedKeys() map[string]bool {
	keys := map[string]bool{
		"response-timeout": true, "connect-timeout": true, "default-filters": true, "disable-time-limiter": true,
	}
	for _, fields := range moduleFields {
		for _, field := range fields {
			keys[field.key] = true
		}
	}
	return keys
}
