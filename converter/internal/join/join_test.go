package join

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

func TestALineThatASavedStateKnowsByItsIDIsADuplicate(t *testing.T) {
	const now = 1_800_000_000
	line := func(remote string) *record.Record {
		return &record.Record{
			Origin: &record.Origin{}, Start: (now - 1) * record.Time(time.Second), Length: time.Second,
			Call: &record.Call{From: record.StatsLine, Operation: record.Range, Remote: remote},
		}
	}
	saved := State{Now: now, Seen: [2]map[record.ID]uint32{nil, {line("a:1").ID(): 0}}}
	j := New(Settings{}, saved, &tally.Tally{}, nil)
	assert.True(t, j.isDuplicate(line("a:1")))
	assert.False(t, j.isDuplicate(line("b:1")))
	assert.True(t, j.isDuplicate(line("b:1")))
}
