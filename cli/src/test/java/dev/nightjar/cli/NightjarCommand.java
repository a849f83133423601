package dev.nightjar.cli;

import dev.nightjar.server.testing.ChildProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Starts the nightjar command as a real process. */
final class NightjarCommand {
    private NightjarCommand() {}

    /** Runs the nightjar command. Arguments before the first without a dash go to the JVM. */
    static ChildProcess start(Path directory, String... arguments) throws IOException {
        return new ChildProcess(directory, command(arguments));
    }

    /** Runs it with only so many file descriptors. */
    static ChildProcess startWithDescriptors(int descriptors, Path directory, String... arguments) throws IOException {
        return ChildProcess.tool(
                directory,
                Stream.concat(Stream.of("prlimit", "--nofile=" + descriptors), command(arguments).stream())
                        .toArray(String[]::new));
    }

    private static List<String> command(String... arguments) {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                // These processes are too short-lived to repay the optimising compiler or the verifier.
                "-XX:TieredStopAtLevel=1",
                "-XX:-PrintWarnings",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "--enable-native-access=ALL-UNNAMED",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-cp",
                System.getProperty("java.class.path")));
        Stream.of(arguments).takeWhile(argument -> argument.startsWith("-")).forEach(command::add);
        command.add(Main.class.getName());
        Stream.of(arguments).dropWhile(argument -> argument.startsWith("-")).forEach(command::add);
        return command;
    }
}
