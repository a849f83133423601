package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ChildProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Starts the nightjar command as a real process. */
final class NightjarCommand {
    static final String CLASS_PATH;
    private static final List<String> JAVA;

    static {
        try {
            CLASS_PATH = ClassArchive.classPath();
            JAVA = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:+UseSerialGC",
                    // These processes are too short-lived to repay the optimising compiler or the verifier.
                    "-XX:TieredStopAtLevel=1",
                    "-XX:-PrintWarnings",
                    "-Xlog:disable",
                    "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:-BytecodeVerificationRemote",
                    "--enable-native-access=ALL-UNNAMED",
                    "-Dsun.misc.unsafe.memory.access=allow",
                    "-cp",
                    CLASS_PATH));
            JAVA.add(ClassArchive.record(JAVA));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private NightjarCommand() {}

    /** Runs the nightjar command. Arguments before the first without a dash go to the JVM. */
    static ChildProcess start(Path directory, String... arguments) throws IOException {
        return new ChildProcess(directory, command(arguments));
    }

    /** Has a tool such as env run it, unless the list is empty. */
    static ChildProcess startThrough(List<String> tool, Path directory, String... arguments) throws IOException {
        return tool.isEmpty()
                ? start(directory, arguments)
                : ChildProcess.tool(
                        directory,
                        Stream.concat(tool.stream(), command(arguments).stream())
                                .toArray(String[]::new));
    }

    /** Runs it with only so many file descriptors. */
    static ChildProcess startWithDescriptors(int descriptors, Path directory, String... arguments) throws IOException {
        return startThrough(List.of("prlimit", "--nofile=" + descriptors), directory, arguments);
    }

    /** Runs it to its end with the given status, and returns its output and then its errors. */
    static List<String> run(int status, Path directory, String... arguments) throws Exception {
        try (ChildProcess command = start(directory, arguments)) {
            var lines = new ArrayList<>(command.output());
            assertThat(command.status()).as("%s", command.errors()).isEqualTo(status);
            lines.addAll(command.errors());
            return lines;
        }
    }

    private static List<String> command(String... arguments) {
        var command = new ArrayList<>(JAVA);
        Stream.of(arguments).takeWhile(argument -> argument.startsWith("-")).forEach(command::add);
        command.add(Main.class.getName());
        Stream.of(arguments).dropWhile(argument -> argument.startsWith("-")).forEach(command::add);
        return command;
    }
}
