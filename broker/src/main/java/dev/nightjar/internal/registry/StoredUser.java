package dev.nightjar.internal.registry;

import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import org.jspecify.annotations.Nullable;

/** A user's entry in the registry. The hash is the text of a {@code PasswordHash}. */
public record StoredUser(
        String hash, boolean superuser, @Nullable String clientId) {
    public static StoredUser of(byte[] stored) {
        var in = Reader.of(stored);
        return new StoredUser(in.text(), in.flag(), in.optionalText());
    }

    public byte[] toBytes() {
        return new Writer()
                .string(hash)
                .flag(superuser)
                .optionalString(clientId)
                .toBytes();
    }

    @Override
    public String toString() {
        return "StoredUser";
    }
}
