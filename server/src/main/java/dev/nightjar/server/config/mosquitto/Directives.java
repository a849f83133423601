package dev.nightjar.server.config.mosquitto;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The directives of one block of a mosquitto.conf. Converted ones are marked as taken, so the rest can be reported. */
final class Directives {
    /**
     * One line. A string value is the rest of the line; a number, a boolean or a keyword is only its first word.
     *
     * @param name the directive's current name, even if the line uses a deprecated one
     */
    record Directive(TextFile.Line line, String name, String rest) {
        private static final Pattern NUMBER = Pattern.compile("0[xX](\\p{XDigit}{1,8})|([-+]?\\d{1,18})");

        String value() {
            return line.requireUtf8(rest);
        }

        String word() {
            return line.requireUtf8(rest.split("\\s+", 2)[0]);
        }

        /** Returns the words before any comment. */
        List<String> words() {
            return Stream.of(rest.split("\\s+", -1))
                    .takeWhile(word -> !word.startsWith("#"))
                    .map(line::requireUtf8)
                    .toList();
        }

        /** Returns one of its words as a value of its own. */
        Directive part(String what, String word) {
            return new Directive(line, what, word);
        }

        boolean isTrue() {
            if (!List.of("true", "false", "1", "0").contains(word())) {
                throw line.error(name + " must be true or false");
            }
            return word().equals("true") || word().equals("1");
        }

        /** Mosquitto 2.0 ignores what follows the digits, and 2.1 also reads hexadecimal. */
        long number() {
            var digits = NUMBER.matcher(rest);
            if (!digits.lookingAt()) {
                throw line.error(name + " must be a number");
            }
            return digits.group(1) != null ? Long.parseLong(digits.group(1), 16) : Long.parseLong(digits.group(2));
        }

        NightjarException unsupported(String consequence) {
            return line.error(Text.quote(name) + " cannot be carried over, and " + consequence
                    + "; remove the line to import the rest");
        }

        /** Mosquitto counts 30 days to a month and 365 to a year. */
        long seconds() {
            String value = word();
            if (!value.matches("\\d{1,9}[shdwmy]")) {
                throw line.error(name + " must be a number and one of the units s, h, d, w, m and y");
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

        /** Returns an absolute path: Mosquitto resolves against the working directory, Nightjar against the file's. */
        String path() {
            return Path.of(value()).toAbsolutePath().normalize().toString();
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

    boolean isOff(String name) {
        return take(name).filter(directive -> !directive.isTrue()).isPresent();
    }

    Optional<Long> positive(String name) {
        return take(name).map(Directive::number).filter(number -> number > 0);
    }

    List<Directive> untaken() {
        return all.stream().filter(directive -> !taken.contains(directive)).toList();
    }
}
