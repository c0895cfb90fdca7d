package scaffold

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type claims = map[string]json.RawMessage

// encode is only given values that always have a JSON form.
func encode[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// grants are what the app's access rules ask for.
type grants struct {
	roles, scopes []string
	// prefixed says that the app's code puts ROLE_ before the names in a token.
	prefixed bool
}

var (
	accessRule = regexp.MustCompile(`\b(has(?:Any)?(?:Role|Authority|Scope)|RolesAllowed|Secured)\s*\(([^()]*)`)
	ruleName   = regexp.MustCompile(`["']([\w:./-]+)["']|\b([A-Z][A-Z_]+)\b`)
)

func (d *draft) grants() grants {
	sources := d.code.sources()
	g := grants{prefixed: sources.mentions(`"ROLE_"`, `"ROLE_$`)}
	for _, rule := range d.code.find(accessRule) {
		for _, match := range ruleName.FindAllStringSubmatch(rule[2], -1) {
			name := cmp.Or(match[1], sources.stringOf(match[2]), match[2])
			scope, isScope := strings.CutPrefix(name, "SCOPE_")
			role := strings.TrimPrefix(name, "ROLE_")
			switch {
			case isScope || strings.HasSuffix(rule[1], "Scope"):
				g.scopes = append(g.scopes, scope)
			case g.prefixed || role == name && strings.HasSuffix(rule[1], "Authority"):
				g.roles = append(g.roles, role)
			default:
				g.roles = append(g.roles, "ROLE_"+role)
			}
		}
	}
	slices.Sort(g.roles)
	slices.Sort(g.scopes)
	g.roles, g.scopes = slices.Compact(g.roles), slices.Compact(g.scopes)
	return g
}

var (
	tokenCode = []string{"Jwt", "JWT", "Claims"}
	// claimRead gives a cast, the call, the claim's name, and what follows that may tell its type.
	claimRead = regexp.MustCompile(`(\(\s*(?:List|Collection|String|Integer|Long|Number|Boolean)\b[^()]*\)\s*)?[\w.]*?` +
		`((?i:claims?|payload|body)(?:\(\)|\(\w+\))?\s*(?:\.get\(|\[)|get\w*Claim\w*(?:<[^()]*>)?\(|setAuthoritiesClaimName\()\s*("[^"\n]+"|[\w.]+)\s*(,\s*\w+|\)\s*\.as\w+|[\])]\s*as\??\s+\w+)?`)
	claimRequired = regexp.MustCompile(`\b(?:require|with)(Issuer|Audience)\(\s*("[^"\n]+"|[\w.]+)\s*\)`)
	numericSub    = regexp.MustCompile(`(?:parseLong|parseInt|Long\.valueOf|Integer\.valueOf)\(.*getSubject\(|[sS]ubject(?:\(\))?\.to(?:Long|Int)\(`)
	uuidSub       = regexp.MustCompile(`UUID\.fromString\(.*[sS]ubject`)
	// registered claims are the signer's to fill in.
	registered = []string{"iss", "sub", "aud", "exp", "iat", "nbf"}
)

const someUUID = "00000000-0000-4000-8000-000000000001"

// guessClaims adds to the known ones each claim that the code reads, with a value that it would let pass.
func (d *draft) guessClaims(known claims) claims {
	all, g := claims{}, d.grants()
	reading := d.code.sources().with(tokenCode...)
	for _, match := range reading.find(claimRead) {
		if name := d.resolve(d.code.sources().stringOf(match[3])); name != "" && !slices.Contains(registered, name) && all[name] == nil {
			all[name] = g.claim(name, match[1]+match[2]+match[4])
		}
	}
	if name := d.value(resourceServer + ".jwt.authorities-claim-name"); name != "" {
		g.prefixed = g.prefixed || d.value(resourceServer+".jwt.authority-prefix") == "ROLE_"
		all[name] = encode(g.list())
	}
	if d.code.mentions("realm_access") {
		all["realm_access"] = g.claim("realm_access", "")
	}
	if len(g.roles) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(all)), roleClaim.MatchString) {
		all["roles"] = encode(g.list())
	}
	if len(g.scopes) > 0 {
		all["scope"] = encode(strings.Join(g.scopes, " "))
	}
	for _, match := range reading.find(claimRequired) {
		if value := d.resolve(reading.stringOf(match[2])); value != "" && !strings.Contains(value, "${") {
			all[strings.ToLower(match[1][:3])] = encode(value)
		}
	}
	switch {
	case len(reading.find(numericSub)) > 0:
		all["sub"] = encode("1")
	case len(reading.find(uuidSub)) > 0:
		all["sub"] = encode(someUUID)
	}
	maps.Copy(all, known)
	return all
}

// list has the roles as a token would name them. An app that names none in a rule may still want one.
func (g grants) list() []string {
	if len(g.roles) == 0 {
		return []string{"ADMIN", "USER"}
	}
	roles := slices.Clone(g.roles)
	if g.prefixed {
		for i, role := range roles {
			roles[i] = strings.TrimPrefix(role, "ROLE_")
		}
	}
	return roles
}

var (
	roleClaim = regexp.MustCompile(`(?i)role|^auth$|authorit|groups?$|permission|_access$`)
	idClaim   = regexp.MustCompile(`(^|_|^u)id$|I[dD]$`)
)

// claim makes up a value from a claim's name, and from the code around the place that reads it.
func (g grants) claim(name, usage string) json.RawMessage {
	type access struct {
		Roles []string `json:"roles"`
	}
	isList := containsAny(usage, "List", "Collection", "Array", "Authorities")
	switch lower := strings.ToLower(name); {
	case name == "realm_access":
		return encode(access{g.list()})
	case name == "resource_access":
		return encode(map[string]access{"account": {g.list()}})
	case roleClaim.MatchString(name) && (isList || strings.HasSuffix(name, "s") && !strings.Contains(usage, "String")):
		return encode(g.list())
	case roleClaim.MatchString(name) && (strings.HasSuffix(name, "s") || name == "auth"):
		return encode(strings.Join(g.list(), ","))
	case roleClaim.MatchString(name):
		// Sorted, so an administrator's role tends to come first.
		return encode(g.list()[0])
	case isList:
		return encode([]string{"breakertest"})
	case containsAny(usage, "Long", "Int", "Number"):
		return encode(1)
	case strings.Contains(usage, "Boolean"):
		return encode(true)
	case strings.Contains(lower, "email"):
		return encode("breakertest@example.invalid")
	case strings.HasSuffix(lower, "type") || lower == "token_use":
		return encode("access")
	case idClaim.MatchString(name):
		return encode("1")
	}
	return encode("breakertest")
}
