package exporter

import "time"

// Settings say where and how spans are sent. A field left empty is taken from
// the standard variable named beside it, OTEL_EXPORTER_OTLP_TRACES_* before
// OTEL_EXPORTER_OTLP_*. The COMPRESSION variable is honoured too.
//
// With nothing set anywhere, spans go to localhost:4317 by gRPC without TLS,
// which is where a local Jaeger or collector listens.
type Settings struct {
	// Endpoint is host:port, or an http or https URL (ENDPOINT). For HTTP, a URL
	// without a path gets /v1/traces.
	Endpoint string
	// Protocol is "grpc" or "http/protobuf" (PROTOCOL). If it is set nowhere,
	// port 4318 or a path that ends in /v1/traces means HTTP, and all else gRPC.
	Protocol string
	// Insecure turns TLS off for a host:port endpoint (INSECURE). A URL's scheme
	// decides for itself.
	Insecure bool
	// Headers go with every request, on top of those in HEADERS.
	Headers map[string]string
	// CAFile holds the PEM certificates to trust in place of the system's
	// (CERTIFICATE).
	CAFile string
	// CertFile and KeyFile hold a PEM client certificate and its key
	// (CLIENT_CERTIFICATE, CLIENT_KEY).
	CertFile, KeyFile string
	// Timeout is how long one batch is tried and retried (TIMEOUT, in
	// milliseconds). The default is 5 s until the endpoint has taken a batch or
	// said that it is busy, and 30 s from then on.
	Timeout time.Duration
}

// Validate reports what is wrong with the settings, or with the variables that
// complete them. It opens no file and no connection.
func (s Settings) Validate() error {
	_, err := s.resolve()
	return err
}
