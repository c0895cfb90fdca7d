package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/senders"
)

const (
	// fateLimit is how long a kubelet gets to report what became of a pod.
	fateLimit    = 4 * time.Second
	removalLimit = 30 * time.Second
)

// job is a senders.Group.
type job struct {
	*cluster
	name string
	pods []senders.Pod
}

func (c *cluster) Start(ctx context.Context, count int, secret []byte) (senders.Group, error) {
	j := &job{cluster: c, name: "breakertest-" + strings.ToLower(rand.Text()[:8])}
	// An interrupted call might still create the Job, after we had looked for it.
	var created batch.Job
	if err := c.on(c.batch.Post(), "jobs").Body(c.job(j.name, count)).Do(context.WithoutCancel(ctx)).Into(&created); err != nil {
		return nil, c.refused("create the senders' Job", err)
	}
	if err := j.start(ctx, &created, secret); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

func (j *job) start(ctx context.Context, created *batch.Job, secret []byte) error {
	if err := j.on(j.core.Post(), "secrets").Body(j.secret(created, secret)).Do(context.WithoutCancel(ctx)).Error(); err != nil {
		return j.refused("create the senders' Secret", err)
	}
	running, err := j.awaitPods(ctx, int(*created.Spec.Completions))
	if err != nil {
		return err
	}
	// A running pod ends by itself without its coordinator, and the run may take any time.
	noDeadline := []byte(`{"spec": {"activeDeadlineSeconds": null}}`)
	if err := j.on(j.batch.Patch(types.MergePatchType), "jobs").Name(j.name).Body(noDeadline).Do(ctx).Error(); err != nil {
		return j.refused("lift the Job's deadline", err)
	}
	for _, pod := range running {
		stream, err := j.exec(pod.Name)
		if err != nil {
			return err
		}
		j.pods = append(j.pods, senders.Pod{Name: pod.Name, Node: pod.Spec.NodeName, Stream: stream})
	}
	return nil
}

func (c *cluster) refused(action string, err error) error {
	remedy := ""
	if apierrors.IsForbidden(err) {
		remedy = "; docs/kubernetes.md lists the rights that --senders needs"
	}
	return senders.SetupError{Err: fmt.Errorf("cannot %s in namespace %s at %s: %w%s", action, c.Namespace, c.config.Host, err, remedy)}
}

var errNoPod = errors.New("the Job has not made all its pods")

func (j *job) awaitPods(ctx context.Context, count int) (pods []core.Pod, err error) {
	running, hopeless := 0, false
	err = poll.Until(ctx, j.StartTimeout, func(ctx context.Context) error {
		listed, err := j.list(ctx)
		if apierrors.IsForbidden(err) {
			return poll.Stop(j.refused("list pods", err))
		} else if err != nil {
			return j.lastWord(pods, count, err)
		}
		pods, running = listed, 0
		for _, pod := range pods {
			if what, final := obstacle(&pod); final {
				hopeless = true
				return poll.Stop(fmt.Errorf("pod %s %s", pod.Name, what))
			} else if what == "" {
				running++
			}
		}
		return j.lastWord(pods, count, nil)
	})
	if _, setup := errors.AsType[senders.SetupError](err); err == nil || setup || ctx.Err() != nil {
		return pods, err
	}
	if hopeless {
		return nil, fmt.Errorf("The senders did not start in namespace %s: %w.", j.Namespace, err)
	}
	return nil, fmt.Errorf("Only %d of %d senders started in namespace %s: %w%s.", running, count, j.Namespace, err, j.warning(ctx, pods, err))
}

// lastWord says what the pods that were last seen are waiting for. It is listErr if there is no more to say.
func (j *job) lastWord(pods []core.Pod, count int, listErr error) error {
	for _, pod := range pods {
		if what, _ := obstacle(&pod); what != "" {
			return fmt.Errorf("pod %s %s", pod.Name, what)
		}
	}
	if len(pods) < count && (listErr == nil || pods != nil) {
		return errNoPod
	}
	return listErr
}

// list gives the pods in the order of their names, which start with their indexes.
func (j *job) list(ctx context.Context) ([]core.Pod, error) {
	var list core.PodList
	err := j.on(j.core.Get(), "pods").Param("labelSelector", batch.JobNameLabel+"="+j.name).Do(ctx).Into(&list)
	slices.SortFunc(list.Items, func(a, b core.Pod) int { return strings.Compare(a.Name, b.Name) })
	return append([]core.Pod{}, list.Items...), err
}

// warning is the latest event that tells what no status does: a quota that refuses a pod, or a volume that will not mount.
func (j *job) warning(ctx context.Context, pods []core.Pod, cause error) string {
	about := j.name
	if i := slices.IndexFunc(pods, func(pod core.Pod) bool { what, _ := obstacle(&pod); return what == stillStarting }); i >= 0 {
		about = pods[i].Name
	} else if !errors.Is(cause, errNoPod) {
		return ""
	}
	var events core.EventList
	err := j.on(j.core.Get(), "events").Param("fieldSelector", "type=Warning,involvedObject.name="+about).Do(ctx).Into(&events)
	events.Items = slices.DeleteFunc(events.Items, func(e core.Event) bool { return e.Reason == "MissingClusterDNS" })
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	return "; Kubernetes says: " + brief(events.Items[len(events.Items)-1].Message)
}

func (j *job) Pods() []senders.Pod { return j.pods }

func (j *job) Fate(lost senders.Pod) (fate string) {
	ctx, cancel := context.WithTimeout(context.Background(), fateLimit)
	defer cancel()
	_, _ = poll.Holds(ctx, fateLimit, func() (bool, error) {
		pods, err := j.list(ctx)
		if err != nil {
			return false, err
		}
		what := deleted
		if i := slices.IndexFunc(pods, func(pod core.Pod) bool { return pod.Name == lost.Name }); i >= 0 {
			what = ending(&pods[i])
		}
		if what != "" {
			fate = "its pod " + what
		}
		return fate != "", nil
	})
	return fate
}

// Close returns when the pods are gone. The garbage collector takes them, and the Secret, before the Job.
func (j *job) Close() error {
	for _, pod := range j.pods {
		pod.Stream.Close()
	}
	ctx := context.Background()
	options := &meta.DeleteOptions{PropagationPolicy: new(meta.DeletePropagationForeground)}
	err := j.on(j.batch.Delete(), "jobs").Name(j.name).Body(options).Do(ctx).Error()
	if err == nil {
		err = poll.Until(ctx, removalLimit, func(ctx context.Context) error {
			if err := j.on(j.batch.Get(), "jobs").Name(j.name).Do(ctx).Error(); apierrors.IsNotFound(err) {
				return nil
			} else if err != nil {
				return err
			}
			return errors.New("it is still being deleted")
		})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("The Job %s in namespace %s may be left until it expires: %w", j.name, j.Namespace, err)
	}
	return nil
}
