package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/remotecommand"
	utilexec "k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
)

// stream is the standard input and output of a command in a pod.
type stream struct {
	*io.PipeReader
	*io.PipeWriter
	cancel context.CancelFunc
}

func (s stream) Close() error {
	s.PipeWriter.Close()
	s.PipeReader.Close()
	s.cancel()
	return nil
}

// exec reaches a pod's sender. A pod's log would be no way back: it is rotated, and stays on the node.
// If the connection fails, so does the stream's first Read.
func (c *cluster) exec(pod string) (io.ReadWriteCloser, error) {
	request := c.core.Get().Namespace(c.Namespace).Resource("pods").Name(pod).SubResource("exec").
		Param("container", containerName).Param("stdin", "true").Param("stdout", "true")
	for _, word := range []string{"breakertest", "sender", "relay", socket} {
		request.Param("command", word)
	}
	executor, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, request.URL().String())
	if err != nil {
		return nil, err
	}
	stdin, toPod := io.Pipe()
	fromPod, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout})
		if _, exited := errors.AsType[utilexec.CodeExitError](err); exited {
			// The pod's status tells more than the relay's exit code.
			err = io.EOF
		} else if refusal, is := errors.AsType[*httpstream.UpgradeFailureError](err); is && apierrors.IsForbidden(refusal.Cause) {
			err = c.refused("reach the senders", refusal.Cause)
		} else if err != nil {
			err = fmt.Errorf("the exec through the API server failed: %w", err)
		}
		stdin.Close()
		stdout.CloseWithError(err)
	}()
	return stream{fromPod, toPod, cancel}, nil
}
