//go:build linux

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter"
)

// BenchmarkConvert is convert within the test's process, for -cpuprofile.
func BenchmarkConvert(b *testing.B) {
	b.Chdir("../../..")
	for _, in := range inputs {
		b.Run(in.file, func(b *testing.B) {
			path, err := in.write(b.TempDir(), 100e6)
			require.NoError(b, err)
			for b.Loop() {
				convertHere(b, path)
			}
		})
	}
}

func convertHere(b *testing.B, path string) {
	b.Helper()
	file, err := os.Open(path)
	require.NoError(b, err)
	defer file.Close()
	batch, err := converter.NewBatch(converter.Settings{})
	require.NoError(b, err)
	defer batch.Close()
	require.NoError(b, batch.Read(b.Context(), converter.Source{Path: path}, file))
	for _, err := range batch.Marshaled(b.Context(), &ptrace.ProtoMarshaler{}) {
		require.NoError(b, err)
	}
}
