package source

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
)

func TestOneAppAtTwoAddressesIsRefused(t *testing.T) {
	one, other := &fakeBreaker{state: closed}, &fakeBreaker{state: disabled}
	sources := FromReplicas([]Replica{{"replica 1", clientOf(t, one)}, {"replica 2", clientOf(t, other)}}, time.Now())
	testenv.Check(t, sources["replica 1"].Reset(t.Context()))

	sources = FromReplicas([]Replica{{"replica 1", clientOf(t, one)}, {"replica 2", clientOf(t, other)}, {"replica 3", clientOf(t, one)}}, time.Now())
	testenv.WantError(t, sources["replica 1"].Reset(t.Context()), "same app as replica 3")
	if one.current() != closed {
		t.Errorf("the breaker was left %s", one.current())
	}
}

func TestAnActuatorBehindALoadBalancerIsRefusedAndNoBreakerLeftDisabled(t *testing.T) {
	for replicas := 2; replicas <= 6; replicas++ {
		var fakes []*fakeBreaker
		for range replicas {
			fakes = append(fakes, &fakeBreaker{state: closed})
		}
		var turn atomic.Int64
		client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fakes[int(turn.Add(1))%replicas].ServeHTTP(w, r) }))
		testenv.WantError(t, FromActuator("gateway", client, time.Now(), false).Reset(t.Context()), "leads to several replicas")
		for i, fake := range fakes {
			if fake.current() != closed {
				t.Errorf("replica %d of %d was left %s", i+1, replicas, fake.current())
			}
		}
	}
}
