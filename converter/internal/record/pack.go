package record

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"
)

// A packed record is what passes through the sort. The form lives only as long as the process:
//
//	the size of the texts | the texts | the numbers | the id, or 0
//
// The texts lie together so that one check of UTF-8, and one allocation, does for all.
const (
	sizeBytes = 4
	idBytes   = 8
)

// MaxText is the most that is kept of any one logged value.
const MaxText = 4 << 10

// overhead is what the structs of a held record take beside its text.
const overhead = 512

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

// Packer is not safe for concurrent use. The zero value is ready to use.
type Packer struct{ numbers []byte }

// Append packs a sound record, less its Origin. Its text is made Clean on the way.
func (p *Packer) Append(dst []byte, r *Record) []byte {
	textsAt := len(dst) + sizeBytes
	dst = append(dst, make([]byte, sizeBytes)...)
	c := codec{textsOut: dst, numbers: p.numbers[:0]}
	c.record(r)
	if c.tooLong || !utf8.Valid(c.textsOut[textsAt:]) {
		c = codec{textsOut: dst, numbers: p.numbers[:0], cleans: true}
		c.record(r)
	} else {
		r.identifyEarly()
	}
	p.numbers = c.numbers
	dst = c.textsOut
	binary.LittleEndian.PutUint32(dst[textsAt-sizeBytes:], uint32(len(dst)-textsAt))
	return binary.LittleEndian.AppendUint64(append(dst, c.numbers...), uint64(r.id))
}

var errDamaged = errors.New("a packed record is damaged")

// Decode unpacks a record. It shares no memory with data or with the log line.
func Decode(data []byte, origin *Origin) (*Record, error) {
	if len(data) < sizeBytes {
		return nil, errDamaged
	}
	numbersAt := sizeBytes + int(binary.LittleEndian.Uint32(data))
	if numbersAt >= len(data)-idBytes {
		return nil, errDamaged
	}
	c := codec{reading: true, textsIn: string(data[sizeBytes:numbersAt]), numbers: data[numbersAt:]}
	r := allocate(Kind(c.numbers[0]))
	r.Origin, r.Size = origin, overhead+len(c.textsIn)+len(data)
	r.id = ID(binary.LittleEndian.Uint64(data[len(data)-idBytes:]))
	c.record(r)
	if c.broken {
		return nil, errDamaged
	}
	return r, nil
}

// allocate makes the two kinds that fill logs in one piece with their record.
func allocate(k Kind) *Record {
	switch k {
	case callKind:
		both := &struct {
			record Record
			call   Call
		}{}
		both.record.Call = &both.call
		return &both.record
	case blockKind:
		both := &struct {
			record Record
			block  Block
		}{}
		both.record.Block = &both.block
		return &both.record
	}
	return &Record{}
}
