package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// Request is a call to the apiserver.
type Request struct {
	Method, Path string
	// Body is JSON.
	Body string
	// Header is added to the request, and may set Audit-ID or Content-Type.
	Header http.Header
}

// Response is the apiserver's answer.
type Response struct {
	Status  int
	AuditID string
	Body    []byte
}

// Do makes a request as an administrator. A status of 400 or more is an error,
// and the Response is filled in all the same.
func (a *APIServer) Do(ctx context.Context, r Request) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, a.URL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	request.Header.Set("Content-Type", "application/json")
	for name, values := range r.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}

	response, err := a.client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s: %s", r.Method, r.Path, response.Status, body)
	}
	return Response{Status: response.StatusCode, AuditID: response.Header.Get("Audit-ID"), Body: body}, err
}

func clientTrusting(certFile string) (*http.Client, error) {
	certificates, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificates)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}, nil
}
