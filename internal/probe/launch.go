// Package probe is the Java agent that the harness adds to each JVM it starts, and the client that asks
// it what is in force.
package probe

// Launch is what the agent is told as its JVM starts.
type Launch struct {
	// Host and Port are where the agent listens, as the app sees it. Every call needs the Token.
	Host  string
	Port  int
	Token string
	Fence Fence
}

// Fence decides every TCP connection that the app opens. Addresses are "host:port" in lower case,
// where the port may be * for any.
type Fence struct {
	// Redirects lead from an address that the app may dial to where its stand-in listens.
	Redirects map[string]string
	// Allowed are dialled as they are: the stand-ins themselves, and services that are real.
	Allowed []string
	// Trust is a PEM certificate that the JVM accepts besides its own, for mocks of https addresses.
	Trust string
}
