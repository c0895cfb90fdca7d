package runner

import (
	"slices"
	"testing"
	"testing/synctest"
)

func TestNoScenarioPlaysBesideAStartOnTwoCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, admitted := newMachine(2), make(chan string, 4)
		done := map[string]chan struct{}{}
		ask := func(name string, take func() (func(), error)) {
			finished := make(chan struct{})
			done[name] = finished
			go func() {
				release, err := take()
				if err != nil {
					t.Error(err)
					return
				}
				admitted <- name
				<-finished
				release()
			}()
			synctest.Wait()
		}
		expect := func(want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for len(admitted) > 0 {
				got = append(got, <-admitted)
			}
			if !slices.Equal(got, want) {
				t.Errorf("admitted %q, want %q", got, want)
			}
		}
		start := func() (func(), error) { return m.takeToStart(t.Context()) }

		ask("first", start)
		ask("second", start)
		ask("scenario", func() (func(), error) { return m.take(t.Context(), false) })
		ask("third", start)
		expect("first", "second")
		close(done["first"])
		expect()
		close(done["second"])
		expect("scenario")
		close(done["scenario"])
		expect("third")
		close(done["third"])
	})
}
