// Package spool sorts any number of records by time in bounded memory, spilling
// sorted runs to a temporary file when they are many.
package spool

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// Spool is not safe for concurrent use.
type Spool struct {
	memory  int
	origins []*record.Origin
	indexOf map[*record.Origin]uint32

	arena   []byte
	entries []entry

	file    *os.File
	written int64
	runs    []*io.SectionReader
}

// entry locates a packed record in the arena. It has no pointers for the
// garbage collector to follow.
type entry struct {
	due                record.Time
	line, origin       uint32
	position, byteSize uint32
}

const entrySize = 24

// New returns a Spool that holds about memory bytes before it spills.
func New(memory int) *Spool {
	return &Spool{memory: memory, indexOf: map[*record.Origin]uint32{}}
}

// Add copies the data.
func (s *Spool) Add(r Packed) error {
	packed := r.Data
	index, known := s.indexOf[r.Origin]
	if !known {
		index = uint32(len(s.origins))
		s.origins = append(s.origins, r.Origin)
		s.indexOf[r.Origin] = index
	}
	s.entries = append(s.entries, entry{r.Due, uint32(r.Line), index, uint32(len(s.arena)), uint32(len(packed))})
	if need := len(s.arena) + len(packed); need > cap(s.arena) {
		// Pages cost nothing until they are written, so all but a small log gets the whole at once.
		const small = 256 << 10
		room := small
		if need > small {
			room = s.memory - len(s.arena)
		}
		s.arena = append(make([]byte, 0, need+max(min(room, s.memory), 0)), s.arena...)
	}
	s.arena = append(s.arena, packed...)
	if len(s.arena)+entrySize*len(s.entries) < s.memory {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("sorting in a temporary file (TMPDIR says where): %w", err)
	}
	return nil
}

func (s *Spool) bytesOf(e entry) []byte { return s.arena[e.position : e.position+e.byteSize] }

// compare breaks ties by line, which keeps the order of a log with coarse
// times, and then by content, so that the order of the files does not matter.
func (s *Spool) compare(a, b entry, aData, bData []byte) int {
	if c := cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.line, b.line)); c != 0 {
		return c
	}
	x, y := s.origins[a.origin], s.origins[b.origin]
	return cmp.Or(bytes.Compare(aData, bData), cmp.Compare(x.Stream, y.Stream), cmp.Compare(x.File, y.File))
}

func (s *Spool) sort() {
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.due != b.due {
			return cmp.Compare(a.due, b.due)
		}
		return s.compare(a, b, s.bytesOf(a), s.bytesOf(b))
	})
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "kubelag-sort-")
		if err != nil {
			return err
		}
		// Unlinked at once where the system allows, so that no crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	s.sort()
	w := bufio.NewWriterSize(s.file, 256<<10)
	size := int64(0)
	var head [runHeadSize]byte
	for _, e := range s.entries {
		binary.LittleEndian.PutUint64(head[:], uint64(e.due))
		binary.LittleEndian.PutUint32(head[8:], e.line)
		binary.LittleEndian.PutUint32(head[12:], e.origin)
		binary.LittleEndian.PutUint32(head[16:], e.byteSize)
		_, _ = w.Write(head[:]) // Flush reports the first error
		_, _ = w.Write(s.bytesOf(e))
		size += runHeadSize + int64(e.byteSize)
	}
	s.runs = append(s.runs, io.NewSectionReader(s.file, s.written, size))
	s.written += size
	s.arena = s.arena[:0]
	s.entries = s.entries[:0]
	return w.Flush()
}

// Sorted yields what was added as records, in time order. It may be called once.
func (s *Spool) Sorted() iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		stopped := errors.New("stopped")
		reader, err := s.Read()
		if err == nil {
			err = reader.Until(math.MaxInt64, func(p Packed) error {
				r, err := record.Decode(p.Data, p.Origin)
				if err == nil && !yield(r, nil) {
					return stopped
				}
				return readingBack(err)
			})
		}
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// Close frees the memory and removes the temporary file.
func (s *Spool) Close() error {
	file := s.file
	s.arena = nil
	s.entries = nil
	s.runs = nil
	s.file = nil
	if file == nil {
		return nil
	}
	err := file.Close()
	if removeErr := os.Remove(file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}
