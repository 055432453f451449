package exporter

import (
	"crypto/tls"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// The clients retry a failed connection until the batch's context ends, so they
// get no time limit of their own.
const (
	firstRetryDelay = 100 * time.Millisecond
	maxRetryDelay   = 2 * time.Second
	connectTimeout  = 10 * time.Second
	idleTimeout     = 30 * time.Second
)

func newClient(d destination) (otlptrace.Client, error) {
	var tlsConfig *tls.Config
	if d.usesTLS() {
		var err error
		tlsConfig, err = d.tls.load()
		if err != nil {
			return nil, err
		}
	}
	if d.protocol == protocolHTTP {
		return newHTTPClient(d, tlsConfig), nil
	}
	return newGRPCClient(d, tlsConfig), nil
}

func newGRPCClient(d destination, tlsConfig *tls.Config) otlptrace.Client {
	transport := insecure.NewCredentials()
	if tlsConfig != nil {
		transport = credentials.NewTLS(tlsConfig)
	}
	// gRPC fails calls at once while it waits to reconnect, so that wait must
	// be as short as the one between retries.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = firstRetryDelay, maxRetryDelay

	return otlptracegrpc.NewClient(
		otlptracegrpc.WithEndpoint(d.url.Host),
		otlptracegrpc.WithTLSCredentials(transport),
		otlptracegrpc.WithHeaders(d.headers),
		otlptracegrpc.WithTimeout(0),
		otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{Enabled: true, InitialInterval: firstRetryDelay, MaxInterval: maxRetryDelay}),
		otlptracegrpc.WithDialOption(
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout}),
			// Looking for a service config in DNS can use up the first batch's time.
			grpc.WithDisableServiceConfig(),
			grpc.WithUnaryInterceptor(judgeGRPC),
		),
	)
}

func newHTTPClient(d destination, tlsConfig *tls.Config) otlptrace.Client {
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   tlsConfig,
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   idleTimeout,
	}
	return otlptracehttp.NewClient(
		otlptracehttp.WithEndpointURL(d.url.String()),
		otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf),
		otlptracehttp.WithTLSClientConfig(tlsConfig), // nil too, to override the environment
		otlptracehttp.WithHTTPClient(&http.Client{Transport: httpJudge{transport}}),
		otlptracehttp.WithHeaders(d.headers),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: true, InitialInterval: firstRetryDelay, MaxInterval: maxRetryDelay}),
	)
}
