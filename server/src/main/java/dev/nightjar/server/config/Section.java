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
    void put(Setting<?> setting, Object raw, Path folder, String where) {
        try {
            boolean off = raw.equals("") && setting.fallback() == null;
            values.put(setting, new Value(off ? null : setting.kind().reader().apply(raw, folder), where));
        } catch (IllegalArgumentException e) {
            throw new Mistake(where + " " + e.getMessage());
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
                : Optional.ofNullable(setting.fallback())
                        .map(text -> setting.kind().reader().apply(text, Path.of("")));
    }

    /** Returns a value that has a default or is required. */
    public <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow(() -> mistake("needs " + setting.key()));
    }

    public long within(Setting<Long> setting, long least, long most) {
        long value = get(setting);
        if (value < least || value > most) {
            throw mistake(setting, "must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    public boolean has(Setting<?> setting) {
        return find(setting).isPresent();
    }

    /** Tells whether a value was given, here or above, rather than being the default. */
    public boolean isGiven(Setting<?> setting) {
        return values.containsKey(setting) ? has(setting) : parent != null && parent.isGiven(setting);
    }

    public boolean setsItself(Setting<?> setting) {
        return values.containsKey(setting) && has(setting);
    }

    /** Makes something from a value if there is one, and blames the value if that fails. */
    public <T, R> Optional<R> use(Setting<T> setting, Function<T, R> maker) {
        try {
            return find(setting).map(maker);
        } catch (Mistake e) {
            throw e;
        } catch (IllegalArgumentException | NightjarException e) {
            throw mistake(setting, "is wrong: " + e.getMessage());
        }
    }

    /** Makes something from the whole section, and blames it if that fails. */
    public <R> R make(Supplier<R> maker) {
        try {
            return maker.get();
        } catch (Mistake e) {
            throw e;
        } catch (IllegalArgumentException | NightjarException e) {
            throw mistake("is wrong: " + e.getMessage());
        }
    }

    /** Returns the tables that are nested in this one. */
    public List<Section> tables() {
        return tables;
    }

    public Mistake mistake(Setting<?> setting, String what) {
        Value value = values.get(setting);
        return value != null
                ? new Mistake(value.origin + " " + what)
                : parent != null ? parent.mistake(setting, what) : new Mistake(setting.key() + " " + what);
    }

    public Mistake mistake(String what) {
        return new Mistake(origin + " " + what);
    }
}
