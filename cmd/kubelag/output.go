package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubelag/kubelag/internal/cli/atomicfile"
	"github.com/kubelag/kubelag/internal/cli/input"
)

const outputFlag = "output"

func addOutputFlag(cmd *cobra.Command, usage string) *string {
	return cmd.Flags().StringP(outputFlag, "o", "", usage)
}

func (in *logs) writeTo(path string, write func(io.Writer) error) error {
	return writeTo(in.cmd, path, write)
}

// writeTo writes to standard output, or to a file that appears only when it is whole.
func writeTo(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(cmd.OutOrStdout())
	}
	return atomicfile.Write(cmd.Context(), path, write)
}

// checkOutput refuses a -o that would destroy evidence. "view -o logs/*.log",
// with the output's name forgotten, makes the first log the output.
func checkOutput(cmd *cobra.Command, inputs []string) error {
	flag := cmd.Flags().Lookup(outputFlag)
	if flag == nil || flag.Value.String() == "-" {
		return nil
	}
	path := flag.Value.String()
	old, err := os.Stat(path)
	if err != nil || !old.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to destroy, and writing reports any fault
	}
	refuse := func(why string) error {
		return fmt.Errorf("-o would replace %q, which %s; put the name of the output right after -o", path, why)
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return isFile(cmd, input, old) }) {
		return refuse("is an input")
	}
	if isFile(cmd, cmd.Flags().Lookup("kubeconfig").Value.String(), old) {
		return refuse("is the kubeconfig")
	}
	switch contentOf(cmd.Context(), path) {
	case logContent:
		return refuse("is a log")
	case otherContent:
		if old.Size() > 0 && logName.MatchString(path) && isAmong(path, inputs) {
			return refuse("is named like a log and lies among the inputs")
		}
	}
	return nil
}

func isFile(cmd *cobra.Command, input string, file os.FileInfo) bool {
	info, err := os.Stat(input)
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && input == "-" {
		info, err = stdin.Stat()
	}
	return err == nil && os.SameFile(info, file)
}

// isAmong reports whether path lies in a folder that is an input, or beside a file that is.
func isAmong(path string, inputs []string) bool {
	path, _ = filepath.Abs(path)
	return slices.ContainsFunc(inputs, func(input string) bool {
		input, _ = filepath.Abs(input)
		return filepath.Dir(input) == filepath.Dir(path) && logName.MatchString(input) || strings.HasPrefix(path, input+string(filepath.Separator))
	})
}

type content int

const (
	otherContent content = iota
	ownOutput
	logContent
)

var (
	logName = regexp.MustCompile(`\.log(?:$|[.-])`)
	// logLine matches what logs have and reports do not: klog's header, a time in
	// JSON or logfmt, a Trace block, or a time at the start of a line.
	logLine = regexp.MustCompile(`(?m)[IWEF]\d{4} \d\d:\d\d:\d\d\.|"(?:ts|time|timestamp|auditID|__REALTIME_TIMESTAMP)\\?": ?\S|\b(?:time|ts)="?\d|` +
		`Trace\[\d+\]: |^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\pL{3} [ \d]\d )\d\d:\d\d|^\[ *\d+\.\d{6}\]`)

	errSeenEnough = errors.New("seen enough")
)

// contentOf looks at the start of a file, or of each file in an archive.
func contentOf(ctx context.Context, path string) (found content) {
	// A support bundle describes its nodes and pods before it comes to their logs.
	const lookAt = 1 << 20
	reader := input.Reader{Visit: func(_ context.Context, _ string, r io.Reader) error {
		head, _ := io.ReadAll(io.LimitReader(r, lookAt)) // what came before any damage will do
		switch {
		case isOwnOutput(head):
			found = ownOutput
		case logLine.Match(head):
			found = logContent
			return errSeenEnough
		}
		return nil
	}}
	_, _ = reader.Read(ctx, []string{path}) // a file that cannot be read is not known to be a log
	return found
}

// isOwnOutput knows the outputs that can quote lines of a log.
func isOwnOutput(head []byte) bool {
	starts := func(text string) bool { return bytes.HasPrefix(head, []byte(text)) }
	return starts(`{"resourceSpans":`) || starts("{\n  \"summary\": ") || starts("# What was slow\n") ||
		starts("# Who loads the apiserver\n") || starts("# What changed\n") ||
		starts("<!doctype html>") && bytes.Contains(head[:min(len(head), 1024)], []byte("<title>kubelag</title>"))
}
