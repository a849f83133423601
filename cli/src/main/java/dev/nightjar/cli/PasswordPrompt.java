package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Objects;

/** Asks for a password on the terminal, or reads a line from standard input. */
final class PasswordPrompt {
    private PasswordPrompt() {}

    static String read() {
        try {
            return readPassword().replaceFirst("^\\uFEFF", "");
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
