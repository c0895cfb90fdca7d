package plan_test

import (
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/plan"
)

func TestAStepIsReadAsItIsTyped(t *testing.T) {
	for _, typed := range []string{`"a" hangs`, `Given "a" hangs`, `  when  "a" hangs `, "\ufeffAnd \"a\" hangs\r\n", `* "a" hangs`} {
		if step, err := plan.ParseStep(typed); err != nil || step.Text != `"a" hangs` {
			t.Errorf("%q gives %q, %v", typed, step.Text, err)
		}
	}
	if step, err := plan.ParseStep("body:\r\n  \"\"\"\r\n  a\r\n   b\r\n  \"\"\""); err != nil || step.DocString != "a\n b" {
		t.Errorf("the doc string is %q, %v", step.DocString, err)
	}
	if step, err := plan.ParseStep("mix:\n| share |\n| 80% |"); err != nil || len(step.Table) != 2 {
		t.Errorf("the table is %v, %v", step.Table, err)
	}
}

func TestWhatIsNotOneStepIsRefused(t *testing.T) {
	for typed, want := range map[string]string{
		" ":                          "is empty",
		"one\nAnd two":               "more than one step",
		"one\nScenario: b\n* two":    "more than one step",
		"body:\n\"\"\"\nnever ended": "never closed",
		"\xff":                       "not UTF-8",
	} {
		if _, err := plan.ParseStep(typed); err == nil || !strings.Contains(err.Error(), want) || strings.HasPrefix(err.Error(), "step:") {
			t.Errorf("%q gives %v, want %q and no place", typed, err, want)
		}
	}
}
