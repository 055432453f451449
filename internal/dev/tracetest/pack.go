package tracetest

import (
	"bytes"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Gzip compresses content. Writes to a buffer cannot fail, so it returns no error.
func Gzip[T string | []byte](content T) T {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write([]byte(content))
	_ = z.Close()
	return T(out.Bytes())
}

// Zstd compresses content.
func Zstd[T string | []byte](content T) T {
	z, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	defer z.Close()
	return T(z.EncodeAll([]byte(content), nil))
}
