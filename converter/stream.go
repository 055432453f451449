package converter

import (
	"cmp"
	"container/heap"
	"maps"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/calendar"
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/parse"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

const (
	// reorder is how long entries wait to be put into time order.
	reorder = time.Second
	// patience is how long the rest of a line or of a block may take to arrive.
	patience = 2 * time.Second
	// forgetSource is how long a silent source's state is kept.
	forgetSource = 10 * time.Minute
	maxSources   = 4096
)

// Stream converts logs while they are written. It reads no clock and starts no
// goroutine: the caller adds lines, and says how far time has come.
//
// A tree comes out of Advance about eight seconds after its last line went in.
// The logs' own times order the entries, and run on with the caller's clock
// while the logs are silent, so old logs and backlogs join as in a [Batch].
//
// A Stream is not safe for concurrent use.
type Stream struct {
	settings Settings
	maxBytes int
	engine   *engine
	parser   parse.Parser
	tally    tally.Tally
	calendar calendar.Calendar
	sources  map[string]*source

	// An entry passes through fragments if it is half a block, through floating
	// if its zone or year is unknown, and then through waiting.
	fragments []*parse.Entry
	floating  []waiting
	waiting   queue
	// buffered is the size of the last two.
	buffered int

	// mark is how far the logs had come at markAt.
	mark, markAt                  record.Time
	now, fragmentsSince, idsSince record.Time
	backlogUntil                  record.Time
	serial                        int64
	scratch                       []byte
}

// Line is one line of a log, or several that belong together.
type Line struct {
	Text []byte
	// Number counts from 1 in its file, if known.
	Number int
	// Time is when the line was collected, if known. It gives the zone and the year.
	Time time.Time
}

// NewStream returns a Stream that holds at most about maxBytes. At that limit
// it sends the oldest of what it holds unjoined, and counts that.
func NewStream(s Settings, maxBytes int) (*Stream, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	stream := &Stream{
		settings: s, maxBytes: maxBytes, engine: newEngine(s, maxBytes, join.State{}),
		calendar: calendar.Calendar{Overrides: s.overrides()}, sources: map[string]*source{},
	}
	stream.parser = parse.Parser{Keep: s.keep(), Overrides: s.overrides(), Tally: &stream.tally}
	return stream, nil
}

// Add takes the next lines of a source, and keeps no reference to them. It
// returns traces only when it has to make room.
func (s *Stream) Add(from Source, lines []Line, now time.Time) []ptrace.Traces {
	s.now = record.TimeOf(now)
	s.sourceOf(from).add(s, lines)
	if s.buffered > s.maxBytes/4 {
		s.resolve(s.now)
		s.release(s.watermark())
	}
	s.enforceLimit()
	return s.engine.take()
}

// Ahead reports whether the caller should pause before it adds more of a
// source: memory is short, and another source is catching up on earlier times.
// A caller that pauses keeps asking, and so reads a backlog in time order.
func (s *Stream) Ahead(from Source, now time.Time) bool {
	s.now = record.TimeOf(now)
	src := s.sourceOf(from)
	if s.buffered <= s.maxBytes/4 {
		return false
	}
	src.racingUntil = s.now.Add(racePause)
	slowest, _ := s.slowest()
	return s.reached(src) > slowest
}

// InBacklog reports whether old lines have come, in the last few seconds, faster
// than they were written. A caller that cannot tell when it has added all of a
// backlog puts off Advance meanwhile, since more logs of that time may follow.
func (s *Stream) InBacklog(now time.Time) bool { return record.TimeOf(now) < s.backlogUntil }

// Advance returns the trees that are final, given that every line written
// before now has been added.
func (s *Stream) Advance(now time.Time) []ptrace.Traces {
	s.now = record.TimeOf(now)
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		src := s.sources[key]
		src.expire(s.now)
		if s.now.Sub(src.heard) > forgetSource && !src.isWaiting() {
			delete(s.sources, key)
		}
	}
	if s.now.Sub(s.fragmentsSince) >= reorder {
		s.mend()
	}
	s.resolve(s.now.Add(-reorder / 2))
	if s.now.Sub(s.idsSince) > time.Minute {
		s.calendar.Forget(maxSources)
		s.idsSince = s.now
	}
	s.mark, s.markAt = s.watermark(), s.now
	s.release(s.mark)
	s.engine.joiner.Advance(s.mark)
	s.mark = max(s.mark, s.engine.joiner.Time())
	s.enforceLimit()
	return s.engine.takeAll()
}

// Pause says that for this long the caller could add nothing, as while it was
// blocked on delivery, so that the logs are not taken to have been silent.
func (s *Stream) Pause(d time.Duration) {
	s.fragmentsSince, s.markAt, s.backlogUntil = s.fragmentsSince.Add(d), s.markAt.Add(d), s.backlogUntil.Add(d)
	for _, src := range s.sources {
		for _, t := range []*record.Time{&src.heard, &src.reachedAt, &src.lapAt, &src.racingUntil, &src.waitingAt} {
			if *t != 0 {
				*t = t.Add(d)
			}
		}
	}
}

