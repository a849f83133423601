package dev.nightjar.internal.registry;

import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** A regular expression for text that clients choose. A search is given up before it could hold up an event loop. */
final class BoundedPattern {
    private static final int MOST_STEPS = 100_000;

    private final Pattern pattern;

    BoundedPattern(String expression) {
        try {
            pattern = Pattern.compile(expression);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("the regular expression is not valid: " + e.getDescription(), e);
        }
    }

    /** Tells whether the pattern is found in a text, or the search was given up. */
    boolean mayBeIn(String text) {
        try {
            return pattern.matcher(new CountedText(text)).find();
        } catch (CancellationException | StackOverflowError e) {
            return true;
        }
    }

    private static final class CountedText implements CharSequence {
        private final String text;
        private int steps;

        CountedText(String text) {
            this.text = text;
        }

        @Override
        public char charAt(int index) {
            if (++steps > MOST_STEPS) {
                throw new CancellationException();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
