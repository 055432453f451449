// Package jaeger runs a real Jaeger and reads span trees back from its API.
package jaeger

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// Settings say which Jaeger to run. The zero value runs bin/jaeger.
type Settings struct {
	// Program is a Jaeger v2 binary to run in place of bin/jaeger.
	Program string
	// Flags are added to the command line, such as --set=KEY=VALUE.
	Flags []string
}

// Server is a running Jaeger that keeps its traces in memory.
type Server struct {
	*process.Process

	// OTLPGRPC and OTLPHTTP take spans, and are host:port.
	OTLPGRPC, OTLPHTTP string
	// URL is the base of the UI and the API.
	URL string
	// HasUI is false if the UI is only the placeholder page of a build from source.
	HasUI bool
}

// Start runs examples/jaeger/config.yaml on free ports, with its log in dir.
func Start(ctx context.Context, dir string, settings Settings) (*Server, error) {
	addresses, err := process.FreeAddresses(4)
	if err != nil {
		return nil, err
	}
	s := &Server{OTLPGRPC: addresses[0], OTLPHTTP: addresses[1], URL: "http://" + addresses[2], HasUI: true}
	args := []string{
		"--config=" + checkout.Path("examples/jaeger/config.yaml"),
		"--set=receivers.otlp.protocols.grpc.endpoint=" + s.OTLPGRPC,
		"--set=receivers.otlp.protocols.http.endpoint=" + s.OTLPHTTP,
		"--set=extensions.jaeger_query.http.endpoint=" + addresses[2],
		"--set=extensions.jaeger_query.grpc.endpoint=" + addresses[3],
	}

	program := settings.Program
	if program == "" {
		program, err = checkout.Program("jaeger")
		if err != nil {
			return nil, err
		}
		ui := checkout.Path("bin/jaeger-ui")
		_, err := os.Stat(ui)
		s.HasUI = err == nil
		if s.HasUI {
			args = append(args, "--set=extensions.jaeger_query.ui.assets_path="+ui)
		}
	}

	cmd := exec.Command(program, append(args, settings.Flags...)...)
	s.Process, err = process.Start(cmd, filepath.Join(dir, "jaeger.log"))
	if err != nil {
		return nil, err
	}
	if err := s.WaitReady(ctx, s.answers); err != nil {
		return nil, err
	}
	return s, nil
}

// answers checks the receiver as well as the API, since it starts later.
func (s *Server) answers(ctx context.Context) error {
	if _, err := s.Services(ctx); err != nil {
		return err
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", s.OTLPHTTP)
	if err != nil {
		return err
	}
	return connection.Close()
}
