package dev.nightjar.server;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.bench.Bench;
import dev.nightjar.server.client.Pub;
import dev.nightjar.server.client.Request;
import dev.nightjar.server.client.Respond;
import dev.nightjar.server.client.Sub;
import dev.nightjar.server.client.TimedOut;
import dev.nightjar.server.config.Mistake;
import dev.nightjar.server.config.Nearest;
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

/** The entry point. A mistake gets one line that names the cause, and no stack trace. */
@Command(
        name = "nightjar",
        description = "An MQTT 5.0, 3.1.1 and 3.1 broker. Without a command, it serves; see 'nightjar serve --help'.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class)
public final class Main {
    private static final int FAILED = 1;
    private static final int MISUSED = 2;
    /** As in Mosquitto's clients. */
    private static final int TIMED_OUT = 27;

    private static final Set<String> OWN_OPTIONS = Set.of("-h", "--help", "-V", "--version");

    private static final List<Class<?>> COMMANDS = List.of(
            Serve.class,
            Check.class,
            Passwd.class,
            ImportMosquitto.class,
            Backup.class,
            Restore.class,
            ClusterCommand.class,
            Pub.class,
            Sub.class,
            Request.class,
            Respond.class,
            TraceCommand.class,
            Bench.class,
            Completion.class);

    private Main() {}

    public static void main(String[] args) {
        var arguments = new ArrayList<>(List.of(args));
        if (arguments.isEmpty() || (args[0].startsWith("-") && !OWN_OPTIONS.contains(args[0]))) {
            arguments.add(0, "serve");
        }
        int status = commandLine(arguments.get(0)).execute(arguments.toArray(String[]::new));
        Logging.flush();
        System.exit(status);
    }

    /** Builds only the named command if there is one, since building them all would slow every start. */
    static CommandLine commandLine(String name) {
        List<Class<?>> named = COMMANDS.stream()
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
                .setParameterExceptionHandler(Main::misused)
                .setExecutionExceptionHandler((failure, command, unused) -> {
                    if (failure instanceof NightjarException || failure instanceof IllegalArgumentException) {
                        command.getErr().println("nightjar: " + failure.getMessage());
                        if (failure instanceof TimedOut) {
                            return TIMED_OUT;
                        }
                        return failure instanceof Mistake || failure instanceof IllegalArgumentException
                                ? MISUSED
                                : FAILED;
                    }
                    throw failure;
                });
    }

    private static int misused(ParameterException mistake, String[] arguments) {
        CommandLine command = mistake.getCommandLine();
        var names = new ArrayList<>(command.getCommandSpec().optionsMap().keySet());
        names.addAll(command.getSubcommands().keySet());
        Optional<String> meant = mistake instanceof UnmatchedArgumentException unknown
                        && unknown.getUnmatched().get(0).length() > 2
                ? Nearest.to(unknown.getUnmatched().get(0), names)
                : Optional.empty();
        String hint = meant.map(name -> "did you mean " + name + "?")
                .orElse("see '" + command.getCommandSpec().qualifiedName() + " --help'");
        String what = describe(mistake, List.of(arguments));
        command.getErr().println("nightjar: " + what + "; " + hint);
        return MISUSED;
    }

    /** Repeats the names of flags and commands but no value, since a slip of the hand can put a password anywhere. */
    private static String describe(ParameterException mistake, List<String> arguments) {
        if (mistake instanceof UnmatchedArgumentException unknown) {
            String word = unknown.getUnmatched().get(0);
            int at = arguments.lastIndexOf(word);
            boolean followsPassword = at >= 2 && arguments.get(at - 2).matches("-P|--.*(pw|password|secret|key).*");
            if (!followsPassword
                    && (word.startsWith("-")
                            || !mistake.getCommandLine().getSubcommands().isEmpty())) {
                return "unknown argument " + Text.quote(word.replaceFirst("(?s)^(-[^-]|[^=]*).*", "$1"));
            }
            return "argument " + (at + 1) + " belongs to no flag; if a value has spaces, put it in quotes";
        }
        if (mistake.getValue() != null
                && mistake.getArgSpec() instanceof OptionSpec option
                && !(mistake.getCause() instanceof TypeConversionException && option.converters().length > 0)) {
            return "the value of " + option.longestName() + " must be "
                    + (option.type() == boolean.class ? "left out" : "a valid " + option.paramLabel());
        }
        return String.valueOf(mistake.getMessage()).replaceFirst("(?s)(found '(-[^-]|--[^=']*)).*", "$1'");
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"nightjar " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
