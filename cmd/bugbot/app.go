package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/suggest"
)

func commands() []*cli.Command {
	return []*cli.Command{runCommand(), stateCommand(), checkCommand(), watchCommand(), proveCommand(), fixCommand(), undoCommand(), huntCommand(), reviewCommand(), reportCommand(),
		prCommand(), publishCommand(), patrolCommand(), workerCommand(), demoCommand(),
		lspCommand(), doctorCommand(), anglesCommand(), completionCommand(), versionCommand()}
}

func execute(ctx context.Context, args []string, s streams) error {
	app := &cli.App{
		Name:        "bugbot",
		Usage:       "hunt bugs with coding agents until the code is demonstrably clean",
		UsageText:   "bugbot COMMAND [flags] [arguments]",
		Description: "Start with `bugbot run` in your repository. `bugbot help COMMAND` has examples.\n\n" + exitHelp,
		Commands:    commands(),
		HideVersion: true,

		Reader: s.in, Writer: s.out, ErrWriter: s.err,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	prepare(app.Commands)
	args, err := arrange(app.Commands, args)
	if err != nil {
		return err
	}
	beginCommand(args[0])
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

// prepare makes every command report wrong usage as an error, and take "help" as an argument.
func prepare(commands []*cli.Command) {
	for _, c := range commands {
		c.HideHelpCommand = true
		c.OnUsageError = func(ctx *cli.Context, err error, _ bool) error {
			return fault.Causef("%w", err).Remedyf("See `%s --help`.", ctx.Command.HelpName)
		}
		prepare(c.Subcommands)
	}
}

// arrange puts a command line in the one order that the parser reads: the command,
// its flags, its arguments. Left alone, it would take a flag after an argument for another argument.
func arrange(commands []*cli.Command, args []string) ([]string, error) {
	var path, flags, rest []string
	var command *cli.Command
	valued, help := valuedFlags(commands), false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch next := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) }); {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case arg == "-h" || arg == "--help" || arg == "help" && command == nil && len(rest) == 0:
			help = true
		case arg == "--version" && command == nil:
			return []string{"version"}, nil
		case len(arg) > 1 && arg[0] == '-' && (hasValue || !valued[name]):
			flags = append(flags, arg)
		case len(arg) > 1 && arg[0] == '-':
			i++
			if i == len(args) || strings.HasPrefix(args[i], "--") {
				return nil, fault.Causef("%s needs a value", arg).Remedyf("If the value starts with dashes, write %s=VALUE.", arg)
			}
			flags = append(flags, arg+"="+args[i])
		case next >= 0 && len(rest) == 0:
			command = commands[next]
			path, commands = append(path, arg), command.Subcommands
		default:
			rest = append(rest, arg)
		}
	}
	// The value of a misspelt flag has been taken for an argument, so the flag is the fault to name.
	misspelt := unknownFlag(command, path, flags)
	switch {
	case misspelt != nil && !help && (len(rest) == 0 || len(commands) == 0 || slices.Index(args, rest[0]) > len(path)):
		return nil, misspelt
	case len(rest) > 0 && (command == nil || len(commands) > 0 && command.ArgsUsage == ""):
		return nil, unknown("command", rest[0], path, commandNames(commands))
	case help || command == nil && len(flags) == 0:
		return append(path, "--help"), nil
	case command == nil:
		return nil, fault.Causef("%s needs a command, such as `run`", flags[0]).Remedyf("See `bugbot --help`.")
	case command.ArgsUsage != "" && !fits(command.ArgsUsage, len(rest)):
		name := strings.Join(path, " ")
		return nil, fault.Causef("usage: bugbot %s %s", name, command.ArgsUsage).Remedyf("See `bugbot %s --help`.", name)
	case len(rest) > 0 && command.ArgsUsage == "":
		return nil, fault.Causef("`bugbot %s` takes no argument, but got %q", strings.Join(path, " "), rest[0]).
			Remedyf("See `bugbot %s --help`.", strings.Join(path, " "))
	}
	return slices.Concat(path, flags, []string{"--"}, rest), nil
}

// fits reports whether a usage such as "ID", "ID..." or "[PATH...]" allows so many arguments.
func fits(usage string, count int) bool {
	return count == 1 || count == 0 && usage[0] == '[' || count > 1 && strings.Contains(usage, "...")
}

// unknownFlag returns the error for the first of the flags that a command lacks, or nil.
func unknownFlag(command *cli.Command, path, flags []string) error {
	if command == nil {
		return nil
	}
	var known []string
	for _, f := range command.Flags {
		known = append(known, "--"+f.Names()[0])
	}
	for _, f := range flags {
		if name, _, _ := strings.Cut(f, "="); !slices.Contains(known, "--"+strings.TrimLeft(name, "-")) {
			return unknown("flag", name, path, known)
		}
	}
	return nil
}

// valuedFlags returns the names of the flags that take a value. A name means the same in every command.
func valuedFlags(commands []*cli.Command) map[string]bool {
	valued := map[string]bool{}
	for _, c := range commands {
		for _, f := range c.Flags {
			_, isSwitch := f.(*cli.BoolFlag)
			valued[f.Names()[0]] = !isSwitch
		}
		for name, v := range valuedFlags(c.Subcommands) {
			valued[name] = v
		}
	}
	return valued
}

func commandNames(commands []*cli.Command) []string {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i] = c.Name
	}
	return names
}

func unknown(kind, word string, path, known []string) error {
	name := strings.Join(append([]string{"bugbot"}, path...), " ")
	hint := ""
	if nearest := suggest.Nearest(word, known); nearest != "" {
		hint = fmt.Sprintf("The nearest is %s. ", nearest)
	}
	return fault.Causef("`%s` has no %s %q", name, kind, word).Remedyf("%sSee `%s --help`.", hint, name)
}
