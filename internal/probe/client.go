package probe

import (
	"context"
	"time"
)

// Status is what the agent can tell from the moment that the JVM starts.
type Status struct {
	// Ready is set once Spring has started and its runners have returned.
	Ready bool
	// Blind says why the agent cannot read this app, and Unfenced why it cannot fence it in.
	Blind, Unfenced string
	// NativeTransportOff is set when the app has Netty's native transport, which the fence switched off.
	NativeTransportOff bool
	// Compiling is the time that the JIT compiler has taken so far. It is 0 until the app is Ready.
	Compiling time.Duration
}

// Reading is a breaker at one moment. The counts describe its window, and a rate is -1 before the minimum.
type Reading struct {
	State                                       string
	FailureRate, SlowCallRate                   float64
	FailureRateThreshold, SlowCallRateThreshold float64
	Calls, Failed, Slow, Rejected               int64
}

// Event is something that a breaker did.
type Event struct {
	Breaker string
	// Type is Resilience4j's name, such as SUCCESS, ERROR, NOT_PERMITTED or STATE_TRANSITION.
	Type string
	// At is on the app's clock; see Clock.
	At time.Duration
	// Took is how long the call lasted, by the breaker's own measure.
	Took time.Duration
	// Error is the exception's class and message, and Causes the classes of its causes.
	Error  string
	Causes []string
	// From and To are the states of a STATE_TRANSITION.
	From, To string
	// Attack and Seq are the X-Vegeta headers of the request that the thread was serving, if it was.
	Attack, Seq string
}

// Label is the X-Vegeta headers of a request.
type Label struct{ Attack, Seq string }

// Slate is how Reset left an app.
type Slate struct {
	// SeesErrorPages says that News tells of every one from now on.
	SeesErrorPages bool
	// Rewound are the services whose load balancer will pick its first instance next.
	Rewound []string
}

// Refusal is an address that the fence kept the app from.
type Refusal struct {
	// Address is "host:port", with the name that the app asked for.
	Address string
	// Count is the number of attempts since the JVM started.
	Count int64
}

// News is what has happened since the last call of Drain.
type News struct {
	// Events are in the order of their times. Lost counts those that the agent had no room for.
	Events []Event
	Lost   int64
	// ErrorPages are the harness's requests that Spring's error handling answered.
	ErrorPages []Label
	// Breakers were read before the events were taken.
	Breakers map[string]Reading
	// InFlight counts the requests that a servlet app is serving.
	InFlight int
	// Refusals are all since the JVM started.
	Refusals []Refusal
}

// Clock relates the app's monotonic clock to this process's.
type Clock struct {
	// Zero is when the app's clock read zero, give or take Uncertainty.
	Zero        time.Time
	Uncertainty time.Duration
}

// Client talks to one agent.
type Client interface {
	Status(ctx context.Context) (Status, error)
	// Describe needs an app that is Ready.
	Describe(ctx context.Context) (App, error)
	// Bodies are made up from the classes that the app has loaded so far.
	Bodies(ctx context.Context) ([]Body, error)
	Drain(ctx context.Context) (News, error)
	// Reset closes and empties every breaker, rewinds the load balancers, and drops the events that have not been drained.
	Reset(ctx context.Context) (Slate, error)
	// ForceOpen makes every breaker reject its calls until Reset, those made in the meantime too. Their state
	// is OPEN, since FORCED_OPEN publishes no rejections.
	ForceOpen(ctx context.Context) error
	Clock(ctx context.Context) (Clock, error)
	// WallClock is the one that tells the date, so its Zero is 1970 if it agrees with ours.
	WallClock(ctx context.Context) (Clock, error)
	// Property is the value in force, with placeholders resolved, or empty.
	Property(ctx context.Context, key string) (string, error)
}
