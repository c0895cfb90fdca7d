package probe

import "regexp"

var (
	noInstrument = regexp.MustCompile(`Module java\.instrument not found|Could not find agent library instrument`)
	agentFailure = regexp.MustCompile(`(?m)^breakertest's probe cannot attach: (.*\S)`)
	jvmRefusal   = regexp.MustCompile(`(?m)^.*(Error opening zip file or JAR manifest missing|processing of -javaagent failed).*$`)
)

// CannotAttach reads in a JVM's output why the agent did not start, or gives "". The JVM may have
// ended for that reason, and would start without the agent.
func CannotAttach(log string) (why string) {
	if noInstrument.MatchString(log) {
		return "its Java runtime lacks the module java.instrument; add that to jlink's --add-modules"
	}
	if match := agentFailure.FindStringSubmatch(log); match != nil {
		return match[1]
	}
	if line := jvmRefusal.FindString(log); line != "" {
		return "its JVM refused the agent: " + line
	}
	return ""
}
