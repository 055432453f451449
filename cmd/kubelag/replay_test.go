package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplayFailsWithTheCauseWhenNothingIsAcknowledged(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		`429 Too Many Requests, and asks for a pause of 2m0s.* raise --timeout\n`: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		`302 Found, a redirect to http://\S+/login;`: func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		},
	} {
		server := httptest.NewServer(handler)
		o := run(t, "", "replay", "--endpoint", server.URL+"/v1/traces", example)
		server.Close()

		assert.Equal(t, 1, o.code)
		assert.Contains(t, o.stderr, "Delivered 0 spans")
		assert.Regexp(t, want, o.stderr)
		assert.Empty(t, o.stdout)
	}
}
