package dev.nightjar.internal.registry;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sets one entry of the registry or, with a null value, removes it.
 *
 * @param expected the value that {@link Condition#UNCHANGED} asks for
 */
public record RegistryChange(Table table, String name, byte @Nullable [] value, Condition condition, byte[] expected) {
    /** What must hold for the entry. If it does not, none of a command's changes is made. The names are stored. */
    public enum Condition {
        NONE,
        ABSENT,
        PRESENT,
        UNCHANGED
    }

    public static RegistryChange put(Table table, String name, byte[] value) {
        return new RegistryChange(table, name, value, Condition.NONE, Bytes.NONE);
    }

    public static RegistryChange remove(Table table, String name) {
        return new RegistryChange(table, name, null, Condition.NONE, Bytes.NONE);
    }

    public RegistryChange onlyIf(Condition required) {
        return new RegistryChange(table, name, value, required, Bytes.NONE);
    }

    /** Makes the change depend on the entry's still having a value that was read, or still having none. */
    public RegistryChange onlyIfStill(byte @Nullable [] read) {
        return read == null
                ? onlyIf(Condition.ABSENT)
                : new RegistryChange(table, name, value, Condition.UNCHANGED, read);
    }

    public boolean isAllowedBy(byte @Nullable [] current) {
        return switch (condition) {
            case NONE -> true;
            case ABSENT -> current == null;
            case PRESENT -> current != null;
            case UNCHANGED -> Arrays.equals(current, expected);
        };
    }

    /** Returns about how much heap it takes. */
    public long bytes() {
        return 100L + name.length() + (value == null ? 0 : value.length) + expected.length;
    }

    public void write(Writer out) {
        out.u8(table.code()).string(name).flag(value != null);
        Optional.ofNullable(value).ifPresent(out::block);
        out.string(condition.name()).block(expected);
    }

    public static RegistryChange read(Reader in) {
        return new RegistryChange(
                Table.read(in), in.text(), in.flag() ? in.block() : null, Condition.valueOf(in.text()), in.block());
    }
}
