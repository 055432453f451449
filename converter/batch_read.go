package converter

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/otlp"
	"github.com/kubelag/kubelag/converter/internal/parse"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spool"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// A log is read in chunks of whole lines, and each chunk is one goroutine's work:
//
//  1. It skims the lines, beside the other goroutines.
//  2. When its turn comes, it takes what it saw through the log's one Scanner. That
//     does the little that depends on earlier lines, such as gathering a block that a cut has split.
//  3. It parses and packs the entries, beside the others again.
//
// So the result depends neither on where the cuts fall, nor on the number of cores.

// maxFragments is far more blocks than rotations cut in two.
const maxFragments = 4096

// Read takes one log, as UTF-8 text in any of the wrappers that docs/logs.md
// lists, or one file of OTLP spans as JSON lines. It may be called from several goroutines at once. If r fails, Read
// keeps what came before and returns the error.
func (b *Batch) Read(ctx context.Context, source Source, r io.Reader) error {
	log := b.openLog(source)
	cutter := cutter{reader: r}
	crew := startCrew(cap(b.workers))
	turn := make(chan struct{})
	close(turn)
	var err error
	// large has grown for a very long line, and is kept for the next.
	var large *chunk
	for err == nil {
		c := large
		if c == nil {
			c = b.chunks.Get().(*chunk)
		}
		c.text, err = cutter.next(ctx, c.text)
		isLast, isLarge := err != nil, len(c.text) > largeChunk
		mine, next := turn, make(chan struct{})
		turn = next
		b.workers <- struct{}{}
		parsed := make(chan struct{})
		crew.jobs <- func() {
			defer close(parsed)
			c.skim()
			<-mine
			log.scan(c, isLast)
			close(next)
			b.parse(c)
			<-b.workers
			if !isLarge {
				b.chunks.Put(c)
			}
		}
		large = nil
		if isLarge {
			<-parsed
			large = c
		}
	}
	crew.finish()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	log.counts.Bytes = cutter.bytes

	b.mu.Lock()
	defer b.mu.Unlock()
	b.tally.Add(&log.counts)
	return errors.Join(err, b.err)
}

// chunk is one goroutine's memory for its three steps. It is used again for a later chunk.
type chunk struct {
	text []byte

	skimmer *parse.Skimmer

	entries []parse.Entry
	// summaries are of quick requests. Their data is in packed, and after it that of the records.
	summaries []spool.Packed
	packed    []byte

	parser  parse.Parser
	packer  record.Packer
	records []packedRecord
}

func (b *Batch) newChunk() *chunk {
	return &chunk{skimmer: parse.NewSkimmer(b.keep), parser: parse.Parser{Keep: b.keep, Overrides: b.settings.overrides()}}
}

func (c *chunk) skim() {
	c.skimmer.Reset()
	var noStamp envelope.Stamp
	for line := range bytes.Lines(c.text) {
		c.skimmer.Add(line, &noStamp)
	}
}

// openLog is what a log's lines leave for the next. One goroutine at a time has it.
type openLog struct {
	counts    tally.Tally
	spans     *otlp.File
	unwrapper *envelope.Unwrapper
	scanner   *parse.Scanner
	// chunk is the one whose turn it is.
	chunk *chunk
}

func (b *Batch) openLog(source Source) *openLog {
	log := &openLog{}
	log.spans = b.otlp.Open(source.Path, &log.counts)
	log.scanner = parse.NewScanner(parse.State{}, &parse.Looker{Keep: b.keep}, &log.counts, parse.Sink{
		Entry: func(e *parse.Entry) {
			if !e.IsFragment() || !b.holdFragment(e) {
				log.chunk.entries = append(log.chunk.entries, *e)
			}
		},
		Summary: func(p spool.Packed) {
			c := log.chunk
			c.packed = append(c.packed, p.Data...)
			p.Data = c.packed[len(c.packed)-len(p.Data):]
			c.summaries = append(c.summaries, p)
		},
	})
	log.unwrapper = envelope.New(envelope.Describe(source.Path, source.Resource), &log.counts, log.scanner.Add)
	return log
}

func (log *openLog) scan(c *chunk, isLast bool) {
	log.chunk = c
	start := 0
	for i := range c.skimmer.Pieces {
		p := &c.skimmer.Pieces[i]
		if log.spans.IsLog() && p.Feed(log.unwrapper, log.scanner, int(log.counts.Lines)+1) {
			log.counts.Lines += int64(p.Lines)
		} else {
			log.scanLines(c.text[start:start+p.Bytes], p.Lines > 1)
		}
		start += p.Bytes
	}
	if isLast {
		log.unwrapper.Flush()
		log.scanner.Flush(log.scanner.Position)
	}
}

// scanLines takes what Feed has declined. The lines of a run are still usual, each by itself.
func (log *openLog) scanLines(text []byte, isRun bool) {
	for line := range bytes.Lines(text) {
		log.counts.Lines++
		number := int(log.counts.Lines)
		switch {
		case len(line) > envelope.MaxLine:
			log.unwrapper.SkipLongLine(number)
		case log.spans.Take(line, number):
		case isRun:
			log.unwrapper.Add(line, number, envelope.Stamp{})
		default:
			log.unwrapper.AddUnusual(line, number, envelope.Stamp{})
		}
	}
}

// holdFragment keeps part of a block until the next file, which may have the rest, has been read.
func (b *Batch) holdFragment(e *parse.Entry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.fragments) == maxFragments || e.Size() > 16<<10 {
		return false
	}
	b.fragments = append(b.fragments, new(*e))
	return true
}
