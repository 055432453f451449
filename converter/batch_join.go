package converter

import (
	"cmp"
	"context"
	"math"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spool"
)

func (b *Batch) join(ctx context.Context, deliver func(finished)) error {
	if err := b.settle(); err != nil {
		return err
	}
	// Spans from files are merged in step with the tap, so then it has no relay.
	tap := b.engine.tap
	if b.settings.Tap != nil && !b.otlp.Found() {
		tap.relay = startRelay(tap.counter)
	}
	b.engine.deliver = deliver
	err := b.feed(ctx)
	if tap.relay != nil {
		tap.relay.finish()
	}
	if err == nil {
		b.cover()
	}
	return cmp.Or(err, ctx.Err())
}

// feed takes the records, the traffic and the spans of OTLP files through the engine, in time order.
func (b *Batch) feed(ctx context.Context) error {
	b.engine.tap.counter.countsBlocks = b.keep.Requests && b.counted == 0
	b.engine.joiner.NoReconciles = !b.hasControllers
	if !b.hasControllers && !b.keep.Requests {
		// Nobody wants the summaries, so they are not read back.
		if err := b.traffic.Close(); err != nil {
			return err
		}
	}
	traffic, err := b.traffic.Read()
	if err != nil {
		return err
	}
	files, err := b.mergeOTLP(ctx.Err)
	if err != nil {
		return err
	}
	var summary record.Summary[string]
	count := func(p spool.Packed) error {
		if err := files.until(p.Due); err != nil {
			return err
		}
		record.DecodeSummary(&summary, p.Data)
		if b.engine.count(&summary, p.Origin, p.Line, p.Due) {
			return ctx.Err()
		}
		return nil
	}
	for r, err := range ahead(b.sorted.Sorted(b.decoder()), join.Prepare) {
		if err == nil {
			err = traffic.Until(r.Due(), count)
		}
		if err == nil {
			err = files.until(r.Due())
		}
		if err != nil {
			return err
		}
		b.engine.add(r, r.Due())
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := traffic.Until(math.MaxInt64, count); err != nil {
		return err
	}
	if err := files.takeRest(); err != nil {
		return err
	}
	b.engine.addTied()
	b.engine.joiner.Flush()
	files.flush()
	b.engine.closeBatch()
	return nil
}

// decoder lets records share memory, unless the tap takes trees. A diagnosis
// keeps a few texts of each to the end, and would keep all their neighbours.
func (b *Batch) decoder() *record.Decoder {
	if b.engine.tap.Trace != nil {
		return &record.Decoder{}
	}
	return record.NewSharingDecoder()
}
