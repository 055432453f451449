package main

import (
	"encoding/binary"
	"errors"
	"io"
	"sync/atomic"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/diagnose"
	"github.com/kubelag/kubelag/internal/model/words"
)

func newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert PATH...",
		Short: "Write the traces as OTLP",
		Long: `Write the traces as the Collector's file exporter does: one OTLP/JSON export
request a line, or protobuf messages that each follow their length in four bytes.
The same logs give the same bytes, in whatever order they are named.`,
		Example: `  kubelag convert apiserver.log etcd.log > traces.jsonl
  kubelag convert --redact --format proto -o traces.pb must-gather.tar.gz`,
	}
	format := cmd.Flags().String("format", "json", "json or proto")
	output := addOutputFlag(cmd, "write to this `file` instead of standard output")
	incidents := cmd.Flags().Bool("incidents", false, "also write each incident as a trace")
	flags := addLogFlags(cmd)
	addSourcesFlag(cmd, flags)
	complete(cmd, "format", "json", "proto")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		encoding, err := choice("format", *format, map[string]encoding{"json": otlpJSON, "proto": otlpProto})
		if err != nil {
			return err
		}
		toTerminal := *output == "" && terminal.ScreenOf(cmd.OutOrStdout()).Live
		if toTerminal && *format == "proto" {
			return errors.New("protobuf is not for a terminal: give -o FILE, or a pipe")
		}
		var diagnoser *diagnose.Diagnoser
		if *incidents {
			diagnoser = flags.diagnoseBeside()
		}
		return flags.withLogs(cmd, paths, func(in *logs) error {
			return in.writeTo(*output, func(w io.Writer) error {
				err := in.writeTraces(w, encoding, toTerminal)
				if err != nil || diagnoser == nil {
					return err
				}
				return in.eachIncidentBatch(diagnoser.Report(nil), func(traces ptrace.Traces) error { return encoding.write(w, traces) })
			})
		})
	}
	return cmd
}

// encoding is a format of the Collector's file exporter.
type encoding struct {
	ptrace.Marshaler
	// frame writes one export request.
	frame func(w io.Writer, request []byte) error
}

var (
	otlpJSON  = encoding{lineMarshaler{}, writeBytes}
	otlpProto = encoding{&ptrace.ProtoMarshaler{}, writeWithLength}
)

func (e encoding) write(w io.Writer, traces ptrace.Traces) error {
	request, err := e.MarshalTraces(traces)
	if err != nil {
		return err
	}
	return e.frame(w, request)
}

// lineMarshaler makes a line of JSON that is safe in a terminal.
type lineMarshaler struct{}

func (lineMarshaler) MarshalTraces(traces ptrace.Traces) ([]byte, error) {
	data, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	return append(terminal.EscapeJSON(data), '\n'), err
}

func writeBytes(w io.Writer, data []byte) error {
	_, err := w.Write(data)
	return err
}

func writeWithLength(w io.Writer, data []byte) error {
	if err := binary.Write(w, binary.BigEndian, uint32(len(data))); err != nil {
		return err
	}
	return writeBytes(w, data)
}

// writeTraces joins the logs. It draws no progress bar if w is the same terminal.
func (in *logs) writeTraces(w io.Writer, e encoding, quiet bool) error {
	var written atomic.Int64
	if !quiet {
		defer terminal.ShowProgress(in.cmd.ErrOrStderr(), func() (string, float64) {
			return "joining: " + words.Bytes(written.Load()) + " written", -1
		})()
	}
	for request, err := range in.batch.Marshaled(in.cmd.Context(), e.Marshaler) {
		if err == nil {
			written.Add(int64(len(request)))
			err = e.frame(w, request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
