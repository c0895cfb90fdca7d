package probe

import _ "embed"

//go:embed probe.jar
var jar []byte

// Jar is the agent, which `make probe` builds. Start it as -javaagent:JAR=FILE, where FILE holds a
// Launch's Settings, so that the token is on no command line.
func Jar() []byte { return jar }
