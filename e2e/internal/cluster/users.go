package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// KubeconfigOf returns the path of a file that lets in one of Settings.Users.
func (a *APIServer) KubeconfigOf(user string) string {
	return a.Kubeconfig + "-" + user
}

// TokenOf returns the credential in that file.
func (a *APIServer) TokenOf(user string) string {
	return user + "-" + a.token
}

// Transport trusts the apiserver's certificate, and adds no credential.
func (a *APIServer) Transport() http.RoundTripper {
	return a.client.Transport
}

// writeUsers writes the apiserver's list of tokens, and a kubeconfig for each user.
func (a *APIServer) writeUsers(dir string, users map[string][]string) error {
	tokens := []byte(a.token + ",admin,admin,system:masters\n")
	for user, groups := range users {
		tokens = fmt.Appendf(tokens, "%s,%s,%s,%q\n", a.TokenOf(user), user, user, strings.Join(groups, ","))
		kubeconfig := fmt.Sprintf(kubeconfigFormat, a.URL, servingCertFile, a.TokenOf(user))
		if err := os.WriteFile(a.KubeconfigOf(user), []byte(kubeconfig), 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, tokensFile), tokens, 0o600)
}
