package spool

import (
	"errors"
	"iter"
	"math"

	"github.com/kubelag/kubelag/converter/internal/record"
)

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

// Records are handed from one goroutine to another in groups of this many, or of this many bytes.
const (
	groupRecords = 512
	groupBytes   = 1 << 20
)

type group struct {
	records []*record.Record
	bytes   int
	// err comes after the records.
	err error
}

// Ahead yields the same as records, which another goroutine reads ahead.
func Ahead(records iter.Seq2[*record.Record, error]) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		groups, stop := make(chan group, 2), make(chan struct{})
		go sendGroups(records, groups, stop)
		defer func() {
			close(stop)
			for range groups { //nolint:revive // waits for the goroutine
			}
		}()
		for g := range groups {
			for _, r := range g.records {
				if !yield(r, nil) {
					return
				}
			}
			if g.err != nil {
				yield(nil, g.err)
			}
		}
	}
}

func sendGroups(records iter.Seq2[*record.Record, error], groups chan<- group, stop <-chan struct{}) {
	defer close(groups)
	var g group
	for r, err := range records {
		if err != nil {
			g.err = err
			break
		}
		g.records = append(g.records, r)
		g.bytes += r.Size
		if len(g.records) < groupRecords && g.bytes < groupBytes {
			continue
		}
		select {
		case groups <- g:
			g = group{records: make([]*record.Record, 0, groupRecords)}
		case <-stop:
			return
		}
	}
	groups <- g
}
