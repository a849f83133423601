package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Reads the text files that people edit. */
public final class TextFile {
    private static final long LARGEST_BYTES = 256 << 20;

    /** A line without the spaces around it. */
    public record Line(Path file, int number, String text) {
        public NightjarException mistake(String what) {
            return new NightjarException(file + ":" + number + ": " + what);
        }

        /** Splits off the first words, and leaves the rest of the line as the last part. */
        public List<String> words(int most) {
            return List.of(text.split("\\s+", most));
        }
    }

    private TextFile() {}

    public static String read(Path file) {
        try {
            if (Files.size(file) > LARGEST_BYTES) {
                throw new NightjarException(file + " is larger than " + (LARGEST_BYTES >> 20) + " MiB");
            }
            String text = Files.readString(file);
            if (text.indexOf(0) >= 0) {
                throw new CharacterCodingException();
            }
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new NightjarException(file + " is not UTF-8 text; save it as UTF-8", e);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    public static NightjarException unreadable(Path file, IOException cause) {
        String why = cause instanceof NoSuchFileException
                ? "there is no such file"
                : cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
        return new NightjarException("cannot read " + file + ": " + why, cause);
    }

    /** Returns the lines that are neither blank nor comments. */
    public static List<Line> lines(Path file) {
        List<String> all = read(file).lines().map(String::strip).toList();
        return IntStream.range(0, all.size())
                .mapToObj(i -> new Line(file, i + 1, all.get(i)))
                .filter(line -> !line.text.isEmpty() && !line.text.startsWith("#"))
                .toList();
    }
}
