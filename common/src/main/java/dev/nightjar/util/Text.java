package dev.nightjar.util;

import org.jspecify.annotations.Nullable;

/** Puts text that came from outside into log lines and error messages. */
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

    /** Returns the other side's explanation as the end of a sentence, if it gave one. */
    public static String saying(@Nullable String explanation) {
        return explanation == null ? "" : ", saying " + quote(explanation);
    }
}
