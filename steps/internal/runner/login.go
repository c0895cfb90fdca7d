package runner

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// LogIn is a first request of each user, and what is kept of its response.
type LogIn struct {
	App    string
	Target load.Target
	Keeps  []Keep
}

// Keep is a value of a response, from a header or else from its JSON.
type Keep struct {
	Name, Header string
	Path         judge.JSONPath
	// Written is such as JSON "token".
	Written string
}

// from gives cookies in the form in which a request carries them.
func (k Keep) from(r record.Request) (value string, found bool) {
	if k.Header == "" {
		value = k.Path.Text(r)
	} else if value = judge.HeaderValue(r.Header, k.Header); strings.EqualFold(k.Header, "Set-Cookie") {
		var cookies []string
		for line := range strings.Lines(r.Header) {
			if cookie, is := strings.CutPrefix(strings.TrimSpace(line), "Set-Cookie: "); is {
				pair, _, _ := strings.Cut(cookie, ";")
				cookies = append(cookies, pair)
			}
		}
		value = strings.Join(cookies, "; ")
	}
	answered := r.Break == record.Unbroken && r.Status < http.StatusBadRequest && r.Source != record.FromFallback
	return value, answered && value != "" && httpguts.ValidHeaderFieldValue(value)
}

// opaqueValue is a JSON string that may be a credential, whatever its key.
var opaqueValue = regexp.MustCompile(`: ?"([\w.~+/=-]{12,})"`)

// hide has all that a log-in's response may hold masked, before the response is recorded.
func (l LogIn) hide(r record.Request, mask func(string)) {
	secrets := secretname.In(r.Body)
	for _, match := range opaqueValue.FindAllStringSubmatch(r.Body, -1) {
		if r.Status < http.StatusBadRequest && strings.ContainsFunc(match[1], unicode.IsDigit) && strings.ContainsFunc(match[1], unicode.IsLetter) {
			secrets = append(secrets, match[1])
		}
	}
	for _, keep := range l.Keeps {
		value, _ := keep.from(r)
		secrets = append(secrets, value)
		if strings.EqualFold(keep.Header, "Set-Cookie") {
			secrets = append(secrets, secretname.InHeader(http.Header{"Cookie": {value}})...)
		}
	}
	for _, secret := range secrets {
		mask(secret)
	}
}

// logInClients keeps the log-ins within any default bulkhead or pool.
const logInClients = 8

// LogIn sends the request for each user, and gives the users what it keeps.
func (s *Session) LogIn(ctx context.Context, logIn LogIn) (judge.Finding, error) {
	table := s.users
	if table == nil {
		table = users.Anonymous()
	}
	count := len(table.Rows)
	f := s.newFlow(int(s.run.traffic.Add(1)), logIn.App, load.Plan{Targets: []load.Target{logIn.Target}, Count: int64(count), Clients: min(count, logInClients)}, 0)
	values := make([][]string, len(logIn.Keeps))
	for i := range values {
		values[i] = make([]string, count)
	}
	var lacking int
	var failure string
	f.logsIn, f.judged, f.listener = true, true, func(r *record.Request) {
		logIn.hide(*r, s.Secret)
		for i, keep := range logIn.Keeps {
			var found bool
			if values[i][r.Seq], found = keep.from(*r); found {
				continue
			}
			if lacking++; failure == "" {
				failure = fmt.Sprintf("%s got no %s to keep: %s", table.Who(int(r.Seq)), keep.Written, judge.Response(*r, s.Mask()))
			}
			break
		}
	}
	if err := s.launch(ctx, f); err != nil {
		return judge.Finding{}, err
	}
	finding, err := s.await(ctx, f)
	if err != nil || finding.Verdict != record.Passed {
		return finding, err
	}
	if lacking > 0 {
		return judge.That(false, "a value for each user", fmt.Sprintf("%d of %s had none; %s", lacking, judge.Plural(count, "user"), failure)), nil
	}
	for i, keep := range logIn.Keeps {
		table = table.With(keep.Name, values[i])
	}
	s.users = table
	return finding, s.Amend()
}

// loggedIn gives the uses as their first user sends them. It leaves out one whose log-in may not be tried or
// gives nothing, since its scenario will tell why.
func (s *stage) loggedIn(ctx context.Context, uses []use) (ready []use, err error) {
	tables := map[*users.Table]*users.Table{}
	for _, u := range uses {
		table, known := tables[u.users]
		if !known && u.users != nil {
			if table, err = s.logInFirstUser(ctx, u); err != nil {
				return nil, err
			}
			tables[u.users] = table
		}
		if u.target = forFirstUser(u.target, table); table != nil || u.users == nil {
			ready = append(ready, u)
		}
	}
	return ready, nil
}

func (s *stage) logInFirstUser(ctx context.Context, u use) (*users.Table, error) {
	table := u.users
	for _, logIn := range u.logIns {
		target := forFirstUser(logIn.Target, table)
		if !s.mayTry(use{app: logIn.App, target: target}, s.way(logIn.App, target)) {
			return nil, nil
		}
		requests, err := send(ctx, load.Plan{Targets: []load.Target{s.address(logIn.App, target)}, Count: 1, Clients: 1, TLS: s.Apps[logIn.App].TLS})
		if err != nil {
			return nil, err
		}
		logIn.hide(requests[0], s.mask)
		for _, keep := range logIn.Keeps {
			value, found := keep.from(requests[0])
			if !found {
				return nil, nil
			}
			table = table.With(keep.Name, []string{value})
		}
	}
	return table, nil
}

// beforeLogIn gives the uses that need none, as their first user sends them.
func beforeLogIn(uses []use) []use {
	uses = slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return len(u.logIns) > 0 })
	for i, u := range uses {
		uses[i].target = forFirstUser(u.target, u.users)
	}
	return uses
}
