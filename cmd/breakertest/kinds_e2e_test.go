package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// kind is a module of testdata/kinds. Its own scenarios are in testdata/kinds-features.
type kind struct {
	module string
	// inJava is the breaker whose window of 20 in the file is 4 in force. Those inFile have one of 3.
	inJava string
	inFile []string
	// paths are those of the routes that are written in Java.
	paths []string
}

var (
	// Its routes have no ids. Every path needs a JWT from an issuer, the actuator's too.
	library = kind{"webflux-gateway", "books", []string{"reviews"}, []string{"/library/books/**", "/library/reviews/{id}"}}
	// One route has no id. Its own filter wants a JWT that is signed with a secret, on the actuator's paths too.
	travel = kind{"webmvc-gateway", "flights", []string{"hotels"}, []string{"/travel/flights/**", "/travel/hotels/{id}"}}
	// It has no actuator, and one of its endpoints calls two upstreams.
	checkout = kind{"service", "payments", []string{"stock", "PricesofLong"}, nil}
)

// project is a built module, in which a user runs breakertest.
type project struct {
	folder
	kind
	runtime string
}

// Each kind meets each Boot line and each runtime. What does not hang on the kind is tried on one.
func TestEachKindIsAdoptedWithNoEdit(t *testing.T) {
	type trial struct {
		kind          kind
		runtime       string
		before, after func(project)
	}
	for _, line := range []struct {
		boot       string
		mavenFlags []string
		trials     []trial
	}{
		{"boot3", nil, []trial{
			{library, "process", project.explainsWhatIsInForce, nil},
			{travel, "container", project.explainsWhatIsInForce, nil},
			{checkout, "process", project.checksAFlawedService, nil},
		}},
		{"boot4", []string{"--activate-profiles", "boot4"}, []trial{
			{library, "container", project.checksAFlawedGateway, project.runsAsAnImage},
			{travel, "process", project.checksAWebMVCGateway, project.stopsOnceWithoutAToken},
			{checkout, "container", project.explainsWhatIsInForce, nil},
		}},
	} {
		t.Run(line.boot, func(t *testing.T) {
			needsRuntime(t, "process")
			root := newFolder(t)
			testenv.Check(t, os.CopyFS(root.dir, os.DirFS("testdata/kinds")))
			root.start(append([]string{"mvn", "--batch-mode", "--quiet", "package"}, line.mavenFlags...)...).wantExit(0)
			for _, trial := range line.trials {
				t.Run(trial.kind.module+"/"+trial.runtime, func(t *testing.T) {
					needsRuntime(t, trial.runtime)
					t.Parallel()
					p := project{newFolder(t).withBuilds(), trial.kind, trial.runtime}
					p.dir = filepath.Join(root.dir, p.module)
					for _, stage := range []func(project){trial.before, project.adopts, trial.after} {
						if stage != nil && !t.Failed() {
							stage(p)
						}
					}
				})
			}
		})
	}
}

func (p project) breakertest(args ...string) *invocation {
	return p.start(slices.Concat([]string{"breakertest"}, args, []string{"--runtime", p.runtime})...)
}

func (p project) adopts() {
	p.start("breakertest", "init").wantExit(0, "mock "+p.inJava)
	harnessFile := p.read("breakertest.yaml")
	p.breakertest("generate").wantExit(0)
	p.wantSettingsInForceGenerated()

	p.runsWithOwnFeature("features")
	p.wantEveryBreakerOpened()
	if p.read("breakertest.yaml") != harnessFile {
		p.t.Error("the harness file has changed since init wrote it")
	}
}

func (p project) wantSettingsInForceGenerated() {
	p.t.Helper()
	var generated string
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(p.dir, "features", "*.generated.feature")))(p.t) {
		generated += p.read(filepath.Join("features", filepath.Base(path)))
	}
	wanted := []string{p.inJava + ` opens at 3 failures in 4 calls`, `sliding-window-size 4, not the 20 of application.yml`}
	for _, breaker := range p.inFile {
		wanted = append(wanted, breaker+` opens at 2 failures in 3 calls`)
	}
	for _, want := range wanted {
		if !regexp.MustCompile(want).MatchString(generated) {
			p.t.Fatalf("no generated feature matches %s:\n%s", want, generated)
		}
	}
}

