package lint

// The ids of the findings that only the running app can show.
const (
	FallbackMissing    = "fallback-missing"
	FallbackMethod     = "fallback-method"
	BreakerNeverCalled = "breaker-never-called"
	SettingOverridden  = "setting-overridden"
	UnguardedCall      = "unguarded-call"
	FallbackSuccess    = "fallback-success"
	ScenarioFailed     = "scenario-failed"
)

// LiveRules describes the findings that check adds to those of Rules.
func LiveRules() []Rule {
	return []Rule{
		{
			ID: FallbackMissing, Severity: Warning, Summary: "The fallback leads nowhere.",
			Doc: "Nothing in the app answers at the path that a breaker forwards to, so during an outage clients get 404.",
		},
		{
			ID: FallbackMethod, Severity: Warning, Summary: "The fallback doesn't take a method that the route does.",
			Doc: "A forward keeps the request's method, so the others get 404 or 405 during an outage. GET, POST, PUT, PATCH and " +
				"DELETE are tried, where a healthy request with that method reaches the upstream.",
		},
		{
			ID: BreakerNeverCalled, Severity: Warning, Summary: "A declared breaker saw no call, though every entry point was exercised.",
			Doc: "An annotation does nothing without AspectJ, or on a method that its own bean calls, and Feign makes breakers only when told " +
				"to. It is a note if every upstream call has a breaker, since a job or a listener may use this one.",
		},
		{
			ID: SettingOverridden, Severity: Warning, Summary: "A value in a file is not the one in force.",
			Doc: "Most often a `Customizer` bean wins over `configs.default`. It is a note if another breaker does get the value.",
		},
		{
			ID: UnguardedCall, Severity: Warning, Summary: "An upstream call has no breaker, or nothing ends it when it hangs.",
			Doc: "A hang is tried where a breaker has no time limit and the files set no timeout for a client. It is watched for 11s, " +
				"and with `--slow` for 65s, which is past Feign's default.",
		},
		{
			ID: FallbackSuccess, Severity: Note, Summary: "A fallback answers 200 during an outage.",
			Doc: "That may be meant, but clients, caches and dashboards then cannot tell an outage from a real answer.",
		},
		{
			ID: ScenarioFailed, Severity: Warning, Summary: "The app does not do what its settings say.",
			Doc: "A scenario that was written from the settings in force failed, so something that they do not show has a part in it.",
		},
	}
}
