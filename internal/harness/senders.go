package harness

import (
	"regexp"
	"time"
)

// Senders describes the pods of run --senders.
type Senders struct {
	// Context and Namespace are empty for the kubeconfig's own.
	Context, Namespace string
	Image, PullPolicy  string
	PullSecrets        []string
	// URL is where pods reach the app, if not at its own URL.
	URL            string
	ServiceAccount string
	HostNetwork    bool
	// Requests and Limits are Kubernetes quantities, by resource.
	Requests, Limits                  map[string]string
	NodeSelector, Labels, Annotations map[string]string
	Tolerations                       []Taint
	// StartTimeout is how long the pods get to be running.
	StartTimeout time.Duration
}

// Taint is one that the pods tolerate. An empty Value or Effect stands for any.
type Taint struct{ Key, Value, Effect string }

const usualStartTimeout = 2 * time.Minute

var (
	quantity      = regexp.MustCompile(`^\d+(\.\d+)?(m|k|[MGT]|[KMGT]i)?$`)
	namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	taint         = regexp.MustCompile(`^([\w./-]+)(?:=([\w.-]+))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?$`)
)

func (r *reader) senders(v value) *Senders {
	s := &Senders{StartTimeout: usualStartTimeout}
	r.block(v, fields{
		"context":         func(v value) { s.Context = r.text(v) },
		"namespace":       func(v value) { s.Namespace = r.matching(v, namespaceName, "small letters, digits and dashes")[0] },
		"image":           func(v value) { s.Image = r.text(v) },
		"pull-policy":     func(v value) { s.PullPolicy = r.oneOf(v, []string{"Always", "IfNotPresent", "Never"}) },
		"pull-secrets":    func(v value) { s.PullSecrets = r.list(v, r.text) },
		"url":             func(v value) { s.URL = r.url(v) },
		"service-account": func(v value) { s.ServiceAccount = r.text(v) },
		"host-network":    func(v value) { s.HostNetwork = r.boolean(v) },
		"node-selector":   func(v value) { s.NodeSelector = r.texts(v) },
		"labels":          func(v value) { s.Labels = r.texts(v) },
		"annotations":     func(v value) { s.Annotations = r.texts(v) },
		"resources": func(v value) {
			r.block(v, fields{
				"requests": func(v value) { s.Requests = r.quantities(v) },
				"limits":   func(v value) { s.Limits = r.quantities(v) },
			})
		},
		"tolerations": func(v value) {
			r.items(v, func(item value) {
				parts := r.matching(item, taint, "a taint as kubectl writes it, such as dedicated=load:NoSchedule")
				s.Tolerations = append(s.Tolerations, Taint{parts[1], parts[2], parts[3]})
			})
		},
		"start-timeout": func(v value) {
			if s.StartTimeout, _ = time.ParseDuration(r.text(v)); s.StartTimeout < time.Second || s.StartTimeout > time.Hour {
				r.fail(v, "%s must be a time from 1s to 1h, such as 5m", v.key)
			}
		},
	})
	if s.Image == "" {
		r.fail(v, "senders needs an image that holds this breakertest; build one with make sender-image, and name it as senders.image")
	}
	return s
}

// matching gives the pattern's groups, which are empty after an error.
func (r *reader) matching(v value, pattern *regexp.Regexp, wanted string) []string {
	if groups := pattern.FindStringSubmatch(r.text(v)); groups != nil {
		return groups
	}
	r.fail(v, "%s must be %s", v.key, wanted)
	return make([]string, 1+pattern.NumSubexp())
}

func (r *reader) texts(v value) map[string]string {
	texts := map[string]string{}
	r.entries(v, func(name string, entry value) { texts[name] = r.text(entry) })
	return texts
}

func (r *reader) quantities(v value) map[string]string {
	amounts := map[string]string{}
	r.block(v, fields{
		"cpu":    func(v value) { amounts["cpu"] = r.matching(v, quantity, "a number of cores, such as 1 or 500m")[0] },
		"memory": func(v value) { amounts["memory"] = r.matching(v, quantity, "a size such as 512Mi")[0] },
	})
	return amounts
}