// runsWithOwnFeature runs the paths and the kind's own scenarios, one of which has the app dial a forbidden port.
func (p project) runsWithOwnFeature(paths ...string) {
	port := forbiddenPort(p.t)
	p.write("own.feature", string(testenv.Must(os.ReadFile(filepath.Join("testdata", "kinds-features", p.module+".feature")))(p.t)))
	p.replace("own.feature", "FORBIDDEN_PORT", port)

	refused := "localhost:" + port
	run := p.breakertest(append([]string{"run", "own.feature"}, paths...)...)
	run.wantExit(0, refused)
	run.wantNothingLeft(p.runtime)
	p.wantReport("out", record.Passed)
	if !strings.Contains(p.read("out/report.html"), refused) {
		p.t.Errorf("the report does not name %s", refused)
	}
	var recorded []string
	for entry, err := range record.Read(filepath.Join(p.dir, "out")) {
		testenv.Check(p.t, err)
		if refusal, ok := entry.(record.Refusal); ok {
			recorded = append(recorded, refusal.Address)
		}
	}
	if recorded = slices.Compact(recorded); !slices.Equal(recorded, []string{refused}) {
		p.t.Errorf("the fence refused %v, want only %s", recorded, refused)
	}
}

func (p project) wantEveryBreakerOpened() {
	p.t.Helper()
	opened := map[string]bool{}
	for _, scenario := range gjson.Get(p.read("out/summary.json"), `scenarios.#(file%"*.generated.feature")#`).Array() {
		for _, breaker := range scenario.Get(`transitions.#(to=="OPEN")#.breaker`).Array() {
			opened[breaker.Str] = true
		}
	}
	for _, breaker := range append([]string{p.inJava}, p.inFile...) {
		if !opened[breaker] {
			p.t.Errorf("no generated scenario opened %s; they opened %v", breaker, opened)
		}
	}
}

// explainsWhatIsInForce runs before there is a harness file, and must write none.
func (p project) explainsWhatIsInForce() {
	explain := p.start("sh", "-c", "exec breakertest explain --live --format json --runtime "+p.runtime+" >live.json")
	explain.wantExit(0)
	explain.wantNothingLeft(p.runtime)
	if _, err := os.Stat(filepath.Join(p.dir, "breakertest.yaml")); err == nil {
		p.t.Error("explain wrote a harness file")
	}

	live := gjson.Parse(p.read("live.json"))
	window := live.Get("breakers." + p.inJava + ".sliding-window-size")
	if window.Get("value").Int() != 4 || window.Get("in-files").Int() != 20 {
		p.t.Errorf("the window of %s is %s, want 4 in force and 20 in the files", p.inJava, window)
	}
	for _, breaker := range p.inFile {
		window := live.Get("breakers." + breaker + ".sliding-window-size")
		if window.Get("value").Int() != 3 || !strings.Contains(window.Get("origin").Str, "application.yml:") {
			p.t.Errorf("the window of %s is %s, want the 3 of application.yml", breaker, window)
		}
	}
	for _, path := range p.paths {
		if routes := live.Get("routes").Raw; !strings.Contains(routes, path) {
			p.t.Errorf("no route has %s: %s", path, routes)
		}
	}
}

func (p project) runsAsAnImage() {
	image := imageOf(p.t, filepath.Join(p.dir, "target", p.module+"-1.jar"))
	testenv.Check(p.t, os.RemoveAll(filepath.Join(p.dir, "target")))
	p.replace("breakertest.yaml", `jar: .*`, "image: "+image)
	p.runsWithOwnFeature()
}

func (p project) stopsOnceWithoutAToken() {
	p.replace("breakertest.yaml", `(?m)^token:\n(  .*\n)+`, "")
	run := p.breakertest("run")
	run.wantExit(2, "401", "token")
	run.wantNothingLeft(p.runtime)
	if said := strings.Count(run.output(), "Show your ticket first"); said != 1 {
		p.t.Errorf("the filter's answer is quoted %d times, want once", said)
	}
	if played := regexp.MustCompile(`PASSED|FAILED`).FindString(run.output()); played != "" {
		p.t.Errorf("a scenario has %s, and none should have run", played)
	}
}
