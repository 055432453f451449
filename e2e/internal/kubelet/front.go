package kubelet

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
)

// loopbackRefusal is the apiserver's answer to an authorized request for the proxy of a node on loopback.
const loopbackRefusal = "address not allowed"

const frontKubeconfigFormat = `apiVersion: v1
kind: Config
current-context: front
contexts: [{name: front, context: {cluster: front, user: front}}]
clusters: [{name: front, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: front, user: {token: %q}}]
`

// Front stands in for the last hop of nodes/proxy, which a real apiserver does
// not make to a node on loopback. Every request goes to the apiserver, which
// authenticates, authorizes and audits it. Only where the node's address is its
// one objection does the answer come from the node's files.
type Front struct {
	*httptest.Server
}

// StartFront starts a front for these nodes of one cluster. The caller closes it.
func StartFront(nodes ...*Kubelet) (Front, error) {
	apiserver := nodes[0].apiserver
	target, err := url.Parse(apiserver.URL)
	if err != nil {
		return Front{}, err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = apiserver.Transport()
	proxy.ModifyResponse = func(response *http.Response) error {
		for _, k := range nodes {
			path, isForNode := strings.CutPrefix(response.Request.URL.Path, "/api/v1/nodes/"+k.node+"/proxy")
			if isForNode && response.StatusCode == http.StatusBadRequest {
				return k.answerInPlaceOf(response, path)
			}
		}
		return nil
	}
	return Front{httptest.NewTLSServer(proxy)}, nil
}

func (k *Kubelet) answerInPlaceOf(response *http.Response, path string) error {
	defer response.Body.Close()
	refusal, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if !bytes.Contains(refusal, []byte(loopbackRefusal)) {
		return fmt.Errorf("the apiserver refused: %s", refusal)
	}
	request := response.Request.Clone(response.Request.Context())
	request.URL.Path = path
	answer := httptest.NewRecorder()
	k.server.Config.Handler.ServeHTTP(answer, request)
	response.StatusCode, response.Header, response.Body = answer.Code, answer.Header(), io.NopCloser(answer.Body)
	return nil
}

// WriteKubeconfig writes a file that leads to the front, with the front's certificate beside it.
func (f Front) WriteKubeconfig(path, token string) error {
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})
	if err := os.WriteFile(path+".crt", certificate, 0o600); err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, frontKubeconfigFormat, f.URL, path+".crt", token), 0o600)
}
