package exporter

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The clients report a partial success as an error of an internal type, so its
// text is all there is to go by.
var partialSuccessText = regexp.MustCompile(`(?s)^OTLP partial success: (.*) \((\d+) spans rejected\)$`)

func partialSuccess(err error) (rejected int, reason string, ok bool) {
	if err == nil {
		return 0, "", false
	}
	match := partialSuccessText.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, "", false
	}
	rejected, err = strconv.Atoi(match[2])
	return rejected, match[1], err == nil
}

func isDeadline(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || status.Code(err) == codes.DeadlineExceeded
}

// sendError says why a batch was not delivered, without the layers of wrapping
// that the clients add, and what to try.
type sendError struct {
	destination destination
	timeout     time.Duration
	cause       error
}

func (e *sendError) Unwrap() error { return e.cause }

func (e *sendError) Error() string {
	return fmt.Sprintf("send to %s (%s): %s", e.destination, e.destination.protocol, e.explain())
}

// Timeout reports whether more time might have helped, as [os.IsTimeout] asks.
func (e *sendError) Timeout() bool {
	if refused, ok := errors.AsType[*refusal](e.cause); ok {
		return refused.kind == busy
	}
	return isDeadline(e.cause) && e.connectionFault() == ""
}

func (e *sendError) explain() string {
	if refused, ok := errors.AsType[*refusal](e.cause); ok {
		return e.explainRefusal(refused)
	}
	if fault := e.connectionFault(); fault != "" {
		return fault
	}
	var answer interface{ GRPCStatus() *status.Status }
	if errors.As(e.cause, &answer) {
		if s := answer.GRPCStatus(); s.Code() != codes.DeadlineExceeded {
			return fmt.Sprintf("%s: %s", s.Code(), s.Message())
		}
		return fmt.Sprintf("no answer within %s", e.timeout)
	}
	text := e.cause.Error()
	if errors.Is(e.cause, context.DeadlineExceeded) {
		return fmt.Sprintf("gave up after %s: %s", e.timeout, strings.TrimPrefix(text, context.DeadlineExceeded.Error()+": "))
	}
	return text
}

func (e *sendError) explainRefusal(refused *refusal) string {
	switch {
	case refused.kind != busy:
		return refused.text
	case refused.wait > 0:
		return fmt.Sprintf("the endpoint answers %s, and asks for a pause of %s, which would end past the timeout of %s", refused.text, refused.wait.Round(time.Millisecond), e.timeout)
	default:
		return fmt.Sprintf("the endpoint answers %s, and did not recover within the timeout of %s", refused.text, e.timeout)
	}
}

// connectionFault names a wrong address, protocol or TLS setting, or is empty.
// It goes by text, since gRPC flattens the errors of its transport.
func (e *sendError) connectionFault() string {
	text := e.cause.Error()
	mentions := func(phrase string) bool { return strings.Contains(text, phrase) }
	closed := mentions("server preface") || mentions("connection reset") || mentions("broken pipe") || mentions("EOF") || mentions("closed idle connection")
	isGRPC, usesTLS := e.destination.protocol == protocolGRPC, e.destination.usesTLS()

	switch {
	case mentions("connection refused"):
		return "connection refused; is Jaeger or a collector listening there?"
	case mentions("does not look like a TLS handshake"), mentions("HTTP response to HTTPS client"):
		return "the endpoint does not speak TLS; for plaintext, set insecure or use an http:// URL"
	case mentions("HTTP request to an HTTPS server"):
		return "the endpoint expects TLS; drop insecure, or use an https:// URL"
	case mentions("certificate signed by unknown authority"):
		return "the endpoint's certificate is signed by an unknown authority; give its CA certificate"
	case mentions("certificate required"):
		return "the endpoint requires a client certificate"
	case isGRPC && mentions("looked like an HTTP/1.1 header"):
		return "the endpoint speaks HTTP/1.1, not gRPC; if it is an OTLP port, set the protocol to http/protobuf"
	// A gRPC server speaks first. net/http words that by whether the request had gone out yet.
	case !isGRPC && (mentions("malformed HTTP response") || mentions("readLoopPeekFailLocked: %!w(<nil>)")):
		return "the endpoint does not speak HTTP/1.1; if it is an OTLP port, set the protocol to grpc"
	case closed && !usesTLS && !isGRPC:
		return "the endpoint closed the connection; if it expects TLS, drop insecure or use an https:// URL, and if it speaks gRPC, set the protocol to grpc"
	case closed && !usesTLS:
		return "the endpoint closed the connection; if it expects TLS, drop insecure or use an https:// URL"
	}
	return ""
}
