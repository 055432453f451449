package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kubelag/kubelag/internal/cli/report"
	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/diagnose"
)

var reportFormats = map[string]func(io.Writer, diagnose.Report) error{
	"text":     func(w io.Writer, r diagnose.Report) error { return report.WriteText(w, terminal.ScreenOf(w), r) },
	"markdown": report.WriteMarkdown,
	"json":     terminal.WriteJSON[diagnose.Report],
}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Say what was slow or down, when, and why",
		Long: `Group the slow work into incidents, and give each cause with its culprit, who
suffered, the log lines that show it, and a next step.`,
		Example: `  kubelag explain must-gather.tar.gz
  kubelag explain --since 2026-03-04T10:00:00Z --format markdown -o post-mortem.md logs/`,
	}
	format := cmd.Flags().String("format", "text", "text, markdown or json")
	output := addOutputFlag(cmd, "write to this `file` instead of standard output")
	flags := addLogFlags(cmd)
	complete(cmd, "format", "text", "markdown", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		write, err := choice("format", *format, reportFormats)
		if err != nil {
			return err
		}
		diagnoser := flags.diagnose(nil)
		return flags.withLogs(cmd, paths, func(in *logs) error {
			if err := in.join(); err != nil {
				return err
			}
			return in.writeTo(*output, func(w io.Writer) error { return write(w, diagnoser.Report(in.unread())) })
		})
	}
	return cmd
}
