package auditid

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
)

// Reconciles returns a wrapper that makes each request's audit id name the reconcile
// that made it, so that kubelag ties the two exactly. With controller-runtime:
//
//	config.Wrap(auditid.Reconciles(controller.ReconcileIDFromContext))
//
// idOf returns the id that the operator logs as reconcileID, or "" outside a
// reconcile. The audit id stays a UUID, and one that is already set is left alone.
// No tracer is needed.
func Reconciles[ID ~string](idOf func(context.Context) ID) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		if next == nil {
			next = http.DefaultTransport
		}
		return &reconcileTransport{next: next, idOf: func(ctx context.Context) string { return string(idOf(ctx)) }}
	}
}

type reconcileTransport struct {
	next http.RoundTripper
	idOf func(context.Context) string
}

// WrappedRoundTripper lets client-go find the TLS settings and the dialer below.
func (t *reconcileTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *reconcileTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	reconcile := t.idOf(req.Context())
	if reconcile == "" || idIn(req.Header) != "" {
		return t.next.RoundTrip(req)
	}
	// A RoundTripper must not change its request, and a retry must not find this attempt's id.
	req = req.Clone(req.Context())
	if req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Set(header, newIDFor(reconcile))
	return t.next.RoundTrip(req)
}

// newIDFor makes a UUID of version 8, whose layout is free: a hash of the
// reconcile's id, a fixed group that kubelag knows it by, and a random part.
func newIDFor(reconcile string) string {
	sum := sha256.Sum256([]byte(reconcile))
	hash := hex.EncodeToString(sum[:8])
	var random [6]byte
	_, _ = rand.Read(random[:]) // it cannot fail
	return hash[:8] + "-" + hash[8:12] + "-8" + hash[13:] + "-8c1e-" + hex.EncodeToString(random[:])
}
