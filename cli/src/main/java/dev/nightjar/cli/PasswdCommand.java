package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.identity.PasswordFile;
import dev.nightjar.server.util.PrivateFile;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "passwd",
        description = "Set or delete a user's password. It is asked for, or read from standard input.")
final class PasswdCommand implements Runnable {
    @Parameters(
            index = "0",
            paramLabel = "FILE",
            description = "The password file, which is made if it does not exist.")
    Path file = Path.of("");

    @Parameters(index = "1", arity = "0..1", paramLabel = "USER")
    @Nullable
    String user;

    @Option(
            names = {"-D", "--delete"},
            description = "Remove the user.")
    boolean delete;

    @Option(
            names = "--bulk",
            description =
                    "Instead of one USER, read lines of user:password from standard input, or with --delete of user names.")
    boolean bulk;

    @Option(names = "--scram", description = "Store keys that also serve SCRAM-SHA-256. Mosquitto cannot read these.")
    boolean scram;

    @Option(names = "--iterations", paramLabel = "N", description = "The cost of the hash. Default: 10000.")
    int iterations = PasswordHash.DEFAULT_ITERATIONS;

    @Override
    public void run() {
        if (bulk == (user != null)) {
            throw new IllegalArgumentException("give either a USER or --bulk");
        }
        Map<String, String> passwords =
                user == null ? readAll() : Map.of(checked(user), delete ? "" : PasswordPrompt.read());
        List<String> added = delete
                ? List.of()
                : passwords.entrySet().stream().toList().parallelStream()
                        .map(entry -> entry.getKey() + ":"
                                + PasswordHash.create(entry.getValue().getBytes(UTF_8), iterations, scram)
                                        .text())
                        .toList();
        int existed = PrivateFile.whileLocked(file, () -> replace(passwords.keySet(), added));
        System.out.println(
                user != null
                        ? (delete ? "Deleted " : existed > 0 ? "Changed the password of " : "Added ") + user
                        : delete
                                ? "Deleted " + existed + " users"
                                : "Added " + (added.size() - existed) + " users and changed " + existed);
    }

    /** Replaces the lines of these users, and returns how many of them the file had. */
    private int replace(Set<String> users, List<String> added) {
        var lines =
                new ArrayList<>(Files.exists(file) ? TextFile.read(file).lines().toList() : List.<String>of());
        var missing = new LinkedHashSet<>(users);
        lines.forEach(line -> missing.remove(PasswordFile.userOf(line)));
        if (delete && !missing.isEmpty()) {
            throw new NightjarException(
                    file + " has no user " + Text.quote(missing.iterator().next()));
        }
        lines.removeIf(line -> users.contains(PasswordFile.userOf(line)));
        lines.addAll(added);
        PrivateFile.write(file, lines);
        return users.size() - missing.size();
    }

    private static String checked(String user) {
        // Java replaces the bytes of an argument that the locale cannot decode with U+FFFD.
        if (!user.equals(PasswordFile.userOf(user + ":")) || !user.matches("[^\\p{Cntrl}\\uFFFD]+")) {
            throw new IllegalArgumentException(
                    "a user name cannot be empty, begin with #, have spaces at its ends, or hold a colon, a control character or one that the locale lacks");
        }
        return user;
    }

    private Map<String, String> readAll() {
        var passwords = new LinkedHashMap<String, String>();
        for (TextFile.Line line : TextFile.lines(Path.of("standard input"), System.in)) {
            String[] parts =
                    delete ? new String[] {line.text(), ""} : line.text().split("\\s*:\\s*", 2);
            if (!delete && (parts.length < 2 || parts[1].isEmpty())) {
                throw line.error("a line must be user:password");
            }
            try {
                if (passwords.put(checked(parts[0]), parts[1]) != null) {
                    throw line.error("the user " + Text.quote(parts[0]) + " appears twice");
                }
            } catch (IllegalArgumentException e) {
                throw line.error(String.valueOf(e.getMessage()));
            }
        }
        return passwords;
    }
}
