package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.http.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The values of one table of the configuration, with where each was set. Missing values come from the parent. */
public final class Section {
    /** A value that has been checked, or null where an empty string cancels an inherited value. */
    private record Value(@Nullable Object value, Object raw, String origin) {}

    private final Map<Setting<?>, Value> values = new HashMap<>();
    private final List<Section> tables = new ArrayList<>();
    private final @Nullable Section parent;
    private final String origin;

    Section(@Nullable Section parent, String origin) {
        this.parent = parent;
        this.origin = origin;
    }

    /** Sets a value, which replaces any earlier one. */
    void put(Setting<?> setting, Object raw, Path directory, String where) {
        try {
            boolean off = raw.equals("") && setting.defaultValue() == null;
            values.put(setting, new Value(off ? null : setting.type().parser().apply(raw, directory), raw, where));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(where + " " + e.getMessage());
        }
    }

    @SuppressWarnings("unchecked") // put() made the value with this setting's kind.
    public <T> Optional<T> find(Setting<T> setting) {
        Value value = values.get(setting);
        if (value != null) {
            return Optional.ofNullable((T) value.value);
        }
        return parent != null
                ? parent.find(setting)
                : Optional.ofNullable(setting.defaultValue())
                        .map(text -> setting.type().parser().apply(text, Path.of("")));
    }

    /** Returns a value that has a default or is required. */
    public <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow(() -> error("needs " + setting.key()));
    }

    <T> @Nullable T orNull(Setting<T> setting) {
        return find(setting).orElse(null);
    }

    public long inRange(Setting<Long> setting, long min, long max) {
        long value = get(setting);
        if (value < min || value > max) {
            throw error(setting, "must be from " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    boolean has(Setting<?> setting) {
        return find(setting).isPresent();
    }

    /** Tells whether a value was set in this section or a parent, rather than being the default. */
    boolean isExplicit(Setting<?> setting) {
        return values.containsKey(setting) ? has(setting) : parent != null && parent.isExplicit(setting);
    }

    boolean hasOwn(Setting<?> setting) {
        return values.containsKey(setting) && has(setting);
    }

    /** Applies a function to a value, if there is one. If the function fails, the error points at the value. */
    <T, R> Optional<R> map(Setting<T> setting, Function<T, R> function) {
        return locating(() -> find(setting).map(function), why -> error(setting, "is wrong: " + why));
    }

    /** Like {@link #map}. A number too large for an int becomes the largest int. */
    <R> Optional<R> mapInt(Setting<Long> setting, IntFunction<R> function) {
        return map(setting, number -> function.apply((int) Math.min(number, Integer.MAX_VALUE)));
    }

    /** Like {@link #map}, for a value that has a default or is required. */
    <T, R> R require(Setting<T> setting, Function<T, R> function) {
        return map(setting, function).orElseThrow(() -> error("needs " + setting.key()));
    }

    /** Builds something from several values. If that fails, the error points at the section. */
    <R> R build(Supplier<R> builder) {
        return build("is wrong", builder);
    }

    <R> R build(String onFailure, Supplier<R> builder) {
        return locating(builder, why -> error(onFailure + ": " + why));
    }

    private static <R> R locating(Supplier<R> action, Function<String, ConfigException> located) {
        try {
            return action.get();
        } catch (IllegalArgumentException | NightjarException e) {
            throw e instanceof ConfigException ? e : located.apply(String.valueOf(e.getMessage()));
        }
    }

    /** Returns this section's own values as they were written, as JSON. */
    String toJson() {
        return Json.tree(asWritten()).toString();
    }

    private SortedMap<String, Object> asWritten() {
        var written = new TreeMap<String, Object>();
        values.forEach((setting, value) -> written.put(setting.key(), value.raw));
        if (!tables.isEmpty()) {
            written.put(
                    BridgeKeys.TOPIC_TABLE,
                    tables.stream().map(Section::asWritten).toList());
        }
        return written;
    }

    /** Returns the tables that are nested in this one. */
    List<Section> tables() {
        return tables;
    }

    ConfigException error(Setting<?> setting, String what) {
        Value value = values.get(setting);
        return value != null
                ? new ConfigException(value.origin + " " + what)
                : parent != null ? parent.error(setting, what) : new ConfigException(setting.key() + " " + what);
    }

    ConfigException error(String what) {
        return new ConfigException(origin + " " + what);
    }
}
