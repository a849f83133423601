package dev.nightjar.server.util;

import dev.nightjar.util.Text;
import java.util.Locale;
import java.util.regex.Pattern;

/** Parses sizes such as {@code 16MiB}. */
public final class ByteSize {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,18}) ?(|[KMGT]i?B)", Pattern.CASE_INSENSITIVE);

    private ByteSize() {}

    public static long parse(String text) {
        var parts = SIZE.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "must be a number of bytes or a size such as \"16MiB\", not " + Text.quote(text));
        }
        String unit = parts.group(2).toUpperCase(Locale.ROOT);
        double factor =
                unit.isEmpty() ? 1 : Math.pow(unit.contains("I") ? 1024 : 1000, "KMGT".indexOf(unit.charAt(0)) + 1);
        return (long) (Long.parseLong(parts.group(1)) * factor);
    }
}
