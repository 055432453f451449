package join

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// Call is one call to etcd, made of up to three lines.
type Call struct {
	*record.Record `json:"record"`
	Admitted       second `json:"admitted"`
	Due            second `json:"due,omitempty"`
	// Voted means that the call has had its say on the offset between the clocks.
	Voted bool `json:"voted,omitempty"`
	// Measured means that it has had its say on how late calls start.
	Measured bool `json:"measured,omitempty"`
	// Fitted means that some request has fitted the call, however badly.
	Fitted bool `json:"fitted,omitempty"`
	// Candidates are requests that may have made the call and have been sent without it.
	Candidates []Candidate `json:"candidates,omitempty"`

	// Offset is how far the call's clock was ahead of the apiserver's.
	Offset time.Duration `json:"offset,omitempty"`
	// WaitedFor lists the read loops and events that the call waited for.
	WaitedFor []record.ID `json:"waited_for,omitempty"`
	// Evidence and Confidence say why the call is in a request's tree.
	Evidence   string  `json:"evidence,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`

	merged   [record.SQLLine]*Call
	isMerged bool
}

// Candidate is a request that fits a call about as well as another does.
type Candidate struct {
	Request Ref `json:"request"`
	// Odds are those of this request against none at all.
	Odds       float64 `json:"odds"`
	Confidence float64 `json:"confidence"`
	// Unsent means that a filter dropped the request.
	Unsent bool `json:"unsent,omitempty"`
}

// canJoin is false for etcd's own work and the apiserver's housekeeping.
func (c *Call) canJoin() bool {
	op := c.Call.Operation
	return !c.Call.Census && (op == record.Range || op == record.Transaction || op == record.LeaseGrant)
}

// mergeLines makes calls of the lines that were admitted up to a second. The
// lines of one call share no id. They nest: stats ⊃ trace ⊃ apply.
func (j *Joiner) mergeLines(upTo second) {
	if len(j.Lines) == 0 || j.Lines[0].Admitted > upTo {
		return
	}
	var of [record.SQLLine + 1][]*Call
	for _, c := range j.Lines {
		c.merged = [record.SQLLine]*Call{}
		c.isMerged = false
		of[c.Call.From] = append(of[c.Call.From], c)
	}
	pairLines(of[record.StatsLine], of[record.TraceLine], startOf, statsCost)
	outers := slices.Concat(of[record.TraceLine], slices.DeleteFunc(of[record.StatsLine], func(c *Call) bool { return c.isMerged }))
	applies := takeDue(&of[record.ApplyLine], func(c *Call) bool { return c.Call.ApplyOnly })
	pairLines(of[record.ApplyLine], outers, startOf, readCost)
	pairLines(applies, outers, endOf, applyCost)

	// A call is due with its first line, and takes its later ones along.
	for _, c := range j.Lines {
		if !c.isMerged && c.firstAdmitted() <= upTo {
			j.completeCall(c)
		}
	}
	j.Lines = slices.DeleteFunc(j.Lines, func(c *Call) bool { return c.Due != 0 })
}

func (c *Call) firstAdmitted() second {
	first := c.Admitted
	for _, line := range c.merged {
		if line != nil {
			first = min(first, line.Admitted)
		}
	}
	return first
}

func (j *Joiner) completeCall(c *Call) {
	c.Due = c.Admitted + callWait
	for _, line := range c.merged {
		if line != nil {
			line.Due = c.Due
			c.Size += line.Size / 2
			absorb(c.Call, line.Call)
		}
	}
	c.merged = [record.SQLLine]*Call{}
	if v := c.Call; v.From == record.TraceLine && v.Operation == record.Range && v.Hit == record.Unsaid && len(v.Steps) > 0 && v.Key != "" {
		v.Error = cmp.Or(v.Error, "the read failed")
	}
	j.Counts.Calls++
	if c.canJoin() {
		j.Counts.Joinable++
		c.Due = c.Admitted + j.window
	} else if c.Call.Operation == attr.ReadLoop && j.settings.Sends(Tree{Call: &Call{Record: c.Record, Offset: j.offsetOf(c.Record)}}) {
		j.Stalls.addLoop(c.Record, j.Now)
	}
	j.Calls = append(j.Calls, c)
}

func absorb(c, line *record.Call) {
	if line.Key != "" && (c.Key == "" || c.Operation == record.Transaction) {
		c.Key, c.RangeEnd = line.Key, line.RangeEnd
	}
	c.Intent = cmp.Or(c.Intent, line.Intent)
	c.Hit = cmp.Or(c.Hit, line.Hit)
	c.Census = c.Census || line.Census
	c.Rows = cmp.Or(c.Rows, line.Rows)
	c.Bytes = cmp.Or(c.Bytes, line.Bytes)
	c.Method = cmp.Or(c.Method, line.Method)
	c.Remote = cmp.Or(c.Remote, line.Remote)
	c.Query = cmp.Or(c.Query, line.Query)
	c.Error = cmp.Or(line.Error, c.Error)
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
func pairLines(lines, outers []*Call, at func(*Call) record.Time, cost func(line, outer *Call) (time.Duration, bool)) {
	if len(lines) == 0 {
		return
	}
	type pair struct {
		line, outer *Call
		cost        time.Duration
		order       int
	}
	// With the times beside the pointers, sorting and searching stay in the cache.
	type placed struct {
		at     record.Time
		length time.Duration
		*Call
	}
	sorted := make([]placed, len(outers))
	for i, outer := range outers {
		sorted[i] = placed{at(outer), outer.Length, outer}
	}
	slices.SortFunc(sorted, func(a, b placed) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Compare(a.length, b.length)
	})
	pairs := make([]pair, 0, 2*len(lines))
	for _, line := range lines {
		t := at(line)
		i, _ := slices.BinarySearchFunc(sorted, t, func(p placed, t record.Time) int { return cmp.Compare(p.at, t) })
		for _, p := range sorted[max(i-neighbours, 0):min(i+neighbours, len(sorted))] {
			if p.at.Sub(t).Abs() > 2*lineLag {
				continue
			}
			outer := p.Call
			if c, ok := cost(line, outer); ok && sameCall(line, outer) {
				pairs = append(pairs, pair{line, outer, c, len(pairs)})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.cost, b.cost), a.order-b.order) })
	for _, p := range pairs {
		if place := &p.outer.merged[p.line.Call.From]; *place == nil && !p.line.isMerged {
			*place, p.line.isMerged = p.line, true
		}
	}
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

// finishCalls sends the calls that no request has claimed, each as a trace of its own.
func (j *Joiner) finishCalls() {
	for _, c := range takeDue(&j.Calls, func(c *Call) bool { return c.Due <= j.Now }) {
		c.Candidates = likely(c.Candidates)
		if len(c.Candidates) > 0 {
			j.Counts.Ambiguous++
		} else if c.canJoin() && !c.Fitted {
			j.Counts.Unmatched++
		}
		c.Offset = j.offsetOf(c.Record)
		c.WaitedFor = j.Stalls.during(c)
		j.finish(Tree{Call: c}, c.Record)
	}
}

const maxCandidates = 8

// likely keeps the best few candidates that are worth a link.
func likely(candidates []Candidate) []Candidate {
	candidates = slices.DeleteFunc(candidates, func(c Candidate) bool { return c.Confidence < linkThreshold })
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return candidates[:min(len(candidates), maxCandidates)]
}
