package input

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const sniffBytes = 8 << 10

// item is a file, or a member of an archive.
type item struct {
	name  string
	depth int
	// file is set while the item is the whole of a file on disk.
	file   *os.File
	source *counted
}

func (it item) inside(member string) item {
	if member != "" {
		it.name += "/" + member[max(len(member)-maxName, 0):]
	}
	return item{name: it.name, depth: it.depth + 1, source: it.source}
}

// unsupported lists the formats that people bring and that need another program first.
var unsupported = map[string]string{
	"\xfd7zXZ\x00":     "xz is not supported: pipe it through xz -dc",
	"7z\xbc\xaf":       "7z is not supported: unpack it first",
	"Rar!\x1a":         "rar is not supported: unpack it first",
	"\x04\x22\x4d\x18": "lz4 is not supported: pipe it through lz4 -dc",
	"LPKSHHRH":         "a binary journal: export it with journalctl --file FILE -o short-iso-precise",
}

// read returns only an error that ends all reading. Damage to the item is a warning.
func (r *Reader) read(ctx context.Context, it item, from io.Reader) error {
	if it.depth > maxDepth {
		r.note(it.name, errTooDeep, false)
		return nil
	}
	in, head := sniff(from)
	for magic, advice := range unsupported {
		if bytes.HasPrefix(head, []byte(magic)) {
			r.note(it.name, errors.New(advice), it.depth == 0)
			return nil
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(in)
		if err != nil {
			return r.damaged(it, err)
		}
		return r.read(ctx, it.inside(""), r.bounded(it, z))
	case bytes.HasPrefix(head, []byte(zstdMagic)), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")):
		z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return r.damaged(it, err)
		}
		defer z.Close()
		return r.read(ctx, it.inside(""), r.bounded(it, z))
	case len(head) > 10 && bytes.HasPrefix(head, []byte("BZh")) && bytes.HasPrefix(head[4:], []byte("1AY&SY")):
		return r.read(ctx, it.inside(""), r.bounded(it, bzip2.NewReader(in)))
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return r.readZip(ctx, it, in)
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return r.readTar(ctx, it, in)
	case isFramedOTLP(head):
		return r.readFramedOTLP(ctx, it, in)
	}
	return r.readText(ctx, it, in, head)
}

// sniff returns the first bytes of from, and a reader that still has them.
func sniff(from io.Reader) (in *bufio.Reader, head []byte) {
	in = bufio.NewReaderSize(from, 64<<10)
	head, err := in.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		// Peek has used the error up.
		head = bytes.Clone(head)
		in = bufio.NewReader(io.MultiReader(bytes.NewReader(head), failing{err}))
	}
	return in, head
}

// damaged warns that an item gave only what came before an error.
func (r *Reader) damaged(it item, err error) error {
	switch {
	case it.source.err != nil: // the disk's error, which is reported as such
	case errors.Is(err, errExpanded):
		r.note(it.name, errExpanded, false)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		r.note(it.name, errWindow, false)
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.note(it.name, errors.New("cut short; what it held was read"), false)
	default:
		r.note(it.name, fmt.Errorf("damaged (%w); what came before was read", err), false)
	}
	return nil //nolint:nilerr // reading goes on
}

func (r *Reader) readTar(ctx context.Context, it item, in io.Reader) error {
	archive := tar.NewReader(in)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.damaged(it, err)
		}
		if !header.FileInfo().Mode().IsRegular() {
			continue
		}
		// A sparse member can be far larger than the archive.
		if err := r.read(ctx, it.inside(header.Name), r.bounded(it, archive)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
