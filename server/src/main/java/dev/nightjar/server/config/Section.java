package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The values of one part of the configuration, with where each came from. What it lacks, it takes from its parent. */
public final class Section {
    /** A value that has been checked, or null where an empty text switches an inherited one off. */
    private record Value(@Nullable Object value, String origin) {}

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
            values.put(setting, new Value(off ? null : setting.type().parser().apply(raw, directory), where));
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

    public long inRange(Setting<Long> setting, long min, long max) {
        long value = get(setting);
        if (value < min || value > max) {
            throw error(setting, "must be from " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    public boolean has(Setting<?> setting) {
        return find(setting).isPresent();
    }

    /** Tells whether a value was given, here or above, rather than being the default. */
    public boolean isExplicit(Setting<?> setting) {
        return values.containsKey(setting) ? has(setting) : parent != null && parent.isExplicit(setting);
    }

    public boolean hasOwn(Setting<?> setting) {
        return values.containsKey(setting) && has(setting);
    }

    /** Makes something from a value if there is one, and blames the value if that fails. */
    public <T, R> Optional<R> map(Setting<T> setting, Function<T, R> maker) {
        try {
            return find(setting).map(maker);
        } catch (ConfigException e) {
            throw e;
        } catch (IllegalArgumentException | NightjarException e) {
            throw error(setting, "is wrong: " + e.getMessage());
        }
    }

    /** Makes something from the whole section, and blames it if that fails. */
    public <R> R build(Supplier<R> maker) {
        try {
            return maker.get();
        } catch (ConfigException e) {
            throw e;
        } catch (IllegalArgumentException | NightjarException e) {
            throw error("is wrong: " + e.getMessage());
        }
    }

    /** Returns the tables that are nested in this one. */
    public List<Section> tables() {
        return tables;
    }

    public ConfigException error(Setting<?> setting, String what) {
        Value value = values.get(setting);
        return value != null
                ? new ConfigException(value.origin + " " + what)
                : parent != null ? parent.error(setting, what) : new ConfigException(setting.key() + " " + what);
    }

    public ConfigException error(String what) {
        return new ConfigException(origin + " " + what);
    }
}
