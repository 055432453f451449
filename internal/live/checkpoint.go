package live

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/klauspost/compress/gzip"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/diagnose"
)

// CheckpointVersion is that of the format in docs/checkpoint.md. Every earlier one must still open.
const CheckpointVersion = 1

// maxCheckpoint bounds what a damaged checkpoint can unpack to.
const maxCheckpoint = 4 << 30

// checkpoint is the first line of a checkpoint. The rest is the stream's state.
type checkpoint struct {
	Version int `json:"version"`
	// Own holds the component's own values. The receiver's are fileconsumer's storage.
	Own map[string][]byte `json:"files"`
	// Unsent holds traces as OTLP protobuf.
	Unsent       [][]byte         `json:"unsent,omitempty"`
	UnsentEvents []diagnose.Event `json:"unsent_events,omitempty"`
	Diagnosis    json.RawMessage  `json:"diagnosis,omitempty"`
}

// Encode makes a checkpoint of all that the Pipeline holds, and of the caller's own values. Call it right after Advance.
func (p *Pipeline) Encode(own map[string][]byte) ([]byte, error) {
	c := checkpoint{Version: CheckpointVersion, Own: map[string][]byte{}, UnsentEvents: p.unsent.Events}
	maps.Copy(c.Own, own)
	for _, traces := range p.unsent.Traces {
		data, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
		if err != nil {
			return nil, err
		}
		c.Unsent = append(c.Unsent, data)
	}
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	err := p.Save(z, func(diagnosis []byte) error {
		c.Diagnosis = diagnosis
		return json.NewEncoder(z).Encode(&c)
	})
	err = errors.Join(err, z.Close())
	return out.Bytes(), err
}

// Decode makes a new Pipeline go on from a checkpoint, and returns the caller's own values.
func (p *Pipeline) Decode(data []byte) (own map[string][]byte, err error) {
	var c checkpoint
	err = p.decode(&c, data)
	return c.Own, err
}

func (p *Pipeline) decode(c *checkpoint, data []byte) error {
	damaged := func(err error) error { return fmt.Errorf("it is damaged: %w", err) }
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return damaged(err)
	}
	in := bufio.NewReader(io.LimitReader(z, maxCheckpoint))
	first, err := in.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(first, c)
	}
	switch {
	case c.Version > CheckpointVersion:
		return fmt.Errorf("it has version %d, from a newer kubelag; this one reads up to %d", c.Version, CheckpointVersion)
	case err != nil:
		return damaged(err)
	case c.Version < 1 || c.Own == nil:
		return damaged(errors.New("no version or no offsets"))
	}
	for _, data := range c.Unsent {
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(data)
		if err != nil {
			return damaged(err)
		}
		p.unsent.Traces = append(p.unsent.Traces, traces)
	}
	p.unsent.Events = c.UnsentEvents
	if err := p.Restore(in, c.Diagnosis); err != nil {
		return err
	}
	// The checksum is at the very end.
	if _, err := io.Copy(io.Discard, in); err != nil {
		return damaged(err)
	}
	return nil
}
