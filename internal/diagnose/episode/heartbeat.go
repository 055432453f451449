package episode

import (
	"maps"
	"slices"
	"time"

	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/traffic"
)

// This file reads two facts out of each server's traffic: that it stood still, and that it started.

// server follows the requests of one apiserver as they end.
type server struct {
	name   string
	writer fact.Writer
	last   time.Time
	// rate is the recent requests a second.
	rate float64
	// gaps are the recent silences that may yet prove to be pauses.
	gaps []*gap
	// lastGap is the last silence of any kind, and refill counts the informers' first lists since refillFrom.
	lastGap    Interval
	refill     int
	refillFrom time.Time
}

// gap is a time in which no request ended. If the server waited for something, requests still
// arrived in it. If it was down, none lived through it. Else it stood still.
type gap struct {
	Interval
	arrivals, survivors int
	survivor            fact.Line
}

const (
	shortestGap = time.Second
	// memory is the time that the rate is over.
	memory = 10 * time.Second
	// expected is how many requests a gap must lack for it to be no chance.
	expected = 12
	// settling is how long after a gap its requests are waited for.
	settling = 35 * time.Second
	// edge allows for the requests that were being read as the server stopped or woke.
	edge = 100 * time.Millisecond
	// maxServers is more than any cluster has, over days of replacements.
	maxServers, maxGaps = 64, 32
)

// add returns a fact if the request shows that the server started.
func (s *server) add(r *traffic.Request) (started *fact.Fact) {
	if silence := (Interval{s.last, r.End}); silence.Length() > 0 {
		s.passTime(silence)
	}
	s.rate += 1 / memory.Seconds()
	for _, g := range s.gaps {
		switch start := r.Start(); {
		case g.Widen(-edge).Holds(start):
			g.arrivals++
		case start.Before(g.Start.Add(edge)) && !r.End.Before(g.End) && !r.Streams():
			g.survivors++
			g.survivor = fact.Line{Source: r.Source(), Quote: r.Quote()}
		}
	}
	return s.noteRefill(r)
}

func (s *server) passTime(silence Interval) {
	s.last = silence.End
	if silence.Start.IsZero() {
		return
	}
	if silence.Length() >= shortestGap {
		s.lastGap = silence
		if s.rate*silence.Length().Seconds() >= expected && len(s.gaps) < maxGaps {
			s.gaps = append(s.gaps, &gap{Interval: silence})
		}
	}
	s.rate *= max(1-silence.Length().Seconds()/memory.Seconds(), 0)
}

// noteRefill knows a start by the apiserver's own informers, which each list from nothing just once.
func (s *server) noteRefill(r *traffic.Request) *fact.Fact {
	const informers, within = 10, 5 * time.Second
	if r.User != "system:apiserver" || r.Verb != "list" || !r.Details().AnyAge || r.Status != 200 {
		return nil
	}
	if r.End.Sub(s.refillFrom) > within && (s.refill < informers || r.End.Sub(s.refillFrom) > 3*within) {
		s.refill, s.refillFrom = 0, r.End
	}
	s.refill++
	if s.refill != informers {
		return nil
	}
	f := &fact.Fact{Kind: fact.Refilled, Time: s.refillFrom, Count: 1, Writer: s.writer, Line: fact.Line{Source: r.Source(), Quote: r.Quote()}, Hidden: r.Hidden}
	// Its length is the time that it was down, if that shows.
	if s.refillFrom.Sub(s.lastGap.End) < within {
		f.Length = max(s.refillFrom.Sub(s.lastGap.Start), 0)
	}
	return f
}

// settle returns the pauses that are certain by a time.
func (s *server) settle(now time.Time, p *pulse) (pauses []fact.Fact) {
	s.gaps = slices.DeleteFunc(s.gaps, func(g *gap) bool {
		if now.Sub(g.End) < settling {
			return false
		}
		if g.arrivals == 0 && g.survivors > 0 && p.isBusyAround(g.Interval) {
			pauses = append(pauses, fact.Fact{Kind: fact.Silence, Time: g.End, Length: g.Length(), Count: 1, Writer: s.writer, Line: g.survivor})
		}
		return true
	})
	return pauses
}

// AddRequest takes every request as it ends.
func (f *Finder) AddRequest(r *traffic.Request, slow time.Duration) {
	if r.Log == traffic.TraceBlocks {
		return
	}
	f.pulse.add(r, slow)
	i := slices.IndexFunc(f.servers, func(s *server) bool { return s.name == r.Server })
	if i < 0 {
		i = min(len(f.servers), maxServers-1)
		f.servers = append(f.servers[:i], &server{name: r.Server, writer: fact.Writer{Program: fact.APIServer, Name: r.Instance, File: r.File}})
	}
	if started := f.servers[i].add(r); started != nil {
		f.AddFact(*started)
	}
}

// Settle makes facts of the traffic up to a time, and returns them.
func (f *Finder) Settle(now time.Time) (facts []fact.Fact) {
	for _, s := range f.servers {
		facts = append(facts, s.settle(now, &f.pulse)...)
	}
	oldest := now.Add(-longest - 2*lookBack).Unix()
	maps.DeleteFunc(f.pulse.seconds, func(second int64, _ *Tallies) bool { return second < oldest })
	maps.DeleteFunc(f.calls, func(second int64, _ int) bool { return second < oldest })
	return facts
}
