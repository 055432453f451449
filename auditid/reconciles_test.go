package auditid_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/kubelag/kubelag/auditid"
)

// echo answers with the request's own headers.
type echo struct{}

func (echo) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{Header: r.Header, Body: http.NoBody}, nil
}

func sentDuring(t *testing.T, reconcile string, r *http.Request) string {
	t.Helper()
	type uid string
	response, err := auditid.Reconciles(func(context.Context) uid { return uid(reconcile) })(echo{}).RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Audit-ID")
}

func TestAuditIDNamesItsReconcile(t *testing.T) {
	// The converter's tests have the same pair.
	const reconcile, mark = "cccccccc-0000-4000-8000-000000000003", "18c9d4fd-6448-8b2d-8c1e-"
	r := request(t.Context(), "/api/v1/pods")
	first, retry := sentDuring(t, reconcile, r), sentDuring(t, reconcile, r)
	equal(t, "begins with the mark", strings.HasPrefix(first, mark), true)
	equal(t, "length", len(first), len(reconcile))
	equal(t, "a retry has the same id", retry == first, false)
	equal(t, "id outside a reconcile", sentDuring(t, "", r), "")
	r.Header = http.Header{"Audit-Id": {"mine"}}
	equal(t, "the caller's own id", sentDuring(t, reconcile, r), "mine")
}
