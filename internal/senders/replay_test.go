package senders

import (
	"context"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// packed is a batch of results as it travels, so that making it is no part of a measurement.
type packed []byte

func (p packed) MarshalBinary() ([]byte, error) { return p, nil }

// Replaying is a cluster whose senders report made-up results at a rate in all, as from nginx, and send nothing.
func Replaying(b *testing.B, senders int, rate int64, length time.Duration, onStart func()) *LocalCluster {
	batches, each := make([][]packed, senders), rate/int64(time.Second/reportInterval)/int64(senders)
	for sender := range senders {
		for at := range int64(length / reportInterval) {
			batch := record.Requests{Traffic: 1}
			header := fmt.Sprintf("Server: nginx\nDate: Thu, 01 Jan 2026 00:00:%02d GMT\nContent-Type: application/json\nContent-Length: 32\nConnection: keep-alive\n", at/20)
			for i := range each {
				seq, lag := (at*each+i)*int64(senders)+int64(sender), rand.N(time.Millisecond)
				batch.Items = append(batch.Items, record.Request{
					Seq: seq, Due: time.Duration(seq * int64(time.Second) / rate), Lag: lag, Latency: lag + rand.N(5*time.Millisecond),
					Status: 200, Header: header, Body: `{"service":"bench","status":200}`, BodySize: 32,
				})
			}
			frames, err := batch.MarshalBinary()
			if err != nil {
				b.Fatal(err)
			}
			batches[sender] = append(batches[sender], frames)
		}
	}
	type packedReport struct {
		Answers int64
		Clock   time.Duration
		Results []packed
		Ends    []record.TrafficEnd
	}
	onStart = sync.OnceFunc(onStart)
	return &LocalCluster{Serve: func(_ context.Context, sender int, stream net.Conn, secret []byte) {
		channel, own := greet(b, stream, keyOf(b, secret)), newClock()
		in, out := gob.NewDecoder(channel), gob.NewEncoder(channel)
		for c := (command{}); in.Decode(&c) == nil; c = (command{}) {
			if _ = out.Encode(packedReport{Answers: c.ID, Clock: own.now()}); c.Verb != start {
				continue
			}
			onStart()
			go func(at time.Duration) {
				began, sent := time.Now(), each*int64(len(batches[sender]))
				for i, batch := range batches[sender] {
					time.Sleep(time.Duration(i)*reportInterval - time.Since(began))
					_ = out.Encode(packedReport{Results: []packed{batch}})
				}
				_ = out.Encode(packedReport{Ends: []record.TrafficEnd{{Traffic: 1, At: at + length, Asked: sent, Sent: sent}}})
			}(c.At)
		}
	}}
}
