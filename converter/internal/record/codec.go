package record

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"
)

// MaxText is the most that is kept of any one logged value.
const MaxText = 4 << 10

// overhead is what the structs of a held record take beside its text.
const overhead = 512

// Append packs r, less its Origin, for the sort. The form lives only as long
// as the process. Text is cut to MaxText and made valid UTF-8 on the way.
func Append(dst []byte, r *Record) []byte {
	c := codec{out: dst}
	c.record(r)
	return c.out
}

// Decode unpacks a record. It shares no memory with data or with the log line.
func Decode(data []byte, origin *Origin) (*Record, error) {
	c := codec{reading: true, in: data, text: string(data)}
	r := &Record{Origin: origin, Size: overhead + 2*len(data)}
	c.record(r)
	if c.broken {
		return nil, errors.New("a packed record is damaged")
	}
	return r, nil
}

// codec runs in both directions, so that each type lists its fields once.
type codec struct {
	reading bool
	out     []byte
	in      []byte
	text    string // a copy of in, of which all decoded strings are slices
	at      int
	broken  bool
}

func number[T ~int | ~int64 | ~uint8](c *codec, v *T) {
	if !c.reading {
		c.out = binary.AppendVarint(c.out, int64(*v))
		return
	}
	n, size := binary.Varint(c.in[c.at:])
	if size <= 0 {
		c.broken = true
		return
	}
	*v, c.at = T(n), c.at+size
}

// count codes a length, which cannot exceed the bytes that are left.
func (c *codec) count(n int) int {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(n))
		return n
	}
	read, size := binary.Uvarint(c.in[c.at:])
	if size <= 0 || read > uint64(len(c.in)-c.at-size) {
		c.broken = true
		return 0
	}
	c.at += size
	return int(read)
}

func (c *codec) flags(flags ...*bool) {
	bits := 0
	for i, f := range flags {
		if *f {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	for i, f := range flags {
		*f = bits&(1<<i) != 0
	}
}

func (c *codec) strings(values ...*string) {
	for _, v := range values {
		if c.reading {
			n := c.count(0)
			*v, c.at = c.text[c.at:c.at+n], c.at+n
			continue
		}
		s := *v
		if s != "" {
			s = Clean(s)
		}
		c.out = append(binary.AppendUvarint(c.out, uint64(len(s))), s...)
	}
}

// Clean cuts s to MaxText and replaces what is not UTF-8, which OTLP forbids.
func Clean(s string) string {
	if len(s) > MaxText {
		s = s[:MaxText] + "…"
	}
	if utf8.ValidString(s) {
		return s // several times as quick as ToValidUTF8 finds that out
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// present codes whether an optional part is there, and makes it when reading.
func present[T any](c *codec, part **T) bool {
	there := *part != nil
	c.flags(&there)
	if there && c.reading {
		*part = new(T)
	}
	return there
}

// list codes a slice's length, and makes it when reading.
func list[S ~[]T, T any](c *codec, s *S) S {
	if n := c.count(len(*s)); c.reading && n > 0 {
		*s = make(S, n)
	}
	return *s
}

func (c *codec) fields(fs *Fields) {
	for i := range list(c, fs) {
		c.strings(&(*fs)[i].Key, &(*fs)[i].Value)
	}
}

func (c *codec) items(items *[]Item) {
	for i := range list(c, items) {
		c.item(&(*items)[i])
	}
}

func (c *codec) item(it *Item) {
	c.strings(&it.Name, &it.Estimated)
	c.fields(&it.Fields)
	number(c, &it.Offset)
	number(c, &it.Length)
	c.flags(&it.Step)
	c.items(&it.Items)
}

func (c *codec) record(r *Record) {
	number(c, &r.Line)
	number(c, &r.PID)
	number(c, &r.Start)
	number(c, &r.Length)
	number(c, &r.Doubt)
	number(c, &r.Jump)
	c.strings(&r.Quote)
	switch {
	case present(c, &r.Call):
		v := r.Call
		c.strings(&v.TraceID, &v.Operation, &v.Key, &v.RangeEnd, &v.Intent, &v.Method, &v.Remote, &v.Query, &v.Error)
		c.flags(&v.Census, &v.ApplyOnly, &v.KeyInQuery)
		number(c, &v.From)
		number(c, &v.Hit)
		number(c, &v.Rows)
		number(c, &v.Bytes)
		number(c, &v.Revision)
		c.items(&v.Steps)
	case present(c, &r.Block):
		v := r.Block
		c.strings(&v.ID, &v.Printed, &v.AuditID)
		c.flags(&v.Partial, &v.Precise)
		c.item(&v.Item)
	case present(c, &r.Request):
		v := r.Request
		c.strings(&v.AuditID, &v.Verb, &v.URI, &v.Name, &v.User, &v.Impersonated, &v.UserAgent, &v.Client,
			&v.Message, &v.PriorityLevel, &v.FlowSchema, &v.FailedOpen)
		c.flags(&v.Audited, &v.Unfinished, &v.Rewritten)
		number(c, &v.Status)
		c.items(&v.Latencies)
	case present(c, &r.Note):
		v := r.Note
		c.strings(&v.Kind, &v.AuditID, &v.Method, &v.URI, &v.Webhook, &v.Message)
		c.flags(&v.Closed)
	case present(c, &r.Event):
		c.strings(&r.Event.Kind)
		c.flags(&r.Event.Opens)
		c.fields(&r.Event.Fields)
		if present(c, &r.Event.Trip) {
			c.roundTrip(r.Event.Trip)
		}
	case present(c, &r.Identity):
		v := r.Identity
		c.strings(&v.Program, &v.Name, &v.Version, &v.MemberID, &v.ClusterID)
		c.flags(&v.Starts)
	case present(c, &r.Controller):
		v := r.Controller
		c.strings(&v.Manager, &v.Controller, &v.Kind, &v.Namespace, &v.Name, &v.ID, &v.Message, &v.Caller,
			&v.Level, &v.Error, &v.Outcome)
		c.flags(&v.Begins, &v.Coarse)
		number(c, &v.Workers)
		number(c, &v.Refined)
		if present(c, &v.Stated) {
			c.stated(v.Stated)
		}
	case present(c, &r.Remark):
		c.flags(&r.Remark.Warns, &r.Remark.FromHost)
	default:
		c.broken = true
	}
}
