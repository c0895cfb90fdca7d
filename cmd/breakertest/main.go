// Command breakertest proves that a Spring app's circuit breakers, timeouts and fallbacks
// do what its team believes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/internal/version"
	"github.com/breakertest/breakertest/steps"
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Check    checkCommand    `cmd:"" help:"Start a built Spring project, and list what is wrong with its breakers, with proof."`
	Demo     demoCommand     `cmd:"" help:"Run the headline features on the bundled reference system."`
	Run      runCommand      `cmd:"" help:"Run features against your app."`
	Up       upCommand       `cmd:"" help:"Keep the system running, for curl, 'do' and quick runs."`
	Do       doCommand       `cmd:"" help:"Play one step on the system that is up."`
	Down     downCommand     `cmd:"" help:"Stop the system that is up."`
	Steps    stepsCommand    `cmd:"" help:"List the sentences that scenarios can use."`
	Explain  explainCommand  `cmd:"" help:"Show the settings in force for each route and breaker, and where each comes from."`
	Lint     lintCommand     `cmd:"" help:"Find the traps in a Spring config."`
	Tune     tuneCommand     `cmd:"" help:"Predict a breaker's false trips and time to detect under your traffic, and find better settings."`
	Generate generateCommand `cmd:"" help:"Write boundary scenarios for the settings in force."`
	Report   reportCommand   `cmd:"" help:"Draw one report from one or more saved runs."`
	Compare  compareCommand  `cmd:"" help:"Show what got better or worse between two runs; exit 1 if anything got worse."`
	Export   exportCommand   `cmd:"" help:"Print a run's requests for 'vegeta report' and 'vegeta plot'."`
	Init     initCommand     `cmd:"" help:"Write breakertest.yaml and a first feature for a Spring project."`
	Sender   senderCommand   `cmd:"" hidden:"" help:"Send load in a pod of 'run --senders'."`
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

const exitBadInput = 2

func main() { os.Exit(execute(os.Args[1:])) }

func catchSignals() (context.Context, func()) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

// surveyApp catches the signals only while there is an app to stop.
func surveyApp(options steps.Options, plan survey.Plan) (*survey.Survey, error) {
	ctx, stop := catchSignals()
	defer stop()
	return steps.Survey(ctx, options, plan)
}

func execute(args []string) int {
	// Only a command that takes a context catches the signals. They end any other at once.
	stop := func() {}
	defer func() { stop() }()
	interruptible := func() (ctx context.Context, _ error) {
		ctx, stop = catchSignals()
		return ctx, nil
	}

	parser := kong.Must(&cli{},
		kong.Name("breakertest"),
		kong.Description("Proves that a Spring app's circuit breakers, timeouts and fallbacks do what you believe.\n\n"+
			"Exit codes: 0 passed, 1 failed, 2 bad input or a missing prerequisite, 3 inconclusive."),
		kong.Vars{"version": version.String()},
		kong.BindToProvider(interruptible),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "breakertest: %v; see breakertest --help\n", err)
		withdrawShard(args)
		return exitBadInput
	}
	err = command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "breakertest: %s\n", printable.Text(err.Error()))
		return exitBadInput
	}
	return 0
}
