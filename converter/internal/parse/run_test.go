package parse

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/spool"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

const (
	threeNoises = `I0304 10:00:01.100000       1 store.go:1667] "Monitoring resource count at path" resource="pods"
W0304 10:00:01.100001       1 genericapiserver.go:733] Skipping API batch/v1beta1 because it has no resources.
I0304 10:00:01.100002       1 cacher.go:471] cacher (pods): initialized
`
	usualBlock = `I0304 10:00:01.200400       1 trace.go:236] Trace[11]: "Patch" accept:*/*,url:/api/v1/nodes/n (04-Mar-2026 10:00:00.600) (total time: 600ms):
Trace[11]: ["GuaranteedUpdate etcd3" key:/minions/n 600ms (10:00:00.600)
Trace[11]:  ---"Txn call completed" 599ms (10:00:01.200)]
Trace[11]: [600.1ms] [600.1ms] END
`
)

func wrap(prefix, log string) (wrapped string) {
	for line := range strings.Lines(log) {
		wrapped += prefix + line
	}
	return wrapped
}

var usualPrefixes = []string{"", "2026-03-04T10:00:01.2Z stderr F ", "Mar 04 10:00:01 node k3s[1]: "}

func TestNoiseAndBlocksAreRunsInTheUsualWrappers(t *testing.T) {
	for _, prefix := range usualPrefixes {
		skimmer := NewSkimmer(Keep{})
		for line := range bytes.Lines([]byte(wrap(prefix, threeNoises+usualBlock))) {
			skimmer.Add(line, &envelope.Stamp{})
		}
		require.Len(t, skimmer.Pieces, 2, prefix)
		require.Equal(t, noiseRun, skimmer.Pieces[0].run.kind, prefix)
		require.Equal(t, wholeBlock, skimmer.Pieces[1].run.kind, prefix)
	}
}

// scanned is all that a scan gives.
type scanned struct {
	Entries []string
	State   State
	Counts  tally.Tally
}

func scan(t *testing.T, keep Keep, feed func(*envelope.Unwrapper, *Scanner)) (result scanned) {
	scanner := NewScanner(State{}, &Looker{Keep: keep}, &result.Counts, Sink{
		Entry: func(e *Entry) {
			text, err := json.Marshal(e)
			require.NoError(t, err)
			result.Entries = append(result.Entries, string(text))
		},
		Summary: func(p spool.Packed) { result.Entries = append(result.Entries, string(p.Data)) },
	})
	unwrapper := envelope.New(envelope.OriginOf("log"), &result.Counts, scanner.Add)
	feed(unwrapper, scanner)
	unwrapper.Flush()
	scanner.Flush(scanner.Position)
	result.State = scanner.State
	result.State.Queue = nil // it is empty, with or without room
	return result
}

func FuzzRuns(f *testing.F) {
	const zoned = `{"level":"warn","ts":"2026-03-04T11:00:02.000+0100","msg":"retrying"}` + "\n"
	const orphan = "Trace[12]: ---\"Step\" 5ms (10:00:01.200)\nTrace[11]: [600.1ms] [600.1ms] END\n"
	for _, prefix := range usualPrefixes {
		f.Add([]byte(wrap(prefix, threeNoises+zoned+usualBlock+usualBlock+threeNoises+orphan+usualBlock)), false)
		f.Add([]byte(wrap(prefix, usualBlock+strings.ReplaceAll(threeNoises, " 10:", " 09:")+usualBlock)), true)
		f.Add([]byte(wrap(prefix, strings.Replace(usualBlock, "nodes/n", "nodes/\n"+threeNoises, 1))), false)
	}
	paths, err := filepath.Glob("../../testdata/formats/*.log")
	require.NoError(f, err)
	require.NotEmpty(f, paths)
	for _, path := range paths {
		log, err := os.ReadFile(path)
		require.NoError(f, err)
		for some := range slices.Chunk(slices.Collect(bytes.Lines(log)), 12) {
			f.Add(slices.Concat(some...), true)
		}
	}
	f.Fuzz(func(t *testing.T, log []byte, facts bool) {
		keep, lines := Keep{Facts: facts}, slices.Collect(bytes.Lines(log))
		addLines := func(u *envelope.Unwrapper, from, to int) {
			for i := from; i < to; i++ {
				u.Add(lines[i], i+1, envelope.Stamp{})
			}
		}
		plain := scan(t, keep, func(u *envelope.Unwrapper, _ *Scanner) { addLines(u, 0, len(lines)) })
		skimmed := scan(t, keep, func(u *envelope.Unwrapper, s *Scanner) {
			skimmer := NewSkimmer(keep)
			for _, line := range lines {
				skimmer.Add(line, &envelope.Stamp{})
			}
			done := 0
			for _, p := range skimmer.Pieces {
				if !p.Feed(u, s, done+1) {
					addLines(u, done, done+p.Lines)
				}
				done += p.Lines
			}
		})
		require.Equal(t, plain, skimmed)
	})
}
