package steps

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/targets/load"
)

func usersFrom(w *words) runner.Action {
	if w.Intent.Users.File != "" {
		w.refuse("this scenario has its users from %s already; put all their values in one file", w.Intent.Users.File)
	}
	table, err := w.ReadUsers(w.next())
	if w.check(err); err == nil {
		w.Intent.Users = table
	}
	return alreadyDone
}

// checkNames refuses a request that would go out with a {name} in it.
func (w *words) checkNames(target load.Target) {
	table := w.Intent.Users
	if table == nil {
		return
	}
	w.check(table.Check(target.URL, users.URL))
	w.check(table.Check(string(target.Body), users.Plain))
	for _, values := range target.Header {
		w.check(table.Check(strings.Join(values, ", "), users.Header))
	}
}

var (
	keepWords = regexp.MustCompile(`^(JSON|header) "([^"]+)"(?: as "([^"]+)")?(?:,? and |, |$)`)
	lastName  = regexp.MustCompile(`([\pL_][\pL\pN_-]*)['\]]*$`)
)

func logsIn(w *words) runner.Action {
	logIn := runner.LogIn{Target: load.Target{Method: w.next(), URL: w.next(), Header: http.Header{}}, App: w.app()}
	for rest := w.next(); rest != "" && w.err == nil; {
		parts := keepWords.FindStringSubmatch(rest)
		if parts == nil {
			w.refuse(`%s is nothing to keep; write JSON "token" or header "X-Token", and after it as "name" if you like`, rest)
			break
		}
		logIn.Keeps, rest = append(logIn.Keeps, w.keep(parts[1], parts[2], parts[3])), rest[len(parts[0]):]
	}
	if takes, has := w.next() != "", w.step.DocString != ""; takes != has {
		w.refuse(`a body for this request needs both: the step ends in "with body:", and a doc string is under it`)
	}
	logIn.Target.Body = []byte(w.step.DocString)
	w.labelBody(&logIn.Target)
	w.NoteSecrets(logIn.Target)

	plan := load.Plan{Count: 1, Targets: []load.Target{logIn.Target}}
	w.check(plan.Check())
	w.checkNames(logIn.Target)
	w.Heavy = w.Heavy || len(w.Intent.Users.Rows) > heavyLoad
	w.Intent.Sends(logIn.App, plan, w.step.Line)
	w.Intent.LogsIn(logIn)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) { return s.LogIn(ctx, logIn) }
}

func (w *words) keep(kind, from, name string) runner.Keep {
	keep := runner.Keep{Name: name, Written: kind + ` "` + from + `"`}
	if kind == "header" {
		keep.Header = w.validHeaderName(from)
	} else {
		var err error
		keep.Path, err = judge.ParseJSONPath(from)
		w.check(err)
	}
	if last := lastName.FindStringSubmatch(from); last != nil {
		keep.Name = cmp.Or(name, last[1])
	}
	if !users.IsName(keep.Name) {
		w.refuse(`%s needs a name of letters, digits and _ . - to stand in braces; add: as "token"`, keep.Written)
	}
	return keep
}
