package kube

import (
	"maps"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	containerName = "sender"
	secretFolder  = "/secret"
	secretKey     = "sender.json"
	socketFolder  = "/socket"
	socket        = socketFolder + "/sender"

	// connectMargin is how long after the start's time limit the pods still wait for the coordinator.
	connectMargin = 30 * time.Second
	// An ended Job is kept for keptSeconds, in which a coordinator that still runs can read why it ended.
	keptSeconds  = 20
	graceSeconds = 5
	nonRootUser  = 65532
)

func (c *cluster) labels() map[string]string {
	labels := map[string]string{"app.kubernetes.io/name": "breakertest"}
	maps.Copy(labels, c.Labels)
	return labels
}

// job never replaces a pod. Its deadline ends it if the coordinator dies before the pods run.
func (c *cluster) job(name string, count int) *batch.Job {
	wait := c.StartTimeout + connectMargin
	return &batch.Job{
		ObjectMeta: meta.ObjectMeta{Name: name, Labels: c.labels()},
		Spec: batch.JobSpec{
			CompletionMode: new(batch.IndexedCompletion), Completions: new(int32(count)), Parallelism: new(int32(count)), BackoffLimitPerIndex: new(int32(0)),
			ActiveDeadlineSeconds: new(int64(wait.Seconds())), TTLSecondsAfterFinished: new(int32(keptSeconds)),
			Template: core.PodTemplateSpec{ObjectMeta: meta.ObjectMeta{Labels: c.labels(), Annotations: c.Annotations}, Spec: c.pod(name, wait)},
		},
	}
}

// pod meets the "restricted" Pod Security Standard, unless it is on the host's network.
func (c *cluster) pod(job string, wait time.Duration) core.PodSpec {
	pod := core.PodSpec{
		RestartPolicy: core.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		ServiceAccountName: c.ServiceAccount, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		NodeSelector: c.NodeSelector, HostNetwork: c.HostNetwork,
		SecurityContext: &core.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(nonRootUser)), SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
		},
		TopologySpreadConstraints: []core.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: core.LabelHostname, WhenUnsatisfiable: core.ScheduleAnyway,
			LabelSelector: &meta.LabelSelector{MatchLabels: map[string]string{batch.JobNameLabel: job}},
		}},
		Volumes: []core.Volume{
			{Name: "secret", VolumeSource: core.VolumeSource{Secret: &core.SecretVolumeSource{SecretName: job}}},
			{Name: "socket", VolumeSource: core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{Medium: core.StorageMediumMemory}}},
		},
		Containers: []core.Container{{
			Name: containerName, Image: c.Image, ImagePullPolicy: core.PullPolicy(c.PullPolicy),
			Command:                  []string{"breakertest", "sender", "serve", socket, secretFolder + "/" + secretKey, wait.String()},
			Resources:                core.ResourceRequirements{Requests: quantities(c.Requests), Limits: quantities(c.Limits)},
			VolumeMounts:             []core.VolumeMount{{Name: "secret", MountPath: secretFolder, ReadOnly: true}, {Name: "socket", MountPath: socketFolder}},
			TerminationMessagePolicy: core.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &core.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
			},
		}},
	}
	if c.HostNetwork {
		pod.DNSPolicy = core.DNSClusterFirstWithHostNet
	}
	for _, name := range c.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, core.LocalObjectReference{Name: name})
	}
	for _, taint := range c.Tolerations {
		toleration := core.Toleration{Key: taint.Key, Value: taint.Value, Effect: core.TaintEffect(taint.Effect)}
		if taint.Value == "" {
			toleration.Operator = core.TolerationOpExists
		}
		pod.Tolerations = append(pod.Tolerations, toleration)
	}
	return pod
}

// quantities takes amounts that the harness file has checked.
func quantities(amounts map[string]string) core.ResourceList {
	list := core.ResourceList{}
	for name, amount := range amounts {
		list[core.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

// secret belongs to the Job, and so goes when that does.
func (c *cluster) secret(owner *batch.Job, content []byte) *core.Secret {
	return &core.Secret{
		ObjectMeta: meta.ObjectMeta{
			Name: owner.Name, Labels: c.labels(),
			OwnerReferences: []meta.OwnerReference{{APIVersion: batch.SchemeGroupVersion.String(), Kind: "Job", Name: owner.Name, UID: owner.UID}},
		},
		Immutable: new(true), Data: map[string][]byte{secretKey: content},
	}
}
