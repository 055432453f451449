package kubelagreceiver

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"

	"github.com/kubelag/kubelag/internal/dev/grow"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

var soak = flag.Duration("soak", 4*time.Minute, "how long BenchmarkSoak runs")

func residentMiB(b *testing.B) float64 {
	b.Helper()
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(b, err)
	var size, resident float64
	_, err = fmt.Sscan(string(statm), &size, &resident)
	require.NoError(b, err)
	return resident * float64(os.Getpagesize()) / (1 << 20)
}

// BenchmarkSoak follows 100 copies of a capture at once, in real time, with the
// default options and a checkpoint. The memory includes that of the writer.
func BenchmarkSoak(b *testing.B) {
	const copies, period = 100, 36
	first := time.Date(2026, 12, 25, 5, 39, 34, 0, time.UTC)
	var seconds [period]map[string]*grow.Template
	lines := tracetest.Interleave(tracetest.Capture(b, "slow-disk"))
	for s := range seconds {
		texts := map[string]string{}
		for _, l := range lines {
			if l.At.Unix() == first.Unix()+int64(s) {
				texts[l.Path] += l.Text + "\n"
			}
		}
		seconds[s] = map[string]*grow.Template{}
		for path, text := range texts {
			seconds[s][path] = grow.Parse([]byte(text))
		}
	}
	var renamed [copies]*strings.Replacer
	for n := range renamed {
		var pairs []string
		for _, name := range []string{"web", "db", "cache", "queue"} {
			pairs = append(pairs, "/"+name, fmt.Sprint("/", n, name), `"name":"`+name, fmt.Sprint(`"name":"`, n, name))
		}
		renamed[n] = strings.NewReplacer(pairs...)
	}
	debug.FreeOSMemory()

	dir, host := b.TempDir(), &disk{}
	config := createDefaultConfig().(*Config)
	config.Files.Include = []string{filepath.Join(dir, "*")}
	config.Files.StartAt = "beginning"
	config.Storage = &storageID
	r := start(b, config, host, consumertest.NewNop())
	var memory []float64
	written := 0
	for tick, s := time.Tick(time.Second), 0; s < int(soak.Seconds()); s++ {
		now := (<-tick).Truncate(time.Second).Add(-time.Second)
		for n := range copies {
			// Each copy is at another point of the capture, and has its own keys.
			at := (s + n) % period
			for path, template := range seconds[at] {
				text := template.Copy(n+copies*((s+n)/period), now.Sub(first)-time.Duration(at)*time.Second)
				appendTo(b, filepath.Join(dir, fmt.Sprint(path, ".", s/30)), renamed[n].Replace(string(text)))
				written += len(text)
			}
		}
		for _, name := range []string{"apiserver", "audit", "etcd"} {
			_ = os.Remove(filepath.Join(dir, fmt.Sprintf("%s.log.%d", name, s/30-2)))
		}
		memory = append(memory, residentMiB(b))
	}
	require.NoError(b, r.Shutdown(b.Context()))
	report, quarter := innerOf(r).pipeline.Status(), len(memory)/4
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(written)/1e6/soak.Seconds(), "log-MB/s")
	b.ReportMetric(slices.Max(memory[quarter:2*quarter]), "MiB-2nd-quarter")
	b.ReportMetric(slices.Max(memory[3*quarter:]), "MiB-4th-quarter")
	b.ReportMetric(float64(host.written)/1024/soak.Seconds(), "checkpoint-KiB/s")
	b.ReportMetric(float64(report.Joined)/float64(report.Joinable), "joined")
	b.ReportMetric(float64(report.Evicted), "evicted")
}
