package causes

import (
	"cmp"
	"slices"

	"github.com/kubelag/kubelag/internal/diagnose/episode"
)

// Judgement is the cause that fits an episode best, and its rivals.
type Judgement struct {
	Cause string `json:"cause"`
	Finding
	// Alternatives are the other causes that fit, best first.
	Alternatives []string `json:"alternatives,omitempty"`
	// Changed says how the traffic differed from that before.
	Changed string `json:"changed,omitempty"`
}

// Judge asks every cause. It is the one place in which they are ranked:
//
//  1. A cause that is at least likely removes those that it explains.
//  2. Of the rest, the best fit wins, and the order of all settles a tie.
//  3. A likely cause with a likely rival is only possible.
//  4. So is one that rests on spans alone, which could not have shown its rivals.
func Judge(e *episode.Episode) Judgement {
	var fitting []Judgement
	for _, c := range all {
		if found := c.Examine(e); found.Fit != NoFit {
			fitting = append(fitting, Judgement{Cause: c.Name, Finding: found})
		}
	}
	standing := slices.DeleteFunc(slices.Clone(fitting), func(effect Judgement) bool {
		return slices.ContainsFunc(fitting, func(cause Judgement) bool { return cause.Explains(effect.Cause) })
	})
	slices.SortStableFunc(standing, func(a, b Judgement) int { return cmp.Compare(b.Fit, a.Fit) })
	best := standing[0]
	best.Changed = changed(e)
	for _, rival := range standing[1:] {
		// Against a line that states the cause, only real evidence counts.
		if rival.Fit == LastResort || rival.Cause == best.Cause || best.Fit == Confirmed && rival.Fit < Likely {
			continue
		}
		best.Alternatives = append(best.Alternatives, rival.Cause)
		if best.Fit == Likely && rival.Fit == Likely {
			best.Fit = Possible
		}
	}
	if best.Fit == Likely && e.History.FromSpans {
		best.Fit = Possible
	}
	return best
}

// Explains reports whether the judgement accounts for trouble that was put down to another cause.
func (j *Judgement) Explains(other string) bool {
	// That the store stalled is sure, even if not why.
	sure := j.Fit >= Likely || j.Fit == LastResort
	return sure && !j.Contained && slices.Contains(Named(j.Cause).Explains, other)
}

// Confidence is the word for the fit in a report.
func (j *Judgement) Confidence() string {
	switch j.Fit {
	case Confirmed:
		return "confirmed"
	case Likely:
		return "likely"
	}
	return "possible"
}

// Named returns the cause of a name. One that this version does not know, from a checkpoint, counts as unknown.
func Named(name string) *Cause {
	if i := slices.IndexFunc(all, func(c *Cause) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return unknown
}

// Names lists the causes.
func Names() (names []string) {
	for _, c := range all {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
