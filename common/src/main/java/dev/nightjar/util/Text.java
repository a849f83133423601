package dev.nightjar.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** Puts text that came from outside into log lines, error messages, topics and URLs. */
public final class Text {
    private static final int QUOTED_CHARACTERS = 200;

    private Text() {}

    /** Makes a client's text safe for a log line or a reason string: quoted, escaped and short. */
    public static String quote(String text) {
        var quoted = new StringBuilder("\"");
        text.codePoints().limit(QUOTED_CHARACTERS).forEach(character -> {
            switch (Character.getType(character)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR,
                        Character.SURROGATE,
                        Character.UNASSIGNED -> quoted.append("\\u%04X".formatted(character));
                default ->
                    quoted.append(character == '"' || character == '\\' ? "\\" : "")
                            .appendCodePoint(character);
            }
        });
        return quoted.append(text.codePointCount(0, text.length()) > QUOTED_CHARACTERS ? "...\"" : "\"")
                .toString();
    }

    /** Makes text safe as one level of a topic or one segment of a URL's path. */
    public static String percentEncode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** Returns the other side's explanation as the end of a sentence, if it gave one. */
    public static String saying(@Nullable String explanation) {
        return explanation == null ? "" : ", saying " + quote(explanation);
    }
}
