package dev.nightjar.cli;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cli.bench.BenchCommand;
import dev.nightjar.cli.client.PubCommand;
import dev.nightjar.cli.client.RequestCommand;
import dev.nightjar.cli.client.RespondCommand;
import dev.nightjar.cli.client.SubCommand;
import dev.nightjar.cli.client.TimedOutException;
import dev.nightjar.server.config.ConfigException;
import dev.nightjar.server.util.Logging;
import dev.nightjar.server.util.Spelling;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. A user's error is reported in one line that names the cause, without a stack trace. */
@Command(
        name = "nightjar",
        description = "An MQTT 5.0, 3.1.1 and 3.1 broker. Without a command, it serves; see 'nightjar serve --help'.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class)
public final class Main {
    private static final int FAILED = 1;
    private static final int USAGE_ERROR = 2;
    /** As in Mosquitto's clients. */
    private static final int TIMED_OUT = 27;

    private static final Set<String> OWN_OPTIONS = Set.of("-h", "--help", "-V", "--version");

    private static final List<Class<?>> COMMANDS = List.of(
            ServeCommand.class,
            CheckCommand.class,
            PasswdCommand.class,
            UsersCommand.class,
            ImportMosquittoCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            ClusterCommand.class,
            PubCommand.class,
            SubCommand.class,
            RequestCommand.class,
            RespondCommand.class,
            TraceCommand.class,
            BenchCommand.class,
            CompletionCommand.class);

    private Main() {}

    public static void main(String[] args) {
        if (Boolean.getBoolean("nightjar.serialGc")) {
            HeapGrowthWatch.start();
        }
        var arguments = new ArrayList<>(List.of(args));
        if (arguments.isEmpty() || (args[0].startsWith("-") && !OWN_OPTIONS.contains(args[0]))) {
            arguments.add(0, "serve");
        }
        int status = commandLine(arguments.getFirst()).execute(arguments.toArray(String[]::new));
        Logging.flush();
        System.exit(status);
    }

    /** Builds only the named command if there is one, since building them all would slow every start. */
    static CommandLine commandLine(String name) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> command != CompletionCommand.class) // Completion describes all commands.
                .filter(command -> command.getAnnotation(Command.class).name().equals(name))
                .toList();
        var main = new CommandLine(new Main());
        for (Class<?> type : named.isEmpty() ? COMMANDS : named) {
            var command = new CommandLine(type);
            boolean hasHost = command.getCommandSpec().optionsMap().containsKey("-h");
            command.getCommandSpec()
                    .addOption(OptionSpec.builder(hasHost ? new String[] {"--help"} : new String[] {"-h", "--help"})
                            .usageHelp(true)
                            .description("Show this help.")
                            .build());
            // As in Mosquitto's clients, the word after a flag is its value, whatever it looks like.
            main.addSubcommand(
                    command.setAllowOptionsAsOptionParameters(hasHost).setAllowSubcommandsAsOptionParameters(hasHost));
        }
        return main.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Main::onUsageError)
                .setExecutionExceptionHandler((failure, command, _) -> {
                    if (failure instanceof NightjarException || failure instanceof IllegalArgumentException) {
                        command.getErr().println("nightjar: " + failure.getMessage());
                        if (failure instanceof TimedOutException) {
                            return TIMED_OUT;
                        }
                        return failure instanceof ConfigException || failure instanceof IllegalArgumentException
                                ? USAGE_ERROR
                                : FAILED;
                    }
                    throw failure;
                });
    }

    private static int onUsageError(ParameterException error, String[] arguments) {
        CommandLine command = error.getCommandLine();
        var names = new ArrayList<>(command.getCommandSpec().optionsMap().keySet());
        names.addAll(command.getSubcommands().keySet());
        Optional<String> suggestion = error instanceof UnmatchedArgumentException unknown
                        && unknown.getUnmatched().getFirst().length() > 2
                ? Spelling.nearest(unknown.getUnmatched().getFirst(), names)
                : Optional.empty();
        String hint = suggestion
                .map(name -> "did you mean " + name + "?")
                .orElse("see '" + command.getCommandSpec().qualifiedName() + " --help'");
        String what = describe(error, List.of(arguments));
        command.getErr().println("nightjar: " + what + "; " + hint);
        return USAGE_ERROR;
    }

    /** Repeats the names of flags and commands but no value, since a typing error can put a password anywhere. */
    private static String describe(ParameterException error, List<String> arguments) {
        if (error instanceof UnmatchedArgumentException unknown) {
            String word = unknown.getUnmatched().getFirst();
            int at = arguments.lastIndexOf(word);
            boolean followsPassword = at >= 2 && arguments.get(at - 2).matches("-P|--.*(pw|password|secret|key).*");
            if (!followsPassword
                    && (word.startsWith("-")
                            || !error.getCommandLine().getSubcommands().isEmpty())) {
                return "unknown argument " + Text.quote(word.replaceFirst("(?s)^(-[^-]|[^=]*).*", "$1"));
            }
            return "argument " + (at + 1) + " belongs to no flag; if a value has spaces, put it in quotes";
        }
        if (error.getValue() != null
                && error.getArgSpec() instanceof OptionSpec option
                && !(error.getCause() instanceof TypeConversionException && option.converters().length > 0)) {
            return "the value of " + option.longestName() + " must be "
                    + (option.type() == boolean.class ? "left out" : "a valid " + option.paramLabel());
        }
        return String.valueOf(error.getMessage()).replaceFirst("(?s)(found '(-[^-]|--[^=']*)).*", "$1'");
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"nightjar " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
