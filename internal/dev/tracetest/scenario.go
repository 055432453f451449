package tracetest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// Update makes the tests that compare with a file rewrite it instead.
var Update = flag.Bool("update", false, "rewrite the expected part of scenarios and golden files")

// Scenarios runs each file that matches a pattern. A scenario is a few words on
// what it shows, its logs, and last the result that they must give:
//
//	Two hangs are two incidents.
//	-- etcd.log --
//	{"level":"warn", …}
//	-- want --
//	…
func Scenarios(t *testing.T, pattern string, result func(*testing.T, []Log) string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			scenario, err := txtar.ParseFile(path)
			require.NoError(t, err)
			require.NotEmpty(t, scenario.Files)
			want := &scenario.Files[len(scenario.Files)-1]
			require.Equal(t, "want", want.Name)
			var logs []Log
			for _, file := range scenario.Files[:len(scenario.Files)-1] {
				logs = append(logs, Log{file.Name, string(file.Data)})
			}
			got := result(t, logs)
			if *Update {
				want.Data = []byte(got)
				require.NoError(t, os.WriteFile(path, txtar.Format(scenario), 0o644))
			}
			assert.Equal(t, string(want.Data), got)
		})
	}
}
