package dev.nightjar.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Packs folders into zip files, and unpacks them. */
final class Zips {
    private Zips() {}

    /** Leaves out the ballast, which is only noise. */
    static void pack(Path folder, List<String> names, Path file) throws IOException {
        Files.createDirectories(file.getParent());
        try (var zip = new ZipOutputStream(Files.newOutputStream(file))) {
            for (String name : names) {
                try (Stream<Path> paths = Files.walk(folder.resolve(name))) {
                    for (Path path : paths.filter(each -> !each.endsWith("ballast"))
                            .sorted()
                            .toList()) {
                        boolean isFolder = Files.isDirectory(path);
                        zip.putNextEntry(new ZipEntry(folder.relativize(path) + (isFolder ? "/" : "")));
                        if (!isFolder) {
                            Files.copy(path, zip);
                        }
                    }
                }
            }
        }
    }

    static void unpack(Path file, Path folder) throws IOException {
        try (var zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                Path path = folder.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? path : path.getParent());
                if (!entry.isDirectory()) {
                    Files.copy(zip.getInputStream(entry), path);
                }
            }
        }
    }
}
