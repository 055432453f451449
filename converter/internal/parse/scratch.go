package parse

import "github.com/kubelag/kubelag/converter/internal/record"

// scratch is the memory of a Parser's records. They are packed at once, so it is used again.
type scratch struct {
	records []record.Record
	calls   []record.Call
	blocks  []record.Block
	fields  record.Fields
	path    []*record.Item
	steps   []string
	pairs   record.Fields
	// unescaped holds the strings that were taken out of JSON.
	unescaped []byte
}

func (s *scratch) reset() {
	s.records, s.calls, s.blocks, s.fields = s.records[:0], s.calls[:0], s.blocks[:0], s.fields[:0]
	s.unescaped = s.unescaped[:0]
}

// next lengthens a list, and leaves in its last place what was there before a reset.
// A full list is replaced by a larger one, and what has been handed out stays valid.
func next[T record.Record | record.Call | record.Block | blockText](list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		*list = make([]T, 0, 2*n+1)
		n = 0
	}
	*list = (*list)[:n+1]
	return &(*list)[n]
}

func (s *scratch) newRecord() *record.Record {
	r := next(&s.records)
	*r = record.Record{}
	return r
}

func (s *scratch) newCall(from record.CallLine) *record.Call {
	c := next(&s.calls)
	*c = record.Call{From: from, Steps: c.Steps[:0]}
	return c
}

func (s *scratch) newBlock(id string) *record.Block {
	b := next(&s.blocks)
	items := b.Items[:0]
	*b = record.Block{ID: id}
	b.Items = items
	return b
}

// fieldsSince returns the fields that were added to the first n.
func (s *scratch) fieldsSince(n int) record.Fields { return s.fields[n:len(s.fields):len(s.fields)] }
