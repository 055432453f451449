package converter

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/otlp"
	"github.com/kubelag/kubelag/converter/internal/parse"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spool"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

const (
	readBuffer = 256 << 10
	// A job is enough entries to be worth handing to another goroutine.
	jobEntries = 512
	jobBytes   = 1 << 20
	// maxFragments is far more blocks than rotations cut in two.
	maxFragments = 4096
)

// Read takes one log, as UTF-8 text in any of the wrappers that docs/logs.md
// lists, or one file of OTLP spans as JSON lines. It may be called from several goroutines at once. If r fails, Read
// keeps what came before and returns the error.
func (b *Batch) Read(ctx context.Context, source Source, r io.Reader) error {
	j := job{batch: b}
	var counts tally.Tally
	scanner := parse.NewScanner(parse.State{}, b.keep, &counts, j.add)
	scanner.Count = j.count
	unwrapper := envelope.New(envelope.Describe(source.Path, source.Resource), &counts, scanner.Add)
	err := readLines(ctx, r, b.otlp.Open(source.Path, &counts), unwrapper, &counts)
	unwrapper.Flush()
	scanner.Flush(scanner.Position)
	j.start()
	j.storeTraffic()
	j.running.Wait()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.tally.Add(&counts)
	return errors.Join(err, b.err)
}

func readLines(ctx context.Context, r io.Reader, spans *otlp.File, u *envelope.Unwrapper, counts *tally.Tally) error {
	lines := bufio.NewReaderSize(r, readBuffer)
	var long []byte
	for length := 0; ; {
		line, err := lines.ReadSlice('\n')
		counts.Bytes += int64(len(line))
		full := errors.Is(err, bufio.ErrBufferFull)
		if full || length > 0 {
			length += len(line)
			if length <= envelope.MaxLine {
				long = append(long, line...)
			}
			line = long
		}
		if (full || counts.Lines%4096 == 0) && ctx.Err() != nil {
			return ctx.Err()
		}
		if full {
			continue
		}
		if length > envelope.MaxLine {
			counts.Lines++
			u.SkipLongLine(int(counts.Lines))
		} else if len(line) > 0 {
			counts.Lines++
			if !spans.Take(line, int(counts.Lines)) {
				u.Add(line, int(counts.Lines), envelope.Stamp{})
			}
		}
		long, length = long[:0], 0
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// job gathers entries, and has them parsed while the scan goes on.
type job struct {
	batch   *Batch
	entries []*parse.Entry
	bytes   int
	running sync.WaitGroup
	// summaries are gathered so that the Batch is locked once for many. Their data is in packed.
	summaries []spool.Packed
	packed    []byte
}

func (j *job) count(s *record.Summary[[]byte], l *envelope.Line) {
	start := len(j.packed)
	j.packed = s.Append(j.packed)
	j.summaries = append(j.summaries, spool.Packed{Due: s.Due(), Origin: l.Origin, Line: l.Number, Data: j.packed[start:]})
	if len(j.summaries) == jobEntries {
		j.storeTraffic()
	}
}

func (j *job) storeTraffic() {
	j.batch.mu.Lock()
	defer j.batch.mu.Unlock()
	for _, p := range j.summaries {
		j.batch.addTraffic(p)
	}
	j.summaries = j.summaries[:0]
	j.packed = j.packed[:0]
}

func (j *job) add(e *parse.Entry) {
	if e.IsFragment() && j.batch.holdFragment(e) {
		return
	}
	j.entries, j.bytes = append(j.entries, e), j.bytes+e.Size()
	if len(j.entries) == jobEntries || j.bytes >= jobBytes {
		j.start()
	}
}

func (j *job) start() {
	entries := j.entries
	j.entries, j.bytes = make([]*parse.Entry, 0, len(entries)), 0
	j.batch.workers <- struct{}{}
	j.running.Go(func() {
		j.batch.parse(entries)
		<-j.batch.workers
	})
}

// holdFragment keeps part of a block until the next file, which may have the rest, has been read.
func (b *Batch) holdFragment(e *parse.Entry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.fragments) == maxFragments || e.Size() > 16<<10 {
		return false
	}
	b.fragments = append(b.fragments, e)
	return true
}
