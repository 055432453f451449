package spool

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// cursor is the next record of one sorted run.
type cursor struct {
	entry
	data []byte
	next func(*cursor) error // io.EOF after the last
}

// merger keeps its cursors in order. A run mostly holds a long stretch of one
// log, so the first cursor tends to stay first and a sorted slice beats a heap.
type merger struct {
	origins []*record.Origin
	cursors []*cursor
}

func (s *Spool) merge() (*merger, error) {
	m := &merger{origins: s.held.origins}
	sources := []func(*cursor) error{s.held.fromMemory()}
	for _, run := range s.runs {
		sources = append(sources, run.from(s.file))
	}
	for _, next := range sources {
		m.cursors = slices.Insert(m.cursors, 0, &cursor{next: next})
		if err := m.advance(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// advance moves the first cursor on, and back into its place.
func (m *merger) advance() error {
	cs := m.cursors
	if err := cs[0].next(cs[0]); errors.Is(err, io.EOF) {
		m.cursors = cs[1:]
		return nil
	} else if err != nil {
		return err
	}
	for i := 0; i+1 < len(cs) && cs[i].due >= cs[i+1].due && compare(m.origins, cs[i].entry, cs[i+1].entry, cs[i].data, cs[i+1].data) > 0; i++ {
		cs[i], cs[i+1] = cs[i+1], cs[i]
	}
	return nil
}

func (b *buffer) fromMemory() func(*cursor) error {
	left := b.entries
	return func(c *cursor) error {
		if len(left) == 0 {
			return io.EOF
		}
		c.entry = left[0]
		c.data = b.bytesOf(left[0])
		left = left[1:]
		return nil
	}
}

// runBuffer is for each run. 100 GB of logs make a few thousand.
const runBuffer = 32 << 10

func (r run) from(file io.ReaderAt) func(*cursor) error {
	in := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, r.size), runBuffer)
	return func(c *cursor) error {
		head, err := in.Peek(runHeadSize)
		if err != nil {
			return err
		}
		c.due = record.Time(binary.LittleEndian.Uint64(head))
		c.line = binary.LittleEndian.Uint32(head[8:])
		c.origin = binary.LittleEndian.Uint32(head[12:])
		size := int(binary.LittleEndian.Uint32(head[16:]))
		_, _ = in.Discard(runHeadSize) // it was just peeked at
		if size > runBuffer {
			c.data = make([]byte, size)
			_, err = io.ReadFull(in, c.data)
			return err
		}
		// The data stays where it is until the next call.
		c.data, err = in.Peek(size)
		if err != nil {
			return fmt.Errorf("a record is cut short: %v", err) //nolint:errorlint // io.EOF would end the run in silence
		}
		_, _ = in.Discard(size)
		return nil
	}
}
