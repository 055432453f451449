package join

import (
	"math"
	"sort"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file finds the lines that etcd wrote about one call.

// pairing is memory that each second uses again.
type pairing struct {
	stats, reads, applies []*Line
	// outers are the lines that can lie around others.
	outers []timed[*Line]
}

// bid is how well a line and an outer one fit. Place is that of the other one in its list, and settles ties.
type bid struct {
	cost  time.Duration
	place int
}

var noBid = bid{math.MaxInt64, -1}

func (b bid) beats(other bid) bool {
	return b.cost < other.cost || b.cost == other.cost && b.place < other.place
}

// nesting is how one kind of line lies within another.
type nesting struct {
	at func(*Line) record.Time
	// cost is never less than the distance between the two lines' times.
	cost func(line, outer *Line) (time.Duration, bool)
}

var (
	statsNesting = nesting{startOf, statsCost}
	readNesting  = nesting{startOf, readCost}
	applyNesting = nesting{endOf, applyCost}
)

func startOf(l *Line) record.Time { return l.Start }
func endOf(l *Line) record.Time   { return l.End() }

// pairAll sets merged and isMerged. The lines of one call share no id. They nest: stats ⊃ trace ⊃ apply.
func (p *pairing) pairAll(lines []Line) {
	*p = pairing{p.stats[:0], p.reads[:0], p.applies[:0], p.outers[:0]}
	for i := range lines {
		l := &lines[i]
		l.merged = [record.SQLLine]*Line{}
		l.isMerged = false
		switch v := l.Call; {
		case v.From == record.TraceLine:
			p.outers = append(p.outers, timed[*Line]{item: l})
		case v.From == record.ApplyLine && v.ApplyOnly:
			p.applies = append(p.applies, l)
		case v.From == record.ApplyLine:
			p.reads = append(p.reads, l)
		case v.From == record.StatsLine:
			p.stats = append(p.stats, l)
		}
	}
	p.pairLines(p.stats, statsNesting)
	for _, l := range p.stats {
		if !l.isMerged {
			p.outers = append(p.outers, timed[*Line]{item: l})
		}
	}
	p.pairLines(p.reads, readNesting)
	// Lines come in the order of their ends, which leaves the last sort nothing to do.
	p.outers = p.outers[:0]
	for i := range lines {
		l := &lines[i]
		if from := l.Call.From; from == record.TraceLine || from == record.StatsLine && !l.isMerged {
			p.outers = append(p.outers, timed[*Line]{item: l})
		}
	}
	p.pairLines(p.applies, applyNesting)
}

// neighbours is how many rivals on each side are compared, which keeps a storm linear.
const neighbours = 12

// pairLines gives each line to at most one of the lines that can lie around it, the best fits first.
//
// Stats lines that start at 1.0020 and 1.0030 s both fit around a trace that
// starts at 1.0031 s. The second is nearer and takes it from the first, which
// then goes to the trace that starts at 1.0021 s.
func (p *pairing) pairLines(lines []*Line, n nesting) {
	if len(lines) == 0 {
		return
	}
	for i := range p.outers {
		o := &p.outers[i]
		o.at, o.tie = n.at(o.item), uint64(o.item.Length)
		o.item.best = noBid
	}
	sortByTime(p.outers)
	for i := range lines {
		for bidder := i; bidder != noBid.place; {
			bidder = p.offer(lines[bidder], bidder, n)
		}
	}
	for _, o := range p.outers {
		if o.item.best != noBid {
			line := lines[o.item.best.place]
			o.item.merged[line.Call.From], line.isMerged = line, true
		}
	}
}

// offer gives a line the best of the outer ones that have no better line. It returns the place of the line that it displaces.
func (p *pairing) offer(line *Line, place int, n nesting) (displaced int) {
	t, outers := n.at(line), p.outers
	nearest := sort.Search(len(outers), func(i int) bool { return outers[i].at >= t })
	best := noBid
	for _, side := range [...]struct{ first, step int }{{nearest, 1}, {nearest - 1, -1}} {
		for i := side.first; i >= max(nearest-neighbours, 0) && i < min(nearest+neighbours, len(outers)); i += side.step {
			outer := outers[i].item
			if outers[i].at.Sub(t).Abs() > min(2*lineLag, best.cost) {
				break
			}
			cost, fits := n.cost(line, outer)
			isBetter := fits && bid{cost, i}.beats(best) && bid{cost, place}.beats(outer.best)
			if isBetter && outer.merged[line.Call.From] == nil && sameCall(line, outer) {
				best = bid{cost, i}
			}
		}
	}
	if best == noBid {
		return noBid.place
	}
	outer := outers[best.place].item
	displaced = outer.best.place
	outer.best = bid{best.cost, place}
	return displaced
}

func sameCall(line, outer *Line) bool {
	key := outer.Call.Key
	if stats := outer.merged[record.StatsLine]; stats != nil && stats.Call.Key != "" {
		key = stats.Call.Key
	}
	return line.Call.Operation == outer.Call.Operation && (line.Origin == outer.Origin || line.Origin.Stream == outer.Origin.Stream) &&
		(key == "" || line.Call.Key == "" || key == line.Call.Key)
}

const (
	// tick is the precision of the coarsest times that are logged.
	tick = time.Millisecond
	// lineLag is how long a busy process may take between two of its clock readings.
	lineLag = 50 * time.Millisecond
)

// statsCost fits a stats line around a trace: the nearest start, then the duration.
func statsCost(stats, trace *Line) (time.Duration, bool) {
	late, longer := trace.Start.Sub(stats.Start), stats.Length-trace.Length
	slack := time.Microsecond
	if stats.Start%record.Time(tick) == 0 && trace.Start%record.Time(tick) == 0 {
		slack = tick
	}
	// A write that failed leaves no trace line.
	return late.Abs() + (longer-late).Abs()/20, late >= -slack && late <= lineLag && longer >= max(late-tick, 0) && stats.Call.Error == ""
}

// readCost fits the warning of a read, which includes the raft wait, into the call.
func readCost(apply, outer *Line) (time.Duration, bool) {
	late, shorter := apply.Start.Sub(outer.Start), outer.Length-apply.Length
	return late.Abs() + shorter.Abs(), late >= -tick && late <= lineLag && shorter >= -tick
}

// applyCost fits the warning of a write to what is left of the call after the raft wait.
func applyCost(apply, outer *Line) (time.Duration, bool) {
	early := outer.End().Sub(apply.End())
	fits := apply.Start >= outer.Start.Add(-tick) && early >= -lineLag && early <= 2*lineLag
	if outer.Call.From != record.TraceLine {
		return early.Abs(), fits && outer.Call.Key != ""
	}
	rest := outer.Length - apply.Length
	if steps := outer.Call.Steps; len(steps) > 0 && steps[0].Name == "process raft request" {
		rest -= steps[0].Length
	}
	return early.Abs() + rest.Abs(), fits && rest >= -lineLag && rest <= 2*lineLag
}
