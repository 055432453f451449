package auditid_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"go.opentelemetry.io/otel/trace"

	"github.com/kubelag/kubelag/auditid"
)

const (
	serversID = "aaaaaaaa-0000-4000-8000-000000000001"
	firstID   = "00-ab0000000000000000000000000000cd-0000000000000002-01"
	secondID  = "00-ab0000000000000000000000000000cd-0000000000000003-01"
)

// apiserver echoes an audit id or makes one, as the real one does.
type apiserver struct {
	status int
	body   io.ReadCloser
	err    error
	got    []*http.Request
}

func (a *apiserver) RoundTrip(r *http.Request) (*http.Response, error) {
	a.got = append(a.got, r)
	if a.err != nil {
		return nil, a.err
	}
	header := http.Header{"Audit-Id": {cmp.Or(r.Header.Get("Audit-ID"), serversID)}}
	return &http.Response{StatusCode: cmp.Or(a.status, http.StatusOK), Header: header, Body: a.body}, nil
}

func request(ctx context.Context, uri string) *http.Request {
	return httptest.NewRequestWithContext(ctx, http.MethodGet, "https://apiserver.test:6443"+uri, nil)
}

// send returns the response's body, unread.
func send(t *testing.T, transport http.RoundTripper, r *http.Request) io.ReadCloser {
	t.Helper()
	response, err := transport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	return response.Body
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEachAttemptHasASpanAndAnIDOfItsOwn(t *testing.T) {
	ctx, p := startTrace(trace.FlagsSampled)
	server, r := &apiserver{status: http.StatusTooManyRequests}, request(ctx, "/api/v1/pods?labelSelector=private")
	transport := auditid.Transport(server)
	send(t, transport, r)
	server.status = http.StatusOK
	send(t, transport, r)

	equal(t, "first id", server.got[0].Header.Get("Audit-ID"), firstID)
	equal(t, "second id", server.got[1].Header.Get("Audit-ID"), secondID)
	equal(t, "headers of the caller's request", len(r.Header), 0)
	equal(t, "spans", len(p.spans), 3)
	refused, served := p.spans[1], p.spans[2]
	equal(t, "first failed", refused.failed, true)
	equal(t, "second failed", served.failed, false)
	equal(t, "both ended", refused.ended && served.ended, true)
	equal(t, "name", refused.name, "GET")
	equal(t, "kind", refused.kind, trace.SpanKindClient)
	want := map[string]string{
		"http.request.method": "GET", "server.address": "apiserver.test", "server.port": "6443", "url.path": "/api/v1/pods",
		"http.response.status_code": "429", "error.type": "429", "k8s.audit.id": firstID,
	}
	if !maps.Equal(refused.attributes, want) {
		t.Errorf("got %v, want %v", refused.attributes, want)
	}
}

func TestCallersOwnIDIsLeftAlone(t *testing.T) {
	for _, spelling := range []string{"Audit-Id", "Audit-ID", "audit-id"} {
		ctx, _ := startTrace(trace.FlagsSampled)
		server, r := &apiserver{}, request(ctx, "/api")
		r.Header[spelling] = []string{"mine"}
		send(t, auditid.Transport(server), r)
		if got := server.got[0].Header; !reflect.DeepEqual(got, http.Header{spelling: {"mine"}}) {
			t.Errorf("with %s, the server got %v", spelling, got)
		}
	}
}

func TestWithNoTracerTheRequestPassesUntouched(t *testing.T) {
	sampled, _ := startTrace(trace.FlagsSampled)
	onlyPropagated := trace.ContextWithRemoteSpanContext(t.Context(), trace.SpanContextFromContext(sampled))
	for _, ctx := range []context.Context{t.Context(), onlyPropagated} {
		server, r := &apiserver{body: io.NopCloser(strings.NewReader("{}"))}, request(ctx, "/api")
		equal(t, "body", send(t, auditid.Transport(server), r), server.body)
		equal(t, "request", server.got[0], r)
		equal(t, "headers", len(r.Header), 0)
	}
}

func TestIDIsLeftToTheServerAndRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		wrap  func(http.RoundTripper) http.RoundTripper
		flags trace.TraceFlags
	}{
		"recording transport":      {auditid.RecordingTransport, trace.FlagsSampled},
		"recorded but not sampled": {auditid.Transport, 0},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, p := startTrace(c.flags)
			server := &apiserver{}
			send(t, c.wrap(server), request(ctx, "/api"))
			equal(t, "headers", len(server.got[0].Header), 0)
			equal(t, "recorded id", p.spans[1].attributes["k8s.audit.id"], serversID)
		})
	}
}

func TestRequestWithNoResponseKeepsItsID(t *testing.T) {
	ctx, p := startTrace(trace.FlagsSampled)
	r := request(ctx, "/api")
	r.Method, r.Header = "", nil
	_, err := auditid.Transport(&apiserver{err: context.DeadlineExceeded}).RoundTrip(r) //nolint:bodyclose // there is none
	equal(t, "error", err, context.DeadlineExceeded)
	equal(t, "name", p.spans[1].name, "GET")
	equal(t, "recorded id", p.spans[1].attributes["k8s.audit.id"], firstID)
	equal(t, "failed and ended", p.spans[1].failed && p.spans[1].ended, true)
}

func TestSpanLastsUntilTheBodyIsDone(t *testing.T) {
	drain := func(body io.ReadCloser) { _, _ = io.Copy(io.Discard, body) }
	for name, c := range map[string]struct {
		body   io.Reader
		finish func(io.ReadCloser)
		failed bool
	}{
		"read":   {strings.NewReader("{}"), drain, false},
		"closed": {strings.NewReader("{}"), func(body io.ReadCloser) { _ = body.Close() }, false},
		"broken": {iotest.ErrReader(errors.New("reset")), drain, true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, p := startTrace(trace.FlagsSampled)
			body := send(t, auditid.Transport(&apiserver{body: io.NopCloser(c.body)}), request(ctx, "/api/v1/pods?watch=false"))
			equal(t, "ended before", p.spans[1].ended, false)
			c.finish(body)
			equal(t, "ended after", p.spans[1].ended, true)
			equal(t, "failed", p.spans[1].failed, c.failed)
		})
	}
}

func TestStreamsBodyIsNotTouched(t *testing.T) {
	for uri, status := range map[string]int{
		"/api/v1/pods?watch=true":                          http.StatusOK,
		"/api/v1/pods?watch=True":                          http.StatusOK,
		"/api/v1/watch/pods":                               http.StatusOK,
		"/api/v1/namespaces/shop/pods/web/log?follow=1":    http.StatusOK,
		"/api/v1/namespaces/shop/pods/web/exec?command=sh": http.StatusSwitchingProtocols,
	} {
		t.Run(uri, func(t *testing.T) {
			ctx, p := startTrace(trace.FlagsSampled)
			server := &apiserver{status: status, body: io.NopCloser(strings.NewReader("{}"))}
			equal(t, "body", send(t, auditid.Transport(server), request(ctx, uri)), server.body)
			equal(t, "id", server.got[0].Header.Get("Audit-ID"), firstID)
			equal(t, "ended", p.spans[1].ended, true)
		})
	}
}
