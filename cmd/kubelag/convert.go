package main

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/diagnose"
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
		write, err := choice("format", *format, map[string]func(io.Writer, ptrace.Traces) error{"json": writeJSON, "proto": writeProto})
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
				use := func(traces ptrace.Traces) error { return write(w, traces) }
				err := in.eachBatch(toTerminal, use)
				if err != nil || diagnoser == nil {
					return err
				}
				return in.eachIncidentBatch(diagnoser.Report(nil), use)
			})
		})
	}
	return cmd
}

func writeJSON(w io.Writer, traces ptrace.Traces) error {
	data, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	if err == nil {
		_, err = w.Write(append(terminal.EscapeJSON(data), '\n'))
	}
	return err
}

func writeProto(w io.Writer, traces ptrace.Traces) error {
	data, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if err == nil {
		err = binary.Write(w, binary.BigEndian, uint32(len(data)))
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
