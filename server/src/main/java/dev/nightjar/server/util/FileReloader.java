package dev.nightjar.server.util;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reloads values when their files change. If a changed file is not valid, the previous value is kept. */
public final class FileReloader {
    private static final Logger LOG = LoggerFactory.getLogger(FileReloader.class);

    private final Map<List<?>, Loaded<?>> loaded = new LinkedHashMap<>();

    private static final class Loaded<T> implements Supplier<T> {
        final List<Path> files;
        final Supplier<T> loader;
        List<String> stampsWhenLoaded;
        List<String> stampsAtLastPoll;
        volatile T value;

        Loaded(List<Path> files, Supplier<T> loader) {
            this.files = files;
            this.loader = loader;
            stampsWhenLoaded = stamps(files);
            stampsAtLastPoll = stampsWhenLoaded;
            value = loader.get();
        }

        boolean reload(boolean always) {
            List<String> stamps = stamps(files);
            // A file that is still changing may be half written, and a partial list of rules is not safe.
            boolean settled = stamps.equals(stampsAtLastPoll);
            stampsAtLastPoll = stamps;
            if (!always && (!settled || stamps.equals(stampsWhenLoaded))) {
                return false;
            }
            stampsWhenLoaded = stamps;
            try {
                value = loader.get();
                LOG.info("Reloaded {}", names());
                return true;
            } catch (RuntimeException e) {
                LOG.error(
                        "Keeping the previous contents of {}, because: {}",
                        names(),
                        e instanceof NightjarException ? e.getMessage() : e.toString());
                return false;
            }
        }

        private String names() {
            return files.stream().map(Path::toString).collect(Collectors.joining(", "));
        }

        @Override
        public T get() {
            return value;
        }
    }

    /** Loads now, and throws if that fails. Listeners that name the same file for the same type share the result. */
    @SuppressWarnings("unchecked") // The type is part of the key.
    public synchronized <T> Supplier<T> watchShared(Class<T> type, Path file, Function<Path, T> loader) {
        return (Supplier<T>)
                loaded.computeIfAbsent(List.of(type, file), _ -> new Loaded<>(List.of(file), () -> loader.apply(file)));
    }

    /** Loads now, and throws if that fails. */
    public synchronized <T> Supplier<T> watch(List<Path> files, Supplier<T> loader) {
        var result = new Loaded<>(files, loader);
        loaded.put(List.of(result), result);
        return result;
    }

    /** Reloads everything, or the files that changed and have been stable since the last call. Tells if any was. */
    public synchronized boolean reload(boolean everything) {
        boolean any = false;
        for (Loaded<?> each : loaded.values()) {
            any |= each.reload(everything);
        }
        return any;
    }

    /** Follows symbolic links, because certificate renewals and mounted secrets change where they point. */
    private static List<String> stamps(List<Path> files) {
        var stamps = new ArrayList<String>();
        for (Path file : files) {
            try {
                BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
                stamps.add(attributes.fileKey() + " " + attributes.lastModifiedTime() + " " + attributes.size());
            } catch (IOException e) {
                stamps.add(e.toString());
            }
        }
        return stamps;
    }
}
