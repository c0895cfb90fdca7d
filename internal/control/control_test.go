//go:build unix

package control

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

// claim uses a cache whose path is too long for a socket.
func claim(t *testing.T) (project string, s *Server) {
	t.Setenv("BREAKERTEST_CACHE", filepath.Join(t.TempDir(), strings.Repeat("long", 30)))
	project = t.TempDir()
	return project, testenv.Must(Claim(project))(t)
}

func serve(t *testing.T, s *Server, handle Handler) {
	s.Serve(t.Context(), handle, func() {})
	t.Cleanup(func() { testenv.Check(t, s.Close(func() error { return nil })) })
}

func pass(context.Context, Request, io.Writer) Result { return Result{Verdict: record.Passed} }

type cancelOnWrite struct {
	strings.Builder
	cancel func()
}

func (w *cancelOnWrite) Write(text []byte) (int, error) {
	w.cancel()
	return w.Builder.Write(text)
}

func TestAnInterruptedCommandStillGivesItsOutputAndResult(t *testing.T) {
	project, s := claim(t)
	serve(t, s, func(ctx context.Context, request Request, output io.Writer) Result {
		_, _ = output.Write(request.Arguments)
		<-ctx.Done()
		_, _ = io.WriteString(output, " and ended")
		return Result{Verdict: record.Inconclusive}
	})
	link := filepath.Join(t.TempDir(), "link")
	testenv.Check(t, os.Symlink(project, link))
	ctx, cancel := context.WithCancel(t.Context())
	output := &cancelOnWrite{cancel: cancel}
	result := testenv.Must(Call(ctx, link, Request{Command: Do, Arguments: []byte("begun")}, output))(t)
	if output.String() != "begun and ended" || result.Verdict != record.Inconclusive {
		t.Errorf("got %q and %+v", output.String(), result)
	}
}

func TestEachProjectHasOneServer(t *testing.T) {
	project, s := claim(t)
	serve(t, s, pass)
	if _, err := Claim(project); !errors.Is(err, ErrTaken) {
		t.Errorf("a second claim gives %v", err)
	}
	if _, err := Call(t.Context(), t.TempDir(), Request{Command: Do}, io.Discard); !errors.Is(err, ErrNone) {
		t.Errorf("a call from another folder gives %v", err)
	}
}

func TestOnlyTheOwnerCanReachTheSocket(t *testing.T) {
	project, s := claim(t)
	serve(t, s, pass)
	for _, path := range []string{s.Folder(), filepath.Join(s.Folder(), socketName)} {
		if mode := testenv.Must(os.Stat(path))(t).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, mode)
		}
	}
	testenv.Check(t, os.Chmod(s.Folder(), 0o770))
	if _, err := Call(t.Context(), project, Request{Command: Do}, io.Discard); err == nil || !strings.Contains(err.Error(), "not trusted") {
		t.Errorf("a call into a shared folder gives %v", err)
	}
}

func TestAnotherBuildCanOnlyStopIt(t *testing.T) {
	project, s := claim(t)
	s.build = "v0.0.1, build 0"
	closed := make(chan error)
	s.Serve(t.Context(), pass, func() {
		go func() { closed <- s.Close(func() error { return errors.New("a container is left") }) }()
	})
	if result := testenv.Must(Call(t.Context(), project, Request{Command: Run}, io.Discard))(t); !strings.Contains(result.Declined, "v0.0.1") || result.Verdict != "" {
		t.Errorf("a run gives %+v", result)
	}
	if result := testenv.Must(Call(t.Context(), project, Request{Command: Down}, io.Discard))(t); result.Problem != "a container is left" {
		t.Errorf("down gives %+v", result)
	}
	if _, err := os.Stat(s.Folder()); err == nil {
		t.Error("down returned with the folder still there")
	}
	if <-closed == nil {
		t.Error("the server did not hear of the problem")
	}
}
