package converter

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file holds a Stream's entries until their turn, within the limit on memory.

// waiting is a record for the join, or a request of the traffic.
type waiting struct {
	Record  *record.Record `json:"record,omitempty"`
	Counted *counted       `json:"counted,omitempty"`
	At      record.Time    `json:"at"`
	Serial  int64          `json:"serial,omitempty"`
}

type counted struct {
	record.Summary[string]
	Origin *record.Origin `json:"origin"`
	Line   int            `json:"line,omitempty"`
}

// size is about the memory that it takes while it waits.
func (c *counted) size() int {
	const overhead = 256
	return overhead + len(c.AuditID) + len(c.URI) + len(c.Name) + len(c.User) + len(c.Impersonated) + len(c.UserAgent)
}

// enqueue lets an entry from a clock that is ahead wait no longer than any other.
func (s *Stream) enqueue(r *record.Record) {
	if s.parser.Keep.Counts(r) {
		s.enqueueRequest(&counted{record.SummaryOf(r), r.Origin, r.Line})
	}
	if !s.parser.Keep.Joins(r) {
		s.buffered -= r.Size
		return
	}
	s.serial++
	heap.Push(&s.waiting, waiting{Record: r, At: min(r.Due(), s.now), Serial: s.serial})
}

// enqueueQuick takes an audit event of which the scanner has made no entry.
func (s *Stream) enqueueQuick(summary *record.Summary[[]byte], l *envelope.Line) {
	c := &counted{Origin: l.Origin, Line: l.Number}
	s.scratch = summary.Append(s.scratch[:0])
	record.DecodeSummary(&c.Summary, s.scratch)
	s.enqueueRequest(c)
}

func (s *Stream) enqueueRequest(c *counted) {
	ahead := max(c.Start.Add(c.Length).Sub(s.now), 0)
	s.serial++
	s.trafficBytes += c.size()
	heap.Push(&s.traffic, waiting{Counted: c, At: c.Due().Add(-ahead), Serial: s.serial})
}

// release hands over both queues in the order that a Batch has.
func (s *Stream) release(upTo record.Time) {
	for len(s.waiting) > 0 && s.waiting[0].At <= upTo {
		s.releaseFirst()
	}
	s.releaseTraffic(upTo)
	s.engine.addTied()
}

func (s *Stream) releaseFirst() {
	s.releaseTraffic(s.waiting[0].At - 1)
	w := s.waiting.take()
	s.buffered -= w.Record.Size
	s.engine.add(w.Record, w.At)
}

func (s *Stream) releaseTraffic(upTo record.Time) {
	for len(s.traffic) > 0 && s.traffic[0].At <= upTo {
		at, c := s.takeRequest()
		s.engine.count(&c.Summary, c.Origin, c.Line, at)
	}
}

func (s *Stream) takeRequest() (record.Time, *counted) {
	w := s.traffic.take()
	s.trafficBytes -= w.Counted.size()
	return w.At, w.Counted
}

// isCrowded reports whether so much waits that it should not wait for the next Advance.
func (s *Stream) isCrowded() bool { return s.buffered+s.trafficBytes > s.maxBytes/4 }

func (s *Stream) enforceLimit() {
	// A request that is counted early does not move time on, and so costs no join.
	for s.trafficBytes > s.maxBytes/3 {
		_, c := s.takeRequest()
		s.engine.countOnly(&c.Summary, c.Origin, c.Line)
	}
	if s.Held() <= s.maxBytes {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		if src := s.sources[key]; src.held > s.maxBytes/(2*len(s.sources)) {
			src.flush()
		}
	}
	s.makeRoom()
	for s.buffered > s.maxBytes/3 && len(s.waiting) > 0 {
		s.releaseFirst()
		s.early++
	}
	s.engine.addTied()
	if joiner := s.engine.joiner; s.Held() > s.maxBytes*9/10 {
		joiner.Shrink(max(s.maxBytes*4/5-(s.Held()-joiner.Held()), 0))
	}
}

// queue is a heap, earliest first.
type queue []waiting

func (q *queue) take() waiting {
	first := (*q)[0]
	heap.Pop(q)
	return first
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(waiting)) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].At, q[j].At), cmp.Compare(q[i].Serial, q[j].Serial)) < 0
}

// Pop returns nothing, which saves an allocation: take has the item already.
func (q *queue) Pop() any {
	last := len(*q) - 1
	(*q)[last] = waiting{}
	*q = (*q)[:last]
	return nil
}