// Flush returns everything that is held, as if the logs had ended.
func (s *Stream) Flush() []ptrace.Traces {
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		s.sources[key].flush()
	}
	s.mend()
	s.resolve(math.MaxInt64)
	s.release(math.MaxInt64)
	s.engine.joiner.Flush()
	return s.engine.takeAll()
}

// Held is about the number of bytes that the Stream holds.
func (s *Stream) Held() int {
	held := s.buffered + s.engine.joiner.Held()
	for _, src := range s.sources {
		held += src.held
	}
	return held
}

// Report counts from the Stream's start, or from its last Restore.
func (s *Stream) Report() Report { return s.engine.makeReport(&s.tally) }

func (s *Stream) take(e *parse.Entry) {
	if !e.IsFragment() || len(s.fragments) == maxFragments/16 {
		s.parse(e)
		return
	}
	if len(s.fragments) == 0 {
		s.fragmentsSince = s.now
	}
	s.fragments = append(s.fragments, e)
}

func (s *Stream) mend() {
	for _, e := range parse.Mend(s.fragments) {
		s.parse(e)
	}
	s.fragments = nil
}

func (s *Stream) parse(e *parse.Entry) {
	p, ok := s.parser.Parse(e)
	if !ok {
		return
	}
	s.calendar.Learn(p.Record, p.Shown)
	if !p.IsSound() {
		return
	}
	// Packing frees the line, and cleans the text as a Batch does.
	s.scratch = record.Append(s.scratch[:0], p.Record)
	r, err := record.Decode(s.scratch, p.Origin)
	if err != nil {
		s.tally.Skip(tally.Unreadable, err.Error(), e.Origin.File, e.Line)
		return
	}
	s.engine.copies.note(r)
	s.buffered += r.Size
	if r.Doubt.Floating() {
		s.floating = append(s.floating, waiting{Record: r, At: s.now})
	} else {
		s.enqueue(r)
	}
}

// resolve completes the times that have floated since before, by the evidence so far.
func (s *Stream) resolve(before record.Time) {
	if len(s.floating) == 0 || s.floating[0].At > before {
		return
	}
	s.calendar.CompareIDs()
	s.floating = slices.DeleteFunc(s.floating, func(w waiting) bool {
		if w.At <= before {
			s.calendar.Resolve(w.Record, s.now)
			s.enqueue(w.Record)
		}
		return w.At <= before
	})
}

// enqueue lets an entry from a clock that is ahead wait no longer than any other.
func (s *Stream) enqueue(r *record.Record) {
	s.serial++
	heap.Push(&s.waiting, waiting{Record: r, At: min(r.Due(), s.now), Serial: s.serial})
}

func (s *Stream) release(upTo record.Time) {
	for len(s.waiting) > 0 && s.waiting[0].At <= upTo {
		s.releaseFirst()
	}
	s.engine.addTied()
}

func (s *Stream) releaseFirst() {
	w := s.waiting[0]
	heap.Remove(&s.waiting, 0)
	s.buffered -= w.Record.Size
	s.engine.add(w.Record, w.At)
}

// watermark is the time that every log is taken to have passed.
func (s *Stream) watermark() record.Time {
	var mark record.Time
	for _, src := range s.sources {
		if reached := s.reached(src); reached != 0 {
			mark = max(mark, min(reached.Add(s.now.Sub(src.reachedAt)), s.now).Add(-reorder))
		}
	}
	if s.mark != 0 {
		// The source that was furthest ahead may have been forgotten.
		mark = max(mark, s.mark.Add(s.now.Sub(s.markAt)))
	}
	if slowest, racing := s.slowest(); racing {
		mark = min(mark, slowest.Add(-reorder))
	}
	// What floats may belong anywhere.
	if len(s.floating) > 0 {
		r := *s.floating[0].Record
		s.calendar.Resolve(&r, s.now)
		mark = min(mark, r.Due()-1)
	}
	return mark
}

// slowest is how far the sources that are catching up have all come.
func (s *Stream) slowest() (t record.Time, racing bool) {
	t = math.MaxInt64
	for _, src := range s.sources {
		if reached := s.reached(src); src.racingUntil > s.now && reached != 0 {
			t, racing = min(t, reached), true
		}
	}
	return t, racing
}

func (s *Stream) enforceLimit() {
	if s.Held() <= s.maxBytes {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		if src := s.sources[key]; src.held > s.maxBytes/(2*len(s.sources)) {
			src.flush()
		}
	}
	for s.resolve(s.now); s.buffered > s.maxBytes/3 && len(s.waiting) > 0; {
		s.releaseFirst()
	}
	s.engine.addTied()
	if joiner := s.engine.joiner; s.Held() > s.maxBytes*9/10 {
		joiner.Shrink(max(s.maxBytes*4/5-(s.Held()-joiner.Held()), 0))
	}
}

type waiting struct {
	Record *record.Record `json:"record"`
	At     record.Time    `json:"at"`
	Serial int64          `json:"serial,omitempty"`
}

// queue is a heap, earliest first.
type queue []waiting

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(waiting)) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].At, q[j].At), cmp.Compare(q[i].Serial, q[j].Serial)) < 0
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	(*q)[last], *q = waiting{}, (*q)[:last]
	return nil
}
