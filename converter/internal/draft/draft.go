// Package draft holds spans as plain structs, and writes them as pdata or
// straight as protobuf. Drafts are used again, so making one allocates nothing.
package draft

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Span has the fields of an OTLP span that kubelag sets.
type Span struct {
	Attributes
	Resource   *Resource
	Trace      pcommon.TraceID
	ID, Parent pcommon.SpanID
	Name       string
	Kind       ptrace.SpanKind
	Start, End pcommon.Timestamp
	// Message is the status of a span that has Failed.
	Failed  bool
	Message string

	Events                      []*Event
	Links                       []*Link
	DroppedEvents, DroppedLinks int
}

// Event is a moment within a span.
type Event struct {
	Attributes
	Name string
	Time pcommon.Timestamp
}

// Link points to another span.
type Link struct {
	Attributes
	Trace pcommon.TraceID
	Span  pcommon.SpanID
}

// Resource is a process, with its one scope.
type Resource struct {
	Attributes
	Scope string
	// Index counts the resources of a batch from 0, in the order of their first spans.
	Index int
}

// Attributes keeps the order in which keys were first put, and the last value of each, as pcommon.Map does.
type Attributes struct {
	list []attribute
	// seen has the bitOf each key. Few keys come twice, and it saves searching for the others.
	seen uint64
}

type attribute struct {
	key, text string
	// bits holds an int, a bool or a double.
	bits uint64
	kind pcommon.ValueType
}

// bitOf tells most keys apart. Their starts are alike.
func bitOf(key string) uint64 {
	n := len(key)
	if n < 2 {
		return 1
	}
	return 1 << ((n + 5*int(key[n-1]) + 11*int(key[n-2])) & 63)
}

func (a *Attributes) put(key string, kind pcommon.ValueType, text string, bits uint64) {
	n, bit := len(a.list), bitOf(key)
	i := n
	if a.seen&bit != 0 {
		for i = 0; i < n && a.list[i].key != key; {
			i++
		}
	}
	a.seen |= bit
	if i == n {
		a.list = slices.Grow(a.list, 1)[:n+1]
	}
	at := &a.list[i]
	at.key, at.kind, at.text, at.bits = key, kind, text, bits
}

// Text puts a string, unless it is empty.
func (a *Attributes) Text(key, value string) {
	if value != "" {
		a.put(key, pcommon.ValueTypeStr, value, 0)
	}
}

// ListOf puts a list of one string, unless that is empty.
func (a *Attributes) ListOf(key, value string) {
	if value != "" {
		a.put(key, pcommon.ValueTypeSlice, value, 0)
	}
}

// Number puts an int, unless it is zero.
func (a *Attributes) Number(key string, value int) {
	if value != 0 {
		a.PutInt(key, value)
	}
}

// Flag puts a bool, unless it is false.
func (a *Attributes) Flag(key string, value bool) {
	if value {
		a.PutBool(key, true)
	}
}

// PutInt puts any int.
func (a *Attributes) PutInt(key string, value int) {
	a.put(key, pcommon.ValueTypeInt, "", uint64(value))
}

// PutDouble puts any double.
func (a *Attributes) PutDouble(key string, value float64) {
	a.put(key, pcommon.ValueTypeDouble, "", math.Float64bits(value))
}

// PutBool puts any bool.
func (a *Attributes) PutBool(key string, value bool) {
	var bits uint64
	if value {
		bits = 1
	}
	a.put(key, pcommon.ValueTypeBool, "", bits)
}

// Sheet holds the spans of one tree.
type Sheet struct{ Spans []*Span }

// Add returns an empty span, which is valid until Clear.
func (s *Sheet) Add() *Span {
	span := next(&s.Spans)
	*span = Span{Attributes: Attributes{list: span.list[:0]}, Links: span.Links[:0]}
	return span
}

// Clear empties the sheet.
func (s *Sheet) Clear() { s.Spans = s.Spans[:0] }

// AddLink returns a link with no attributes.
func (s *Span) AddLink() *Link {
	link := next(&s.Links)
	link.Attributes = Attributes{list: link.list[:0]}
	return link
}

// next lengthens a list, with what was there before it was cleared if there is such a one.
func next[T Span | Link](list *[]*T) *T {
	n := len(*list)
	*list = slices.Grow(*list, 1)[:n+1]
	if (*list)[n] == nil {
		(*list)[n] = new(T)
	}
	return (*list)[n]
}
