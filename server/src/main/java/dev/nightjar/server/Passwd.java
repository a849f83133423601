package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.TextFile;
import dev.nightjar.server.identity.PasswordFile;
import dev.nightjar.server.identity.PasswordHash;
import dev.nightjar.server.plumbing.PrivateFile;
import dev.nightjar.wire.Text;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "passwd",
        description = "Set or delete a user's password. It is asked for, or read from standard input.")
final class Passwd implements Runnable {
    @Parameters(
            index = "0",
            paramLabel = "FILE",
            description = "The password file, which is made if it does not exist.")
    Path file = Path.of("");

    @Parameters(index = "1", paramLabel = "USER")
    String user = "";

    @Option(
            names = {"-D", "--delete"},
            description = "Remove the user.")
    boolean delete;

    @Option(names = "--scram", description = "Store keys that also serve SCRAM-SHA-256. Mosquitto cannot read these.")
    boolean scram;

    @Option(names = "--iterations", paramLabel = "N", description = "The cost of the hash. Default: 10000.")
    int iterations = 10_000;

    @Override
    public void run() {
        // U+FFFD is what an argument becomes that the locale cannot decode.
        if (!user.equals(PasswordFile.userOf(user + ":")) || !user.matches("[^\\p{Cntrl}\\uFFFD]+")) {
            throw new IllegalArgumentException(
                    "a user name cannot be empty, begin with #, have spaces at its ends, or hold a colon, a control character or one that the locale lacks");
        }
        try {
            var lines = new ArrayList<>(
                    Files.exists(file) ? TextFile.read(file).lines().toList() : List.of());
            boolean existed = lines.removeIf(line -> PasswordFile.userOf(line).equals(user));
            if (delete && !existed) {
                throw new NightjarException(file + " has no user " + Text.quote(user));
            }
            if (!delete) {
                lines.add(user + ":" + PasswordHash.create(readPassword().getBytes(UTF_8), iterations, scram));
            }
            PrivateFile.write(file, lines);
            System.out.println((delete ? "Deleted " : existed ? "Changed the password of " : "Added ") + user);
        } catch (IOException e) {
            throw new NightjarException("cannot read the password: " + e.getMessage(), e);
        }
    }

    @SuppressWarnings("SystemConsoleNull") // It is null without a terminal, except on Java 22 to 24.
    private static String readPassword() throws IOException {
        Console terminal = System.console();
        String password = terminal == null
                ? new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine()
                : ask(terminal, "Password: ");
        if (password == null || password.isEmpty()) {
            throw new IllegalArgumentException("the password is empty");
        }
        if (terminal != null && !password.equals(ask(terminal, "Again: "))) {
            throw new IllegalArgumentException("the passwords differ");
        }
        return password;
    }

    private static String ask(Console terminal, String prompt) {
        return new String(Objects.requireNonNullElse(terminal.readPassword("%s", prompt), new char[0]));
    }
}
