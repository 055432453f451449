package kubelagconnector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// journal is one cluster's keys: a checkpoint, and the numbered batches that came after it.
type journal struct {
	store   *store
	cluster string
	prefix  string
	// listed means that the index names the cluster, and so that it has a checkpoint.
	listed bool
	// The stored batches run from first up to, but not including, next.
	first, next uint64
}

func newJournal(s *store, cluster string) *journal {
	// A name may be too long for a key, or hold any byte.
	sum := sha256.Sum256([]byte(cluster))
	return &journal{store: s, cluster: cluster, prefix: hex.EncodeToString(sum[:16]) + "/"}
}

func (j *journal) checkpointKey() string    { return j.prefix + "checkpoint" }
func (j *journal) nextKey() string          { return j.prefix + "next" }
func (j *journal) batchKey(n uint64) string { return j.prefix + strconv.FormatUint(n, 10) }

func formatPosition(n uint64) []byte { return strconv.AppendUint(nil, n, 10) }

func parsePosition(text []byte) (uint64, error) { return strconv.ParseUint(string(text), 10, 64) }

// append stores a batch, and the count by which a missing one would be noticed.
func (j *journal) append(ctx context.Context, batch []byte) error {
	err := j.store.client.Batch(ctx,
		storage.SetOperation(j.batchKey(j.next), batch),
		storage.SetOperation(j.nextKey(), formatPosition(j.next+1)),
	)
	if err != nil {
		return err
	}
	j.next++
	return nil
}

// replace stores a checkpoint that covers all the batches, and deletes them.
func (j *journal) replace(ctx context.Context, checkpoint []byte) error {
	operations := append([]*storage.Operation{
		storage.SetOperation(j.checkpointKey(), checkpoint),
		storage.SetOperation(j.nextKey(), formatPosition(j.next)),
	}, j.batchDeletions()...)
	var err error
	if j.listed {
		err = j.store.client.Batch(ctx, operations...)
	} else {
		err = j.store.list(ctx, j.cluster, operations)
	}
	if err != nil {
		return err
	}
	j.listed = true
	j.first = j.next
	return nil
}

// remove deletes all the cluster's keys.
func (j *journal) remove(ctx context.Context) error {
	deletions := append(j.batchDeletions(), storage.DeleteOperation(j.checkpointKey()), storage.DeleteOperation(j.nextKey()))
	return j.store.unlist(ctx, j.cluster, deletions)
}

func (j *journal) batchDeletions() (deletions []*storage.Operation) {
	for n := j.first; n < j.next; n++ {
		deletions = append(deletions, storage.DeleteOperation(j.batchKey(n)))
	}
	return deletions
}

func (j *journal) readCheckpoint(ctx context.Context) ([]byte, error) {
	return j.read(ctx, j.checkpointKey())
}

// readBatches returns the batches from the checkpoint's position on, and goes on after them.
func (j *journal) readBatches(ctx context.Context, position []byte) (batches [][]byte, err error) {
	count, err := j.read(ctx, j.nextKey())
	if err != nil {
		return nil, err
	}
	first, firstErr := parsePosition(position)
	next, nextErr := parsePosition(count)
	if firstErr != nil || nextErr != nil || first > next {
		return nil, errors.New("it is damaged: the checkpoint and the count of batches do not agree")
	}
	for n := first; n < next; n++ {
		batch, err := j.read(ctx, j.batchKey(n))
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	j.listed = true
	j.first, j.next = first, next
	return batches, nil
}

func (j *journal) read(ctx context.Context, key string) ([]byte, error) {
	value, err := j.store.client.Get(ctx, key)
	if err == nil && value == nil {
		return nil, fmt.Errorf("it is damaged: the key %s is missing", key)
	}
	return value, err
}
