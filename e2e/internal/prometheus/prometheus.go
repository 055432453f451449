// Package prometheus runs a real Prometheus with the rules of examples/prometheus, and queries it.
package prometheus

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// Server is a running Prometheus.
type Server struct {
	*process.Process

	url string
}

// Labels are those of a series, an alert or an exemplar.
type Labels map[string]string

// Start runs examples/prometheus/prometheus.yaml with its data in dir, changed to scrape
// every second: the cluster's metrics at one host:port, and the collector's own at another.
func Start(ctx context.Context, dir, clusterMetrics, ownMetrics string) (*Server, error) {
	program, err := checkout.Program("prometheus")
	if err != nil {
		return nil, err
	}
	example, err := os.ReadFile(checkout.Path("examples/prometheus/prometheus.yaml"))
	if err != nil {
		return nil, err
	}
	changes := strings.NewReplacer(
		"15s", "1s", "127.0.0.1:8889", clusterMetrics, "127.0.0.1:8888", ownMetrics,
		"rules.yaml", checkout.Path("examples/prometheus/rules.yaml"),
	)
	config := filepath.Join(dir, "prometheus.yaml")
	if err := os.WriteFile(config, []byte(changes.Replace(string(example))), 0o600); err != nil {
		return nil, err
	}
	addresses, err := process.FreeAddresses(1)
	if err != nil {
		return nil, err
	}

	s := &Server{url: "http://" + addresses[0]}
	cmd := exec.Command(program,
		"--config.file="+config,
		"--web.listen-address="+addresses[0],
		"--storage.tsdb.path="+filepath.Join(dir, "prometheus"),
		"--enable-feature=exemplar-storage",
	)
	s.Process, err = process.Start(cmd, filepath.Join(dir, "prometheus.log"))
	if err != nil {
		return nil, err
	}
	if err := s.WaitReady(ctx, process.Answers(s.url+"/-/ready")); err != nil {
		return nil, err
	}
	return s, nil
}

// Series returns the series that a query gives now.
func (s *Server) Series(ctx context.Context, query string) ([]Labels, error) {
	data, err := get[struct{ Result []struct{ Metric Labels } }](ctx, s, "query", query)
	var series []Labels
	for _, result := range data.Result {
		series = append(series, result.Metric)
	}
	return series, err
}

// Exemplars returns those of the series that a query selects.
func (s *Server) Exemplars(ctx context.Context, query string) ([]Labels, error) {
	data, err := get[[]struct{ Exemplars []struct{ Labels Labels } }](ctx, s, "query_exemplars", query)
	var exemplars []Labels
	for _, series := range data {
		for _, exemplar := range series.Exemplars {
			exemplars = append(exemplars, exemplar.Labels)
		}
	}
	return exemplars, err
}

func get[T any](ctx context.Context, s *Server, endpoint, query string) (T, error) {
	var answer struct{ Data T }
	body, err := process.Get(ctx, s.url+"/api/v1/"+endpoint+"?query="+url.QueryEscape(query))
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer.Data, err
}
