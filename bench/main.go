//go:build linux

// Bench measures the built breakertest, with recording on, beside wrk, k6 and the vegeta CLI.
// Each has one core, and nginx on loopback has another.
//
//	go run ./bench [-breakertest PATH] [-rounds N] [MEASURE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

type measure struct {
	name string
	run  func(*rig, context.Context) error
}

var measures = []measure{
	{"flat", (*rig).flatOut},
	{"mix", (*rig).mix},
	{"capacity", (*rig).capacity},
	{"rate", (*rig).holdRate},
	{"overload", (*rig).overload},
	{"memory", (*rig).memory},
	// Last, because it swells this process, and Linux counts that toward a later child's peak.
	{"hang", (*rig).hang},
}

func main() {
	binary := flag.String("breakertest", "bin/breakertest", "the binary to measure")
	rounds := flag.Int("rounds", 3, "how many times the contenders take turns")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *binary, max(*rounds, 1), flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, rounds int, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	rig, err := newRig(ctx, binary, rounds)
	if err != nil {
		return err
	}
	defer rig.close()
	for _, measure := range chosen {
		if err := measure.run(rig, ctx); err != nil {
			return fmt.Errorf("%s: %w", measure.name, err)
		}
	}
	return nil
}

func choose(names []string) ([]measure, error) {
	if len(names) == 0 {
		return measures, nil
	}
	var known []string
	for _, measure := range measures {
		known = append(known, measure.name)
	}
	var chosen []measure
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no measure %q: choose from %v", name, known)
		}
		chosen = append(chosen, measures[i])
	}
	return chosen, nil
}
