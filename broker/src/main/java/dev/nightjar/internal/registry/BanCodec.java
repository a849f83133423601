package dev.nightjar.internal.registry;

import dev.nightjar.admin.Ban;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.time.Instant;
import java.util.List;

/** The stored form of a ban. Its name is a digit for the kind, and then whom it is for. */
public final class BanCodec {
    static final long FOREVER = Long.MAX_VALUE;

    private static final List<Ban.Kind> BY_DIGIT = List.of(
            Ban.Kind.CLIENT_ID,
            Ban.Kind.USER,
            Ban.Kind.ADDRESS,
            Ban.Kind.NETWORK,
            Ban.Kind.CLIENT_ID_PATTERN,
            Ban.Kind.USER_PATTERN);

    private BanCodec() {}

    public static String nameOf(Ban.Kind kind, String who) {
        return BY_DIGIT.indexOf(kind) + who;
    }

    static Ban.Kind kindIn(String name) {
        return BY_DIGIT.get(name.charAt(0) - '0');
    }

    public static RegistryChange put(Ban ban) {
        Instant until = ban.until();
        var out = new Writer()
                .i64(until == null ? FOREVER : until.toEpochMilli())
                .i64(ban.at().toEpochMilli());
        return RegistryChange.put(
                Table.BANS,
                nameOf(ban.kind(), ban.who()),
                out.string(ban.by()).string(ban.reason()).toBytes());
    }

    /** Returns the time of day at which a ban ends. */
    public static long untilMillis(byte[] stored) {
        return Reader.of(stored).i64();
    }

    public static Ban read(String name, byte[] stored) {
        var in = Reader.of(stored);
        long until = in.i64();
        Instant at = Instant.ofEpochMilli(in.i64());
        return new Ban(
                kindIn(name),
                name.substring(1),
                in.text(),
                in.text(),
                at,
                until == FOREVER ? null : Instant.ofEpochMilli(until));
    }
}
