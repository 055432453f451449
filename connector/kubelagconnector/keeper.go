package kubelagconnector

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/kubelag/kubelag/internal/live"
)

const (
	// checkpointEvery is about how much is converted and sent again after a crash.
	checkpointEvery = 10 * time.Second
	// idleCheckpointEvery applies while no batch comes, and the state changes only by what is sent.
	idleCheckpointEvery = time.Minute
	// rememberedBatches is more than an exporter has in flight: its queue has 10 consumers by default.
	rememberedBatches = 32
)

// The connector's own values in a checkpoint.
const (
	positionField = "position"
	sortingField  = "sorting"
	recentField   = "recent"
)

type digest = [sha256.Size]byte

// keeper keeps one cluster's pipeline and sorter in storage: each batch before
// it is acknowledged, and now and then a checkpoint that replaces the batches.
type keeper struct {
	journal  *journal
	pipeline *live.Pipeline
	sorter   *sorter
	logger   *zap.Logger
	written  metric.Int64Counter

	// journaled is the size of the records since the checkpoint. At maxJournaled, the next is due.
	journaled, maxJournaled int
	// recent tells the batches that a sender repeats because it missed the acknowledgement.
	recent []digest

	// tried is the time of the last checkpoint, and failure is why it was not written.
	tried   time.Time
	failure error
}

// keep stores a batch, unless it has just been stored.
func (k *keeper) keep(ctx context.Context, records []record) (repeated bool, err error) {
	batch, err := encodeBatch(records)
	if err != nil {
		return false, err
	}
	// Without the time at which they were read, two batches can be alike by chance.
	sum := sha256.Sum256(batch)
	if records[0].observed != 0 && slices.Contains(k.recent, sum) {
		return true, nil
	}
	if k.failure != nil && k.journaled >= k.maxJournaled {
		return false, k.failure
	}
	if !k.journal.listed {
		if err := k.checkpoint(ctx); err != nil {
			return false, err
		}
	}
	if err := k.journal.append(ctx, batch); err != nil {
		return false, err
	}
	k.note(records, sum)
	return false, nil
}

func (k *keeper) note(records []record, sum digest) {
	for i := range records {
		k.journaled += records[i].size()
	}
	k.recent = append(k.recent, sum)
	k.recent = k.recent[max(0, len(k.recent)-rememberedBatches):]
}

// checkpointIfDue logs the first failure of a series. The batches stay, so nothing is lost by it.
func (k *keeper) checkpointIfDue(ctx context.Context) {
	if !k.journal.listed || time.Since(k.tried) < k.interval() {
		return
	}
	wasFailing := k.failure != nil
	err := k.checkpoint(ctx)
	if err != nil && !wasFailing {
		k.logger.Warn("The checkpoint cannot be written. Logs are refused once max_held_mib of them wait for it.", zap.Error(err))
	}
}

func (k *keeper) interval() time.Duration {
	switch {
	case k.failure != nil:
		return checkpointEvery
	case k.journaled >= k.maxJournaled:
		return 0
	case k.journaled == 0:
		return idleCheckpointEvery
	}
	return checkpointEvery
}

func (k *keeper) checkpoint(ctx context.Context) error {
	data, err := k.encode()
	if err == nil {
		err = k.journal.replace(ctx, data)
	}
	k.tried = time.Now()
	k.failure = err
	if err == nil {
		k.journaled = 0
		k.written.Add(ctx, int64(len(data)))
	}
	return err
}

func (k *keeper) encode() ([]byte, error) {
	sorting, err := encodeBatch(k.sorter.held())
	if err != nil {
		return nil, err
	}
	var recent bytes.Buffer
	for _, sum := range k.recent {
		recent.Write(sum[:])
	}
	return k.pipeline.Encode(map[string][]byte{
		positionField: formatPosition(k.journal.next),
		sortingField:  sorting,
		recentField:   recent.Bytes(),
	})
}

// restore opens the checkpoint, and puts the batches that followed it into the sorter. It writes nothing.
func (k *keeper) restore(ctx context.Context) error {
	data, err := k.journal.readCheckpoint(ctx)
	if err != nil {
		return err
	}
	own, err := k.pipeline.Decode(data)
	if err != nil {
		return err
	}
	sorting, err := decodeBatch(own[sortingField])
	if err != nil {
		return fmt.Errorf("the checkpoint's records are damaged: %w", err)
	}
	k.sorter.add(sorting, time.Now())
	for rest := own[recentField]; len(rest) >= sha256.Size; rest = rest[sha256.Size:] {
		k.recent = append(k.recent, digest(rest))
	}
	batches, err := k.journal.readBatches(ctx, own[positionField])
	if err != nil {
		return err
	}
	for _, batch := range batches {
		records, err := decodeBatch(batch)
		if err != nil {
			return fmt.Errorf("a batch is damaged: %w", err)
		}
		k.sorter.add(records, time.Now())
		k.note(records, sha256.Sum256(batch))
	}
	k.tried = time.Now()
	return nil
}
