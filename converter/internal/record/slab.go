package record

import "strings"

// slab is memory that the next few records of one kind share.
type slab struct {
	// records is about how many share one allocation. With 0, each has its own.
	records int

	calls  []callRecord
	blocks []blockRecord
	items  []Item
	fields []Field
	texts  strings.Builder
}

// The two kinds that fill logs lie in one piece with their records.
type (
	callRecord struct {
		record Record
		call   Call
	}
	blockRecord struct {
		record Record
		block  Block
	}
)

// An etcd line has about this much. A block has more, so fewer of them share.
const (
	itemsPerRecord  = 2
	fieldsPerRecord = 4
	textPerRecord   = 128
)

func (s *slab) newRecord(k Kind) *Record {
	switch k {
	case callKind:
		both := &take(&s.calls, 1, s.records)[0]
		both.record.Call = &both.call
		return &both.record
	case blockKind:
		both := &take(&s.blocks, 1, s.records)[0]
		both.record.Block = &both.block
		return &both.record
	}
	return &Record{}
}

func (s *slab) newItems(n int) []Item { return take(&s.items, n, s.records*itemsPerRecord) }

func (s *slab) newFields(n int) Fields { return take(&s.fields, n, s.records*fieldsPerRecord) }

func (s *slab) copyOf(text []byte) string {
	if s.texts.Cap()-s.texts.Len() < len(text) {
		s.texts.Reset()
		s.texts.Grow(max(len(text), s.records*textPerRecord))
	}
	start := s.texts.Len()
	s.texts.Write(text)
	return s.texts.String()[start:]
}

// take cuts n zero values from what is free. An append to them leaves their neighbours alone.
func take[T callRecord | blockRecord | Item | Field](free *[]T, n, room int) []T {
	if len(*free) < n {
		*free = make([]T, max(n, room))
	}
	taken := (*free)[:n:n]
	*free = (*free)[n:]
	return taken
}
