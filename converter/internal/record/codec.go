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
	c.head(r)
	c.body(r)
	return binary.LittleEndian.AppendUint64(c.out, uint64(r.id))
}

// Decode unpacks a record. It shares no memory with data or with the log line.
func Decode(data []byte, origin *Origin) (*Record, error) {
	if len(data) < idSize {
		return nil, errDamaged
	}
	data, id := data[:len(data)-idSize], binary.LittleEndian.Uint64(data[len(data)-idSize:])
	c := codec{reading: true, in: string(data)}
	head := Record{Origin: origin, Size: overhead + 2*len(data), id: ID(id)}
	c.head(&head)
	r := c.allocate()
	head.Call, head.Block = r.Call, r.Block
	*r = head
	c.body(r)
	if c.broken {
		return nil, errDamaged
	}
	return r, nil
}

// idSize is that of the id at the end of a packed record. It is 0 if it has not been worked out.
const idSize = 8

var errDamaged = errors.New("a packed record is damaged")

// allocate makes a call or a block in one piece with its record. The body starts with whether it is either.
func (c *codec) allocate() *Record {
	switch body := c.in[c.at:]; {
	case len(body) < 2:
	case body[0] != 0:
		both := &struct {
			record Record
			call   Call
		}{}
		both.record.Call = &both.call
		return &both.record
	case body[1] != 0:
		both := &struct {
			record Record
			block  Block
		}{}
		both.record.Block = &both.block
		return &both.record
	}
	return &Record{}
}

// codec runs in both directions, so that each type lists its fields once.
type codec struct {
	reading bool
	out     []byte
	in      string // all decoded strings are slices of it
	at      int
	broken  bool
}

func number[T ~int | ~int64 | ~uint8](c *codec, v *T) {
	if c.reading {
		*v = T(c.readVarint())
	} else {
		c.out = binary.AppendVarint(c.out, int64(*v))
	}
}

func (c *codec) readVarint() int64 {
	n := c.readUvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (c *codec) readUvarint() (n uint64) {
	for shift := 0; c.at < len(c.in); shift += 7 {
		b := c.in[c.at]
		c.at++
		n |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n
		}
	}
	c.broken = true
	return 0
}

// readCount reads a length, which cannot exceed the bytes that are left.
func (c *codec) readCount() int {
	n := c.readUvarint()
	if n > uint64(len(c.in)-c.at) {
		c.broken = true
		return 0
	}
	return int(n)
}

func (c *codec) flags(flags ...*bool) {
	if c.reading {
		bits := c.readVarint()
		for i, f := range flags {
			*f = bits&(1<<i) != 0
		}
		return
	}
	var bits int64
	for i, f := range flags {
		if *f {
			bits |= 1 << i
		}
	}
	c.out = binary.AppendVarint(c.out, bits)
}

func (c *codec) strings(values ...*string) {
	if c.reading {
		for _, v := range values {
			if n := c.readCount(); n > 0 {
				*v = c.in[c.at : c.at+n]
				c.at += n
			}
		}
		return
	}
	out := c.out
	for _, v := range values {
		if *v == "" {
			out = append(out, 0)
			continue
		}
		s := Clean(*v)
		out = append(binary.AppendUvarint(out, uint64(len(s))), s...)
	}
	c.out = out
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

// present codes whether an optional part is there.
func (c *codec) present(there bool) bool {
	if c.reading {
		return c.readVarint() != 0
	}
	var bit int64
	if there {
		bit = 1
	}
	c.out = binary.AppendVarint(c.out, bit)
	return there
}

// present also makes the part when reading.
func present[T any](c *codec, part **T) bool {
	there := c.present(*part != nil)
	if there && *part == nil {
		*part = new(T)
	}
	return there
}

// list codes a slice's length, and makes it when reading.
func list[S ~[]T, T any](c *codec, s *S) S {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(len(*s)))
	} else if n := c.readCount(); n > 0 {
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

func (c *codec) head(r *Record) {
	number(c, &r.Line)
	number(c, &r.PID)
	number(c, &r.Start)
	number(c, &r.Length)
	number(c, &r.Doubt)
	number(c, &r.Jump)
	c.strings(&r.Quote)
}

func (c *codec) body(r *Record) {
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
