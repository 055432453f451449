package converter

import (
	"bytes"
	"context"
	"io"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

const (
	// chunkBytes is worth a goroutine, and stays in one core's cache with what is made of it.
	chunkBytes = 128 << 10
	// A largeChunk holds a very long line. Only one of a log is in memory at a time.
	largeChunk = 8 * chunkBytes
)

// cutter cuts a log into chunks of whole lines.
type cutter struct {
	reader io.Reader
	bytes  int64
	// rest is the start of the line that the last chunk ended before.
	rest []byte
}

// next reads into the memory of text. An error comes with the last chunk. Of a line
// that is longer than envelope.MaxLine, it keeps only enough to show that.
func (c *cutter) next(ctx context.Context, text []byte) ([]byte, error) {
	text = append(text[:0], c.rest...)
	for lineEnd := 0; ; {
		if lineEnd > 0 && len(text) >= chunkBytes {
			c.rest = append(c.rest[:0], text[lineEnd:]...)
			return text[:lineEnd], nil
		}
		if err := ctx.Err(); err != nil {
			return text[:lineEnd], err
		}
		held := min(len(text), envelope.MaxLine+1)
		room := chunkBytes - held%chunkBytes
		if held+room > cap(text) {
			// Growing by less would copy a very long line many times.
			text = append(make([]byte, 0, min(4*held, envelope.MaxLine)+2*chunkBytes), text[:held]...)
		}
		n, err := c.reader.Read(text[held : held+room])
		c.bytes += int64(n)
		text = text[:held+n]
		if err != nil {
			return text, err
		}
		if i := bytes.LastIndexByte(text[held:], '\n'); i >= 0 {
			lineEnd = held + i + 1
		}
	}
}
