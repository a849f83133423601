package dev.nightjar.storage.internal;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Looks at and copies directories. */
final class Directories {
    private Directories() {}

    static List<Path> files(Path directory) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static Map<Path, Integer> fingerprints(Path directory) throws IOException {
        var fingerprints = new TreeMap<Path, Integer>();
        for (Path file : files(directory)) {
            fingerprints.put(file, Arrays.hashCode(Files.readAllBytes(file)));
        }
        return fingerprints;
    }

    static Path copy(Path from, Path to) {
        try {
            for (Path file : files(from)) {
                Path target = to.resolve(from.relativize(file));
                Files.createDirectories(target.getParent());
                Files.copy(file, target);
            }
            return to;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Path largest(Path directory, String suffix) throws IOException {
        return files(directory).stream()
                .filter(file -> file.getFileName().toString().matches(suffix))
                .max(Comparator.comparingLong(file -> file.toFile().length()))
                .orElseThrow();
    }

    static void flipByteAt(Path file, double share) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[(int) (bytes.length * share)] ^= 0x55;
        Files.write(file, bytes);
    }

    static NightjarBuilder broker(Path directory) {
        return Nightjar.builder().port(0).dataDirectory(directory);
    }
}
