package dev.nightjar.server.identity;

import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A password file in Mosquitto's format: a line {@code user:hash} for each user. */
public final class PasswordFile {
    private final Map<String, PasswordHash> hashes = new LinkedHashMap<>();

    public PasswordFile(Path file) {
        List<TextFile.Line> lines = TextFile.lines(file);
        if (!lines.isEmpty()
                && lines.stream().allMatch(line -> userOf(line.text()).isEmpty())) {
            throw lines.getFirst().error("no line is user:hash, so this is not a password file");
        }
        for (TextFile.Line line : lines) {
            String user = userOf(line.text());
            if (user.isEmpty()) {
                continue; // As Mosquitto does.
            }
            String hash = line.text().split(":", 2)[1].strip();
            try {
                if (hashes.put(user, PasswordHash.parse(hash)) != null) {
                    throw line.error("the user " + Text.quote(user) + " appears twice");
                }
            } catch (IllegalArgumentException e) {
                throw line.error(
                        "the password of " + Text.quote(user) + " is not a valid hash; set it with 'nightjar passwd'");
            }
        }
    }

    /** Returns the user that a line is about, or an empty string for any other line. */
    public static String userOf(String line) {
        return line.strip().startsWith("#")
                ? ""
                : line.substring(0, Math.max(0, line.indexOf(':'))).strip();
    }

    public Map<String, PasswordHash> hashes() {
        return Collections.unmodifiableMap(hashes);
    }

    /** Spends the time that checking a password would, so that timing does not reveal which users exist. */
    void checkDummy() throws InterruptedException {
        if (!hashes.isEmpty()) {
            hashes.values().iterator().next().imitateCheck();
        }
    }
}
