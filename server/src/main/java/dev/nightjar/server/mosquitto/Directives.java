package dev.nightjar.server.mosquitto;

import dev.nightjar.server.config.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The directives of one block of a mosquitto.conf. Each is taken as it is carried over, so the rest can be reported. */
final class Directives {
    record Directive(TextFile.Line line, String name, String value) {
        boolean isTrue() {
            if (!List.of("true", "false", "1", "0").contains(value)) {
                throw line.mistake(name + " must be true or false");
            }
            return value.equals("true") || value.equals("1");
        }

        long number() {
            if (!value.matches("-?\\d{1,18}")) {
                throw line.mistake(name + " must be a number");
            }
            return Long.parseLong(value);
        }

        /** Mosquitto counts 30 days to a month and 365 to a year. */
        long seconds() {
            if (!value.matches("\\d{1,9}[shdwmy]")) {
                throw line.mistake(name + " must be a number and one of the units s, h, d, w, m and y");
            }
            long count = Long.parseLong(value.substring(0, value.length() - 1));
            return switch (value.charAt(value.length() - 1)) {
                case 's' -> count;
                case 'h' -> TimeUnit.HOURS.toSeconds(count);
                case 'd' -> TimeUnit.DAYS.toSeconds(count);
                case 'w' -> TimeUnit.DAYS.toSeconds(7 * count);
                case 'm' -> TimeUnit.DAYS.toSeconds(30 * count);
                default -> TimeUnit.DAYS.toSeconds(365 * count);
            };
        }

        /** Mosquitto takes paths from the working folder, and Nightjar from the file's, so they are made absolute. */
        String path() {
            return Path.of(value).toAbsolutePath().normalize().toString();
        }

        List<String> words() {
            return List.of(value.split("\\s+", -1));
        }
    }

    private final List<Directive> all = new ArrayList<>();
    private final Set<Directive> taken = new HashSet<>();

    void add(Directive directive) {
        all.add(directive);
    }

    /** Takes a directive. Where it is repeated, the last counts. */
    Optional<Directive> take(String name) {
        return takeAll(name).stream().reduce((earlier, later) -> later);
    }

    List<Directive> takeAll(String name) {
        List<Directive> found =
                all.stream().filter(directive -> directive.name.equals(name)).toList();
        taken.addAll(found);
        return found;
    }

    boolean takeSwitch(String name) {
        return take(name).filter(Directive::isTrue).isPresent();
    }

    boolean isEmpty() {
        return all.isEmpty();
    }

    List<Directive> untaken() {
        return all.stream().filter(directive -> !taken.contains(directive)).toList();
    }
}
