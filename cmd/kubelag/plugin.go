package main

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// kubectl runs a program named pluginFile when the user types pluginName.
const pluginFile, pluginName = "kubectl-lag", "kubectl lag"

// commandFor makes the command for a process's arguments. The first is the program's name, which decides whether it is the plugin.
func commandFor(args []string) *cobra.Command {
	root := newRootCommand()
	name := strings.ToLower(path.Base(strings.ReplaceAll(args[0], `\`, "/")))
	args = args[1:]
	if strings.TrimSuffix(name, ".exe") == pluginFile {
		makePlugin(root)
		args = withDefaultCommand(root, args)
	}
	root.SetArgs(args)
	return root
}

func isPlugin(cmd *cobra.Command) bool { return cmd.Root().Name() == pluginFile }

func makePlugin(root *cobra.Command) {
	root.Use = pluginFile
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: pluginName}
	root.Long = `kubectl lag fetches the last hour of the control plane's logs, and says what was
slow or down, when, and why. With no command it runs explain, and takes its flags.

With a PATH it reads that file, folder or archive instead, and with --live both.`
	root.Example = `  kubectl lag
  kubectl lag --context prod --since 15m
  kubectl lag view --pods shop/app=operator
  kubectl lag collect -o bundle.tar.zst`
	for _, cmd := range root.Commands() {
		cmd.Example = strings.ReplaceAll(cmd.Example, "kubelag ", pluginName+" ")
	}
}

// withDefaultCommand puts explain before arguments that name no command.
func withDefaultCommand(root *cobra.Command, args []string) []string {
	forRoot := []string{"help", "-h", "--help", "-v", "--version", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	if len(args) > 0 && slices.Contains(forRoot, args[0]) {
		return args
	}
	cmd, _, err := root.Find(args)
	if err == nil && cmd != root {
		return args
	}
	return append([]string{"explain"}, args...)
}
