package join

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACallThatLosesMatchesToSaveMemoryIsNotJoined(t *testing.T) {
	// The best is far ahead, so no close rival is dropped.
	matches := []match{{edge: edge{odds: 1}}, {edge: edge{odds: 1000}}, {edge: edge{odds: 2}}}
	kept, rest := keepBest(matches, 2)
	assert.Equal(t, 2, kept)
	assert.Less(t, matches[0].odds/(matches[0].odds+rest), joinThreshold)

	_, rest = keepBest(matches, maxCandidates)
	assert.Zero(t, rest)
}
