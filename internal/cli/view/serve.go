package view

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

// Server serves one page on loopback.
type Server struct{ listener net.Listener }

// Listen takes a port, or any free one for 0.
func Listen(ctx context.Context, port uint16) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	return &Server{listener}, err
}

// URL is the page's address.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" }

// Serve serves until ctx ends.
func (s *Server) Serve(ctx context.Context, page []byte) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		// Another site could point a name of its own at 127.0.0.1, and read the page.
		// The port is not checked, since an SSH tunnel may change it.
		if !isLoopbackName(r.Host) {
			http.Error(w, "this page is served only to localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(page) // the browser went away
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func isLoopbackName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "127.0.0.1" || host == "localhost" || host == "::1" || host == "[::1]"
}

// OpenBrowser does its best. Where there is no browser, the printed address is enough.
func OpenBrowser(url string) {
	command := []string{"xdg-open", url}
	switch runtime.GOOS {
	case "darwin":
		command = []string{"open", url}
	case "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler", url}
	}
	//nolint:noctx,gosec // the browser must outlive this program, and the address is our own
	if opener := exec.Command(command[0], command[1:]...); opener.Start() == nil {
		go opener.Wait() //nolint:errcheck // it only reaps the process
	}
}
