package record

import (
	"encoding/binary"
	"errors"
)

// Decoder unpacks records. It is not safe for concurrent use. The zero value gives each record memory of its own.
type Decoder struct {
	// Records that share a slab should be dropped at about the same time.
	// A stats line goes in seconds, while its trace line waits for a request.
	calls         [SQLLine + 1]slab
	blocks, alone slab
}

// recordsPerSlab makes the largest allocation 16 KiB. Twice as many gain less than 1%.
const recordsPerSlab = 42

// NewSharingDecoder returns a quicker Decoder, which allocates for many calls or blocks at once.
// Whoever keeps a part of one keeps its neighbours too, and Size does not count those.
func NewSharingDecoder() *Decoder {
	d := &Decoder{}
	d.blocks.records = recordsPerSlab
	for i := range d.calls {
		d.calls[i].records = recordsPerSlab
	}
	return d
}

var errDamaged = errors.New("a packed record is damaged")

// Decode unpacks a record. It shares no memory with data or with the log line.
func (d *Decoder) Decode(data []byte, origin *Origin) (*Record, error) {
	if len(data) < sizeBytes {
		return nil, errDamaged
	}
	numbersAt := sizeBytes + int(binary.LittleEndian.Uint32(data))
	if numbersAt >= len(data)-idBytes {
		return nil, errDamaged
	}
	var from reader
	from.numbers = data[numbersAt:]
	from.slab = d.slabFor(from.numbers)
	from.texts = from.slab.copyOf(data[sizeBytes:numbersAt])
	r := from.record()
	if r == nil || !from.isDone() {
		return nil, errDamaged
	}
	r.Origin, r.Size = origin, overhead+len(from.texts)+len(data)
	r.setFingerprint(ID(binary.LittleEndian.Uint64(data[len(data)-idBytes:])))
	return r, nil
}

// slabFor looks at the first two numbers: the kind, and for a call its line.
func (d *Decoder) slabFor(numbers []byte) *slab {
	switch kind, line := Kind(numbers[0]), CallLine(numbers[1]); {
	case kind == callKind && line <= SQLLine:
		return &d.calls[line]
	case kind == blockKind:
		return &d.blocks
	}
	return &d.alone
}
