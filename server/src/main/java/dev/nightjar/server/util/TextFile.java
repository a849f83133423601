package dev.nightjar.server.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CodingErrorAction;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Reads the text files that people edit. */
public final class TextFile {
    private static final int MAX_BYTES = 256 << 20;

    /** A line without the spaces around it. */
    public record Line(Path file, int number, String text) {
        public NightjarException error(String what) {
            return new NightjarException(file + ":" + number + ": " + what);
        }

        /** Returns a part of the line, unless its bytes were not UTF-8. */
        public String requireUtf8(String part) {
            if (part.indexOf('\uFFFD') >= 0) {
                throw error("this line is not UTF-8 text; save the file as UTF-8");
            }
            return part;
        }

        /** Splits at whitespace into at most {@code max} parts, the last of which is the rest of the line. */
        public List<String> words(int max) {
            return List.of(text.split("\\s+", max));
        }
    }

    private TextFile() {}

    public static String read(Path file) {
        return decode(file, bytes(file), CodingErrorAction.REPORT);
    }

    private static byte[] bytes(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return bytes(file, in);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    private static byte[] bytes(Path name, InputStream in) {
        try {
            byte[] bytes =
                    Files.isRegularFile(name) && Files.size(name) > MAX_BYTES ? null : in.readNBytes(MAX_BYTES + 1);
            if (bytes == null || bytes.length > MAX_BYTES) {
                throw new NightjarException(name + " is larger than " + (MAX_BYTES >> 20) + " MiB");
            }
            return bytes;
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private static String decode(Path file, byte[] bytes, CodingErrorAction onBadBytes) {
        try {
            String text = UTF_8.newDecoder()
                    .onMalformedInput(onBadBytes)
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
            if (text.indexOf(0) >= 0) {
                throw new CharacterCodingException();
            }
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new NightjarException(file + " is not UTF-8 text; save it as UTF-8", e);
        }
    }

    public static NightjarException unreadable(Path file, IOException cause) {
        String why = cause instanceof NoSuchFileException
                ? "there is no such file"
                : cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
        return new NightjarException("cannot read " + file + ": " + why, cause);
    }

    /** Returns the lines that are neither blank nor comments. Only these must be UTF-8, since old comments often are not. */
    public static List<Line> lines(Path file) {
        List<Line> lines = lenientLines(file);
        lines.forEach(line -> line.requireUtf8(line.text));
        return lines;
    }

    /** Like {@link #lines(Path)}, but invalid UTF-8 becomes U+FFFD. For files whose lines may end with a comment. */
    public static List<Line> lenientLines(Path file) {
        return lines(file, decode(file, bytes(file), CodingErrorAction.REPLACE));
    }

    /** Returns the lines of a stream. The name is for error messages. */
    public static List<Line> lines(Path name, InputStream in) {
        return lines(name, decode(name, bytes(name, in), CodingErrorAction.REPORT));
    }

    private static List<Line> lines(Path file, String text) {
        List<String> all = text.lines().map(String::strip).toList();
        return IntStream.range(0, all.size())
                .mapToObj(i -> new Line(file, i + 1, all.get(i)))
                .filter(line -> !line.text.isEmpty() && !line.text.startsWith("#"))
                .toList();
    }
}
