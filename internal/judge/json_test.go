package judge

import (
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

func TestJSONPathsAndValues(t *testing.T) {
	const body = `{"price":1.0,"id":9007199254740993,"code":"1.0","a.b":{"x-y":true},"$ref":null,"items":[{"id":1,"tags":["a"]},{"id":2}]}`
	requests := these(record.Request{Status: 200, Body: body, BodySize: int64(len(body))})
	for claim, holds := range map[string]bool{
		"$": true, "$.price": true, "$['price']": true, "$ref": true, "$.cost": false, "items[2]": false,
		"price = 1": true, "price = 1.00": true, "price = 1e0": true, "price = 1.1": false, "price = one": false,
		"id = 9007199254740993": true, "id = 9007199254740992": false, "code = 1.0": true, "code = 1": false,
		"items.1.id = 2": true, "items[1].id = 2": true, "$.items[0].tags[0] = a": true, "$.items.1.id = 2": true,
		"items.# = 2": true, "items.length() = 2": true, "$.items.size() = 3": false,
		"$['a.b'].x-y = true": true, `a\.b.x-y = true`: true, `items[0] = {"tags": ["a"], "id": 1.0}`: true, "items[0].tags = []": false,
		"items.#.id = [1, 2]": true, "items.#.name": false, "items.#(id==2).id = 2": true, "items.#(id==3)#": false,
	} {
		text, value, compared := strings.Cut(claim, " = ")
		var want *string
		if compared {
			want = &value
		}
		f := Count(requests, Every, HasJSON(testenv.Must(ParseJSONPath(text))(t), want, unmasked{}), "")
		wantVerdict(t, claim, f, That(holds, "", "").Verdict)
	}
}

func TestAJSONPathThatCouldMatchNothingIsRefused(t *testing.T) {
	for _, path := range []string{
		"$..id", "$.items[*].id", "$.*", "items[-1]", "items.-1", "items[0", "items[]", "items[a]", "items[0]id", "$.items[?(@.id==1)]",
		"a..b", ".a", "a.", "$.", "/a/b", " a", "a ", "a == 1", "{a,b}", "!true", "a.max()",
	} {
		if _, err := ParseJSONPath(path); err == nil {
			t.Errorf("%q is taken", path)
		}
	}
}
