package dev.nightjar.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Packs directories into zip files, and unpacks them. */
final class Zips {
    private Zips() {}

    /** Leaves out the ballast file, which only reserves disk space. */
    static void pack(Path directory, List<String> names, Path file) throws IOException {
        Files.createDirectories(file.getParent());
        try (var zip = new ZipOutputStream(Files.newOutputStream(file))) {
            for (String name : names) {
                try (Stream<Path> paths = Files.walk(directory.resolve(name))) {
                    for (Path path : paths.filter(each -> !each.endsWith("ballast"))
                            .sorted()
                            .toList()) {
                        boolean isDirectory = Files.isDirectory(path);
                        zip.putNextEntry(new ZipEntry(directory.relativize(path) + (isDirectory ? "/" : "")));
                        if (!isDirectory) {
                            Files.copy(path, zip);
                        }
                    }
                }
            }
        }
    }

    static void unpack(Path file, Path directory) throws IOException {
        try (var zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                Path path = directory.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? path : path.getParent());
                if (!entry.isDirectory()) {
                    Files.copy(zip.getInputStream(entry), path);
                }
            }
        }
    }
}
