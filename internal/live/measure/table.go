package measure

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// labels tell the series of a metric apart.
type labels[L any] interface {
	comparable
	// clone copies the texts, which are parts of far longer strings.
	clone() L
	put(pcommon.Map)
}

// table holds the values V of a bounded number of series. What has no room is counted in one overflow series.
type table[L labels[L], V any] struct {
	expiration time.Duration
	byLabels   map[L]*series[L, V]
	// overflow is nil until it is needed.
	overflow *series[L, V]
	// all is in the order of arrival, so that the same requests give the same output.
	all []*series[L, V]
}

type series[L labels[L], V any] struct {
	labels     L
	isOverflow bool
	value      V
	// counted means that it has counted something since the last flush, and lastCounted is the last flush that found it so.
	counted     bool
	lastCounted time.Time
	// start is the flush before its first.
	start time.Time
}

func newTable[L labels[L], V any](expiration time.Duration) table[L, V] {
	return table[L, V]{expiration: expiration, byLabels: map[L]*series[L, V]{}}
}

// count returns the value to add to. A new series is made only if there are fewer than limit.
func (t *table[L, V]) count(l L, limit int) *V {
	s := t.byLabels[l]
	if s == nil {
		s = t.admit(l, limit)
	}
	s.counted = true
	return &s.value
}

func (t *table[L, V]) admit(l L, limit int) *series[L, V] {
	if len(t.byLabels) < limit {
		s := &series[L, V]{labels: l.clone()}
		t.byLabels[s.labels] = s
		t.all = append(t.all, s)
		return s
	}
	if t.overflow == nil {
		t.overflow = &series[L, V]{isOverflow: true}
		t.all = append(t.all, t.overflow)
	}
	return t.overflow
}

// flush calls write for each series that is due, and forgets those that have expired.
func (t *table[L, V]) flush(out *output, write func(*series[L, V])) {
	for _, s := range t.all {
		if s.start.IsZero() {
			s.start = out.previous
		}
		if s.counted {
			s.lastCounted = out.now
		}
		if s.counted || !out.delta {
			write(s)
		}
		s.counted = false
	}
	if t.expiration > 0 {
		t.forgetIdleSince(out.now.Add(-t.expiration))
	}
}

func (t *table[L, V]) forgetIdleSince(since time.Time) {
	t.all = slices.DeleteFunc(t.all, func(s *series[L, V]) bool {
		if s.lastCounted.After(since) {
			return false
		}
		if s.isOverflow {
			t.overflow = nil
		} else {
			delete(t.byLabels, s.labels)
		}
		return true
	})
}

// describe gives a point the times and the labels of its series.
func (s *series[L, V]) describe(point dataPoint, out *output) {
	out.stamp(point, s.start)
	if s.isOverflow {
		point.Attributes().PutBool(overflowKey, true)
		return
	}
	s.labels.put(point.Attributes())
}
