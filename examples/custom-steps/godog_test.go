package example

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cucumber/godog"

	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps"
)

// initializeScenario is an ordinary godog initializer. Its state is made anew for each scenario.
func initializeScenario(sc *godog.ScenarioContext) {
	var tenant string
	sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
		steps.ScenarioFrom(ctx).SetHeader("X-Suite", "example")
		return ctx, nil
	})
	sc.Given(`^I work for "([^"]+)"$`, func(ctx context.Context, name string) {
		tenant = name
		steps.ScenarioFrom(ctx).SetHeader("X-Tenant", tenant)
	})
	sc.When(`^the assistant fails (\d+) chats$`, func(chats int) godog.Steps {
		return godog.Steps{`"ai-service" answers 500`, fmt.Sprintf(`I send %d requests to "GET /api/ai/chat"`, chats)}
	})
	sc.Then(`^my company got these statuses:$`, func(ctx context.Context, table *godog.Table) error {
		responses, err := steps.ScenarioFrom(ctx).Responses(ctx)
		for _, row := range table.Rows[1:] {
			status, want := row.Cells[0].Value, row.Cells[1].Value
			same := slices.DeleteFunc(slices.Clone(responses), func(r record.Request) bool { return fmt.Sprint(r.Status) != status })
			if strconv.Itoa(len(same)) != want {
				godog.T(ctx).Errorf("%s got status %s %d times", tenant, status, len(same))
			}
		}
		return err
	})
}
