package fact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSieveFindsEveryRowAtEveryPlace(t *testing.T) {
	for _, s := range []*sieve{&rows.inError, &rows.fromHost} {
		require.LessOrEqual(t, len(s.rows), 64)
		for _, row := range s.rows {
			for _, text := range row.telling() {
				for lead := range 2 * stride {
					require.Contains(t, sift(s, strings.Repeat("x", lead)+text, nil), row, text)
				}
			}
		}
	}
}

func FuzzSieve(f *testing.F) {
	f.Add("Error while dialing: dial tcp 127.0.0.1:2379: i/o timeout")
	f.Add("Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused")
	f.Fuzz(func(t *testing.T, message string) {
		sifted := sift(&rows.inError, message, nil)
		for _, row := range rows.inError.rows {
			if row.isIn(message) {
				require.Contains(t, sifted, row)
			}
		}
	})
}
