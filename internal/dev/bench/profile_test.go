//go:build linux

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkConvert is convert within the test's process, for -cpuprofile.
func BenchmarkConvert(b *testing.B) {
	b.Chdir("../../..")
	for _, in := range inputs {
		b.Run(in.file, func(b *testing.B) {
			path, err := in.write(b.TempDir(), 100e6)
			require.NoError(b, err)
			for b.Loop() {
				require.NoError(b, convertHere(b.Context(), path, nil))
			}
		})
	}
}
