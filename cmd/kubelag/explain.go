package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/explain"
)

var reportFormats = map[string]func(explain.Report, io.Writer) error{
	"text":     func(r explain.Report, w io.Writer) error { return r.WriteText(w, terminal.ScreenOf(w)) },
	"markdown": explain.Report.WriteMarkdown,
	"json":     func(r explain.Report, w io.Writer) error { return terminal.WriteJSON(w, r) },
}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Say what was slow, when, and why",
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
		flags.Sources = true
		return flags.withLogs(cmd, paths, func(in *logs) error {
			explainer := explain.New(flags.Threshold)
			if err := in.eachTree(explainer.Add); err != nil {
				return err
			}
			return in.writeTo(*output, func(w io.Writer) error { return write(explainer.Report(), w) })
		})
	}
	return cmd
}
