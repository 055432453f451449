package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubelag/kubelag/internal/cli/show"
	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/model/words"
)

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Short: "Draw span trees in the terminal, slowest first",
		Long: `Draw span trees in the terminal, slowest first. The reconciles of one object
are folded into one entry, and controllers that are stuck come first. Above a
tree stands the incident that it suffered from, and what it waited for.

A length marked ≥ or ≤ is only a bound, and a shaded bar has an estimated position.`,
		Example: `  kubelag show apiserver.log etcd.log audit.log
  kubelag show -n 3 --verb list --resource pods /var/log/pods
  minikube logs | kubelag show -`,
	}
	limit := cmd.Flags().UintP("limit", "n", 10, "how many to show; 0 for all")
	flags := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		listing := show.NewListing(int(min(*limit, 1<<30)))
		diagnoser := flags.diagnoseBeside()
		diagnoser.Follow(listing.Add)
		flags.Tap.Only = true
		return flags.withLogs(cmd, paths, func(in *logs) error {
			if err := in.join(); err != nil {
				return err
			}
			diagnoser.Report(nil) // it settles the cases of the listing
			omitted, err := listing.Write(cmd.OutOrStdout(), terminal.ScreenOf(cmd.OutOrStdout()))
			if omitted > 0 {
				in.notes = append(in.notes, fmt.Sprintf("%s more not shown; -n 0 shows all.", words.Number(omitted)))
			}
			return err
		})
	}
	return cmd
}
