package join

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file finds the lines that etcd wrote about one call.

// pairing is memory that each second uses again.
type pairing struct {
	of              [record.SQLLine + 1][]*Call
	outers, applies []*Call
	sorted          []placed
	pairs           []pair
}

// usualLines is more than a few seconds of one stall have. The memory of a storm is not kept.
const usualLines = 4096

// placed has a line's times beside its pointer, so that sorting and searching stay in the cache.
type placed struct {
	at     record.Time
	length time.Duration
	*Call
}

// pair is a line and an outer one, by their places in their lists.
type pair struct {
	cost        time.Duration
	line, outer int32
}

// pairAll sets merged and isMerged. The lines of one call share no id. They nest: stats ⊃ trace ⊃ apply.
func (p *pairing) pairAll(lines []*Call) {
	for i := range p.of {
		p.of[i] = p.of[i][:0]
	}
	p.applies = p.applies[:0]
	for _, c := range lines {
		c.merged = [record.SQLLine]*Call{}
		c.isMerged = false
		if v := c.Call; v.From == record.ApplyLine && v.ApplyOnly {
			p.applies = append(p.applies, c)
		} else {
			p.of[v.From] = append(p.of[v.From], c)
		}
	}
	p.pairLines(p.of[record.StatsLine], p.of[record.TraceLine], startOf, statsCost)
	p.outers = append(p.outers[:0], p.of[record.TraceLine]...)
	for _, c := range p.of[record.StatsLine] {
		if !c.isMerged {
			p.outers = append(p.outers, c)
		}
	}
	p.pairLines(p.of[record.ApplyLine], p.outers, startOf, readCost)
	p.pairLines(p.applies, p.outers, endOf, applyCost)
	if len(lines) > usualLines {
		*p = pairing{}
	}
}

func startOf(c *Call) record.Time { return c.Start }
func endOf(c *Call) record.Time   { return c.End() }

// neighbours is how many rivals on each side are compared, which keeps a storm linear.
const neighbours = 12

// pairLines gives each line to at most one of the lines that can lie around it, the best fits first.
//
// Stats lines that start at 1.0020 and 1.0030 s both fit around a trace that
// starts at 1.0031 s. The second is nearer and takes it, which leaves the first
// to the trace that starts at 1.0021 s.
func (p *pairing) pairLines(lines, outers []*Call, at func(*Call) record.Time, cost func(line, outer *Call) (time.Duration, bool)) {
	if len(lines) == 0 {
		return
	}
	sorted := p.sorted[:0]
	for _, outer := range outers {
		sorted = append(sorted, placed{at(outer), outer.Length, outer})
	}
	slices.SortFunc(sorted, func(a, b placed) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Compare(a.length, b.length)
	})
	pairs := p.pairs[:0]
	for n, line := range lines {
		t := at(line)
		nearest := sort.Search(len(sorted), func(i int) bool { return sorted[i].at >= t })
		for i := max(nearest-neighbours, 0); i < min(nearest+neighbours, len(sorted)); i++ {
			outer := &sorted[i]
			if outer.at.Sub(t).Abs() > 2*lineLag {
				continue
			}
			if c, ok := cost(line, outer.Call); ok && sameCall(line, outer.Call) {
				pairs = append(pairs, pair{c, int32(n), int32(i)})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		if a.cost != b.cost {
			return cmp.Compare(a.cost, b.cost)
		}
		return int(cmp.Or(a.line-b.line, a.outer-b.outer))
	})
	for _, pair := range pairs {
		line := lines[pair.line]
		if place := &sorted[pair.outer].merged[line.Call.From]; *place == nil && !line.isMerged {
			*place, line.isMerged = line, true
		}
	}
	p.sorted, p.pairs = sorted, pairs
}

func sameCall(line, outer *Call) bool {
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
func statsCost(stats, trace *Call) (time.Duration, bool) {
	late, longer := trace.Start.Sub(stats.Start), stats.Length-trace.Length
	slack := time.Microsecond
	if stats.Start%record.Time(tick) == 0 && trace.Start%record.Time(tick) == 0 {
		slack = tick
	}
	// A write that failed leaves no trace line.
	return late.Abs() + (longer-late).Abs()/20, late >= -slack && late <= lineLag && longer >= max(late-tick, 0) && stats.Call.Error == ""
}

// readCost fits the warning of a read, which includes the raft wait, into the call.
func readCost(apply, outer *Call) (time.Duration, bool) {
	late, shorter := apply.Start.Sub(outer.Start), outer.Length-apply.Length
	return late.Abs() + shorter.Abs(), late >= -tick && late <= lineLag && shorter >= -tick
}

// applyCost fits the warning of a write to what is left of the call after the raft wait.
func applyCost(apply, outer *Call) (time.Duration, bool) {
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
