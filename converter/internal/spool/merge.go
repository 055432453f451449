package spool

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// runHeadSize is the size of what precedes each record in the file.
const runHeadSize = 20

// cursor is the next record of one sorted run.
type cursor struct {
	entry
	data []byte
	next func(*cursor) error // io.EOF after the last
}

// merger keeps its cursors in order. A run mostly holds a long stretch of one
// log, so the first cursor tends to stay first and a sorted slice beats a heap.
type merger struct {
	spool   *Spool
	cursors []*cursor
}

func (s *Spool) merge() (*merger, error) {
	m := &merger{spool: s}
	sources := []func(*cursor) error{s.fromMemory()}
	for _, run := range s.runs {
		sources = append(sources, fromFile(bufio.NewReaderSize(run, 64<<10)))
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
	for i := 0; i+1 < len(cs) && m.spool.compare(cs[i].entry, cs[i+1].entry, cs[i].data, cs[i+1].data) > 0; i++ {
		cs[i], cs[i+1] = cs[i+1], cs[i]
	}
	return nil
}

func (s *Spool) fromMemory() func(*cursor) error {
	left := s.entries
	return func(c *cursor) error {
		if len(left) == 0 {
			return io.EOF
		}
		c.entry = left[0]
		c.data = s.bytesOf(left[0])
		left = left[1:]
		return nil
	}
}

func fromFile(r io.Reader) func(*cursor) error {
	var head [runHeadSize]byte
	return func(c *cursor) error {
		if _, err := io.ReadFull(r, head[:]); err != nil {
			return err
		}
		c.due = record.Time(binary.LittleEndian.Uint64(head[:]))
		c.line = binary.LittleEndian.Uint32(head[8:])
		c.origin = binary.LittleEndian.Uint32(head[12:])
		size := int(binary.LittleEndian.Uint32(head[16:]))
		c.data = slices.Grow(c.data[:0], size)[:size]
		_, err := io.ReadFull(r, c.data)
		return err
	}
}
