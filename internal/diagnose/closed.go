package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/causes"
	"github.com/kubelag/kubelag/internal/diagnose/episode"
)

const (
	// maxIncidents is far more than a report shows. Past it, the lesser half is forgotten.
	maxIncidents = 20_000
	// maxDoubted bounds the requests, waits and facts that are kept to judge unexplained incidents again.
	maxDoubted = 20_000
)

// closed holds the incidents that are over.
type closed struct {
	incidents []*incident
	forgotten int
	// doubted are those whose cause is open. Later evidence may speak for them.
	doubted     []*incident
	doubtedSize int
	proofs      int
}

// closeIncidents closes the incidents that no episode can join any more.
func (d *Diagnoser) closeIncidents(complete time.Time, open []episode.Interval) {
	d.Active = slices.DeleteFunc(d.Active, func(in *incident) bool {
		reach := in.Widen(max(causes.Named(in.Cause).Bridge, backlog))
		if !reach.End.Before(complete) || slices.ContainsFunc(open, func(e episode.Interval) bool { return e.Overlap(reach) >= 0 }) {
			return false
		}
		in.judgeAgain()
		if in.counts() {
			d.closed.add(in)
		}
		return true
	})
	if d.Now.Truncate(time.Minute).Equal(d.Now) {
		d.closed.reconsider(d.Finder.History.Proofs)
	}
}

func (c *closed) add(in *incident) {
	c.incidents = append(c.incidents, in)
	if len(c.incidents) > maxIncidents {
		slices.SortStableFunc(c.incidents, func(a, b *incident) int { return cmp.Compare(b.harm(), a.harm()) })
		c.forgotten += len(c.incidents) - maxIncidents/2
		c.incidents = slices.Delete(c.incidents, maxIncidents/2, len(c.incidents))
	}
	if in.Fit >= causes.Likely || in.episode == nil {
		in.episode = nil
		return
	}
	c.doubted, c.doubtedSize = append(c.doubted, in), c.doubtedSize+in.episode.Size()
	for c.doubtedSize > maxDoubted {
		c.settle(c.doubted[0])
		c.doubted = c.doubted[1:]
	}
}

func (c *closed) settle(in *incident) {
	c.doubtedSize -= in.episode.Size()
	in.episode = nil
}

// reconsider judges the unexplained incidents again, if there is new evidence.
// A real bundle has few calls in each stall, and the proof may come hours later.
func (c *closed) reconsider(proofs int) {
	if proofs == c.proofs {
		return
	}
	c.proofs = proofs
	c.doubted = slices.DeleteFunc(c.doubted, func(in *incident) bool {
		in.judgeAgain()
		if in.Fit < causes.Likely {
			return false
		}
		c.settle(in)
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
