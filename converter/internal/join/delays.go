package join

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file learns how late calls start, and how early they end, within their waits. That is
// a few milliseconds on a healthy machine, and hundreds on one that is short of CPU.

// surePair is a call that lies in the wait of one request only, and is all that the wait is for.
type surePair struct {
	At    record.Time   `json:"at"`
	Late  time.Duration `json:"late"`
	Early time.Duration `json:"early"`
}

// delays are the typical ones of some moment. The zero value stands for a healthy machine.
type delays struct{ start, end time.Duration }

const (
	// maxSurePairs covers some seconds of a busy stall, which is as far back as a due request's calls lie.
	maxSurePairs = 512
	// nearPairs pairs within nearTime give a median that follows a fault as it begins and ends.
	nearPairs = 9
	nearTime  = 4 * time.Second
	// minSurePairs keeps one chance pair from widening the fit.
	minSurePairs = 3
)

// collectSurePairs lets each recent call with a key be measured once.
func (j *Joiner) collectSurePairs(indexes []*waitIndex) {
	for _, c := range j.Calls {
		if c.Measured || c.Call.Key == "" || c.Call.ApplyOnly || !c.canJoin() || isHousekeeping(c.Call.Key) {
			continue
		}
		// By then nearly all requests that it could lie in have ended.
		isLastChance := j.Now >= c.Admitted+callWait
		for _, x := range indexes {
			k := j.clockOf(x.stream, c.Origin.Stream)
			offset := k.at(c.Start).Offset
			from, to := c.Start.Add(-offset), c.End().Add(-offset)
			w, requests := x.waitAround(c.Call, from, to)
			switch {
			case requests > 0:
				k.Inside++
				c.Measured = true
			case isLastChance:
				k.Outside++
			}
			if requests == 1 && w.starts >= getStarts {
				k.addSurePair(surePair{At: c.Start, Late: from.Sub(w.from), Early: w.to.Sub(to)})
			}
		}
		c.Measured = c.Measured || isLastChance
	}
}

// waitAround returns a wait on a call's key that holds all of it, and the number of requests that have one, up to two.
func (x *waitIndex) waitAround(c *record.Call, from, to record.Time) (found *wait, requests int) {
	for waits := range x.candidates(c) {
		waits = startingBy(waits, from.Add(tick))
		for _, w := range waits[max(0, len(waits)-2*neighbours):] {
			switch {
			case !w.admits(c) || w.to < to.Add(-2*tick):
			case found == nil:
				found, requests = w, 1
			case found.request != w.request:
				return found, 2
			}
		}
	}
	return found, requests
}

func (k *clock) addSurePair(p surePair) {
	i, _ := slices.BinarySearchFunc(k.SurePairs, p.At, comparePair)
	k.SurePairs = slices.Insert(k.SurePairs, i, p)
	if len(k.SurePairs) > maxSurePairs {
		k.SurePairs = k.SurePairs[1:]
	}
}

func comparePair(p surePair, t record.Time) int { return cmp.Compare(p.At, t) }

// delaysAt gives the medians of the sure pairs that are nearest to a time.
func (k *clock) delaysAt(t record.Time) delays {
	after, _ := slices.BinarySearchFunc(k.SurePairs, t, comparePair)
	before := after - 1
	var startDelays, endDelays [nearPairs]time.Duration
	n := 0
	for ; n < nearPairs && (before >= 0 || after < len(k.SurePairs)); n++ {
		var p surePair
		if after == len(k.SurePairs) || before >= 0 && t.Sub(k.SurePairs[before].At) <= k.SurePairs[after].At.Sub(t) {
			p = k.SurePairs[before]
			before--
		} else {
			p = k.SurePairs[after]
			after++
		}
		if p.At.Sub(t).Abs() > nearTime {
			break
		}
		startDelays[n], endDelays[n] = p.Late, p.Early
	}
	if n < minSurePairs {
		return delays{}
	}
	return delays{start: medianAbove(typicalStart, startDelays[:n]), end: medianAbove(typicalEnd, endDelays[:n])}
}

// medianAbove is zero if the median is no more than a healthy machine's, which takes no sort to tell.
func medianAbove(healthy time.Duration, values []time.Duration) time.Duration {
	above := 0
	for _, d := range values {
		if d > healthy {
			above++
		}
	}
	if 2*above < len(values) {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
