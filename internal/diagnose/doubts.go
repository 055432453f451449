package diagnose

import (
	"slices"
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/causes"
)

const (
	// maxDoubted bounds the requests, waits and facts that are kept to judge unexplained incidents again.
	maxDoubted = 20_000
	// hindsight is how long they are kept. A real bundle has few calls in each stall, and the proof may come hours later.
	hindsight = 24 * time.Hour
)

// doubts holds the closed incidents whose cause is open. Later evidence may speak for them.
type doubts struct {
	Incidents []*incident `json:"incidents,omitempty"`
	// Size is that of their episodes.
	Size int `json:"size,omitempty"`
	// Proofs is the History's count when they were last judged.
	Proofs int `json:"proofs,omitempty"`
}

func (s *doubts) add(in *incident) {
	if in.episode == nil || in.Fit >= causes.Likely {
		in.episode = nil
		return
	}
	s.Incidents = append(s.Incidents, in)
	s.Size += in.episode.Size()
	for s.Size > maxDoubted {
		s.settleOldest()
	}
}

func (s *doubts) expire(now time.Time) {
	for len(s.Incidents) > 0 && now.Sub(s.Incidents[0].End) > hindsight {
		s.settleOldest()
	}
}

func (s *doubts) settleOldest() {
	s.settle(s.Incidents[0])
	s.Incidents = s.Incidents[1:]
}

func (s *doubts) settle(in *incident) {
	s.Size -= in.episode.Size()
	in.episode = nil
}

// reconsider judges the unexplained incidents again, if there is new evidence.
func (d *Diagnoser) reconsider() {
	s := &d.Doubts
	if s.Proofs == d.Finder.History.Proofs {
		return
	}
	s.Proofs = d.Finder.History.Proofs
	s.Incidents = slices.DeleteFunc(s.Incidents, func(in *incident) bool {
		before := in.Fit
		in.judgeAgain()
		if in.Fit != before && in.ClosedAs != "" {
			d.Alarms.tell(in.ClosedAs, Closed, in, d.Now)
		}
		if in.Fit < causes.Likely {
			return false
		}
		s.settle(in)
		return true
	})
}

// judgeAgain lets an incident whose cause is open gain from what has been proven since.
func (in *incident) judgeAgain() {
	if in.episode == nil || in.Fit >= causes.Likely {
		return
	}
	if again := causes.Judge(in.episode); again.Fit > in.Fit {
		in.Judgement = again
		in.dateEvidence(in.episode)
	}
}
