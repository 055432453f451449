package converter

import (
	"iter"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// Records are handed from one goroutine to another in groups of this many, or of this many bytes.
const (
	groupRecords = 512
	groupBytes   = 1 << 20
)

type group struct {
	entries []join.Entry
	bytes   int
	// err comes after the entries.
	err error
}

// ahead yields records that another goroutine reads ahead and prepares.
func ahead(records iter.Seq2[*record.Record, error], prepare func(*record.Record) join.Entry) iter.Seq2[join.Entry, error] {
	return func(yield func(join.Entry, error) bool) {
		groups, stop := make(chan group, 2), make(chan struct{})
		go sendGroups(records, prepare, groups, stop)
		defer func() {
			close(stop)
			for range groups { //nolint:revive // waits for the goroutine
			}
		}()
		for g := range groups {
			for _, entry := range g.entries {
				if !yield(entry, nil) {
					return
				}
			}
			if g.err != nil {
				yield(join.Entry{}, g.err)
			}
		}
	}
}

func sendGroups(records iter.Seq2[*record.Record, error], prepare func(*record.Record) join.Entry, groups chan<- group, stop <-chan struct{}) {
	defer close(groups)
	var g group
	for r, err := range records {
		if err != nil {
			g.err = err
			break
		}
		g.entries = append(g.entries, prepare(r))
		g.bytes += r.Size
		if len(g.entries) < groupRecords && g.bytes < groupBytes {
			continue
		}
		select {
		case groups <- g:
			g = group{entries: make([]join.Entry, 0, groupRecords)}
		case <-stop:
			return
		}
	}
	groups <- g
}
