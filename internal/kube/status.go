package kube

import (
	"fmt"
	"strings"

	core "k8s.io/api/core/v1"
)

// These and the texts below follow the word "pod" and its name.
const (
	deleted       = "was deleted"
	stillStarting = "was still starting; if its image is slow to pull, raise senders.start-timeout"
)

// badUsage is the exit code of a breakertest that does not know its arguments, among other errors.
const badUsage = 2

// obstacle says why a pod is not running, if it is not, and whether waiting is of no use.
func obstacle(pod *core.Pod) (what string, final bool) {
	if what := ending(pod); what != "" {
		return what, true
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == core.PodScheduled && condition.Status == core.ConditionFalse {
			return "was never scheduled: " + brief(condition.Message), false
		}
	}
	switch state := stateOf(pod); {
	case state.Running != nil:
		return "", false
	case pod.Spec.NodeName == "":
		return "was never scheduled", false
	case state.Waiting != nil:
		detail := fmt.Sprintf("(%s): %s", state.Waiting.Reason, brief(state.Waiting.Message))
		switch state.Waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			// The kubelet tries a pull again soon, and backs off if that fails too.
			return "cannot pull its image " + detail + "; check senders.image, pull-policy and pull-secrets", state.Waiting.Reason != "ErrImagePull"
		case "CreateContainerConfigError", "CreateContainerError":
			return "cannot make its container " + detail, false
		}
	}
	return stillStarting, false
}

// ending says how a pod ended, or is empty if it has not.
func ending(pod *core.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == core.DisruptionTarget && condition.Status == core.ConditionTrue {
			return fmt.Sprintf("was evicted (%s): %s", condition.Reason, brief(condition.Message))
		}
	}
	switch end := stateOf(pod).Terminated; {
	case pod.DeletionTimestamp != nil:
		return deleted
	case end == nil && pod.Status.Phase == core.PodFailed:
		return fmt.Sprintf("failed (%s): %s", pod.Status.Reason, brief(pod.Status.Message))
	case end == nil:
		return ""
	case end.Reason == "OOMKilled":
		return "ran out of memory; raise senders.resources.limits.memory"
	case end.Reason == "StartError", end.ExitCode == badUsage && strings.Contains(end.Message, "--help"):
		return "has another version of breakertest, or none: " + brief(end.Message) + "; build senders.image from this version"
	default:
		return strings.TrimSuffix(fmt.Sprintf("ended with exit code %d: %s", end.ExitCode, brief(end.Message)), ": ")
	}
}

func stateOf(pod *core.Pod) core.ContainerState {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == containerName {
			return container.State
		}
	}
	return core.ContainerState{}
}

func brief(message string) string {
	return fmt.Sprintf("%.400s", strings.TrimSuffix(strings.Join(strings.Fields(message), " "), "."))
}
