package draft

import (
	"encoding/binary"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

// This file writes the bytes that ptrace.ProtoMarshaler gives for Pdata, and a
// test holds the two equal. The numbers are those of OTLP's trace.proto and
// common.proto. pdata writes the fields from the last to the first.

// Proto gathers spans into one export request. Its buffers are used again.
type Proto struct {
	// scopes holds the spans of each of resources, and spare buffers past those.
	resources []*Resource
	scopes    []message
	request   message
}

// Add encodes a span.
func (p *Proto) Add(s *Span) {
	i := s.Resource.Index
	if i == len(p.resources) {
		p.resources = append(p.resources, s.Resource)
	}
	if i == len(p.scopes) {
		p.scopes = append(p.scopes, nil)
	}
	p.scopes[i] = p.scopes[i].span(s)
}

// Take returns the request, which is valid until the next Take, and starts a new one.
func (p *Proto) Take() []byte {
	out := p.request[:0]
	for i, r := range p.resources {
		scope := message{}.bytes(1, message{}.text(1, r.Scope))
		resource := message{}.bytes(1, message{}.attributes(1, &r.Attributes))
		scopeSpans := len(p.scopes[i]) + len(scope)
		out = out.header(1, 1+protowire.SizeBytes(scopeSpans)+len(resource)).header(2, scopeSpans)
		out = append(append(append(out, p.scopes[i]...), scope...), resource...)
		p.scopes[i] = p.scopes[i][:0]
	}
	p.resources = p.resources[:0]
	p.request = out
	return out
}

// message is protobuf that is being written. Every field's number is below 16, so its tag is one byte.
type message []byte

func (m message) span(s *Span) message {
	m, span := m.openLong(2)
	m, status := m.open(15)
	if s.Failed {
		m = m.count(3, int(ptrace.StatusCodeError)).text(2, s.Message).close(status)
	}
	m = m.count(14, s.DroppedLinks)
	for _, l := range s.Links {
		var link int
		m, link = m.open(13)
		m = m.attributes(4, &l.Attributes).spanID(2, l.Span).traceID(1, &l.Trace).close(link)
	}
	m = m.count(12, s.DroppedEvents)
	for _, e := range s.Events {
		var event int
		m, event = m.open(11)
		m = m.attributes(3, &e.Attributes).text(2, e.Name).time(1, e.Time).close(event)
	}
	m = m.attributes(9, &s.Attributes).time(8, s.End).time(7, s.Start).count(6, int(s.Kind)).text(5, s.Name)
	return m.spanID(4, s.Parent).spanID(2, s.ID).traceID(1, &s.Trace).closeLong(span, 2)
}

func (m message) attributes(field byte, a *Attributes) message {
	list := a.list
	for i := range list {
		at := &list[i]
		// Most are strings so short that each of the four lengths takes one byte.
		key, text := at.key, at.text
		if size := 6 + len(text) + len(key); at.kind == pcommon.ValueTypeStr && size < 0x80 && key != "" {
			m = append(m, delimited(field), byte(size), delimited(2), byte(2+len(text)), delimited(1), byte(len(text)))
			m = append(m, text...)
			m = append(m, delimited(1), byte(len(key)))
			m = append(m, key...)
			continue
		}
		var pair int
		m, pair = m.open(field)
		m = m.value(2, at).text(1, at.key).close(pair)
	}
	return m
}

func (m message) value(field byte, at *attribute) message {
	m, value := m.open(field)
	switch at.kind {
	case pcommon.ValueTypeBool:
		m = m.varint(2, at.bits)
	case pcommon.ValueTypeInt:
		m = m.varint(3, at.bits)
	case pcommon.ValueTypeDouble:
		m = m.fixed(4, at.bits)
	case pcommon.ValueTypeSlice:
		var list int
		m, list = m.open(5)
		m = m.value(1, &attribute{text: at.text}).close(list)
	default:
		m = m.text(1, at.text)
	}
	return m.close(value)
}

// open starts a nested message, with one byte for its length, and returns where its content starts.
func (m message) open(field byte) (_ message, start int) {
	return append(m, delimited(field), 0), len(m) + 2
}

// close fills in the length.
func (m message) close(start int) message {
	if len(m)-start >= 0x80 {
		return m.closeLong(start, 1)
	}
	m[start-1] = byte(len(m) - start)
	return m
}

// openLong is open with two bytes for the length, as nearly every span needs.
func (m message) openLong(field byte) (_ message, start int) {
	return append(m, delimited(field), 0, 0), len(m) + 3
}

// closeLong moves the content, if its length needs other room than it was left.
func (m message) closeLong(start, room int) message {
	size := len(m) - start
	if more := protowire.SizeVarint(uint64(size)) - room; more != 0 {
		m = slices.Grow(m, max(more, 0))
		copy(m[start+more:cap(m)], m[start:])
		m = m[:len(m)+more]
	}
	binary.PutUvarint(m[start-room:], uint64(size))
	return m
}

func delimited(field byte) byte { return field<<3 | byte(protowire.BytesType) }

func (m message) header(field byte, size int) message {
	return binary.AppendUvarint(append(m, delimited(field)), uint64(size))
}

func (m message) bytes(field byte, data []byte) message {
	return append(m.header(field, len(data)), data...)
}

func (m message) varint(field byte, value uint64) message {
	return binary.AppendUvarint(append(m, field<<3|byte(protowire.VarintType)), value)
}

func (m message) fixed(field byte, value uint64) message {
	return binary.LittleEndian.AppendUint64(append(m, field<<3|byte(protowire.Fixed64Type)), value)
}

// An id that is all zeros has no bytes.

func (m message) spanID(field byte, id pcommon.SpanID) message {
	if id.IsEmpty() {
		return append(m, delimited(field), 0)
	}
	return append(append(m, delimited(field), byte(len(id))), id[:]...)
}

func (m message) traceID(field byte, id *pcommon.TraceID) message {
	if id.IsEmpty() {
		return append(m, delimited(field), 0)
	}
	return append(append(m, delimited(field), byte(len(id))), id[:]...)
}

// These three leave out a field that has its zero value.

func (m message) text(field byte, text string) message {
	if text == "" {
		return m
	}
	return append(m.header(field, len(text)), text...)
}

func (m message) count(field byte, n int) message {
	if n == 0 {
		return m
	}
	return m.varint(field, uint64(n))
}

func (m message) time(field byte, t pcommon.Timestamp) message {
	if t == 0 {
		return m
	}
	return m.fixed(field, uint64(t))
}
