package cluster

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// Files in the cluster's folder, which is the apiserver's working directory.
const (
	auditLogFile    = "audit.log"
	auditPolicyFile = "audit-policy.yaml"
	kubeconfigFile  = "kubeconfig"
	servingCertFile = "apiserver.crt" // the apiserver makes it, with its CA
	signingKeyFile  = "service-account.key"
	tokensFile      = "tokens.csv"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata}]
`

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: e2e
contexts: [{name: e2e, context: {cluster: e2e, user: e2e}}]
clusters: [{name: e2e, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: e2e, user: {token: %q}}]
`

// APIServer is a running kube-apiserver.
type APIServer struct {
	// URL is its base address.
	URL string
	// Kubeconfig is the path of a file that lets a client in as an administrator.
	Kubeconfig string

	process  *process.Process
	auditLog string
	token    string
	client   *http.Client
}

func startAPIServer(ctx context.Context, dir, etcdURL string, settings Settings) (*APIServer, error) {
	program, err := checkout.Program("kube-apiserver")
	if err != nil {
		return nil, err
	}
	addresses, err := process.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(addresses[0])
	if err != nil {
		return nil, err
	}
	a := &APIServer{URL: "https://" + addresses[0], Kubeconfig: filepath.Join(dir, kubeconfigFile), token: rand.Text()}
	if err := a.writeFiles(dir); err != nil {
		return nil, err
	}
	if err := a.writeUsers(dir, settings.Users); err != nil {
		return nil, err
	}

	cmd := exec.Command(program,
		"--bind-address="+host,
		"--advertise-address="+host,
		"--secure-port="+port,
		"--cert-dir=.",
		"--etcd-servers="+etcdURL,
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		"--service-cluster-ip-range=10.96.0.0/16",
		"--token-auth-file="+tokensFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer="+a.URL,
		"--service-account-key-file="+signingKeyFile,
		"--service-account-signing-key-file="+signingKeyFile,
		"--disable-admission-plugins=ServiceAccount", // no controller makes the default accounts
		fmt.Sprintf("-v=%d", settings.Verbosity),
	)
	if settings.Audit {
		a.auditLog = filepath.Join(dir, auditLogFile)
		cmd.Args = append(cmd.Args, "--audit-policy-file="+auditPolicyFile, "--audit-log-path="+auditLogFile)
	}
	cmd.Args = append(cmd.Args, settings.APIServerFlags...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "TZ=UTC") // klog prints local time without a zone
	a.process, err = process.Start(cmd, filepath.Join(dir, "apiserver.log"))
	if err != nil {
		return nil, err
	}

	err = a.process.WaitReady(ctx, func(ctx context.Context) (err error) {
		a.client, err = clientTrusting(filepath.Join(dir, servingCertFile))
		if err != nil {
			return err
		}
		defer a.client.CloseIdleConnections()
		_, err = a.Do(ctx, Request{Method: http.MethodGet, Path: "/readyz"})
		return err
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// logsWith returns the paths of the apiserver's log, its store's, and the audit log if there is one.
func (a *APIServer) logsWith(store *process.Process) []string {
	logs := []string{a.process.LogPath, store.LogPath}
	if a.auditLog != "" {
		logs = append(logs, a.auditLog)
	}
	return logs
}

func (a *APIServer) writeFiles(dir string) error {
	signingKey, err := newKeyPEM()
	if err != nil {
		return err
	}
	for name, content := range map[string]string{
		auditPolicyFile: auditPolicy,
		kubeconfigFile:  fmt.Sprintf(kubeconfigFormat, a.URL, servingCertFile, a.token),
		signingKeyFile:  signingKey,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func newKeyPEM() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return "", err
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), nil
}
