package dev.nightjar.internal.registry;

import dev.nightjar.mqtt.codec.Reader;
import java.util.stream.Stream;

/** The parts of the registry. Each maps names to bytes. */
public enum Table {
    /** User name: a {@link StoredUser}. */
    USERS('u'),
    /** User name: a {@link RuleList}. */
    USER_RULES('r'),
    /** Client id: a {@link RuleList}. */
    CLIENT_RULES('c'),
    /** One entry: the {@link RuleList} for all clients. */
    COMMON_RULES('a'),
    /** The kind of ban and whom it is for: the rest, as {@link BanCodec} writes it. */
    BANS('b'),
    /** The session id of a bridge or a feed: a {@link SessionDefinition}. */
    DEFINITIONS('d');

    private final char code;

    Table(char code) {
        this.code = code;
    }

    /** Returns the byte that stands for the table in the store and in the log. */
    public int code() {
        return code;
    }

    /** Tells whether every node keeps the table in its {@link RegistryMirror}. The others are read as clients connect. */
    public boolean isMirrored() {
        return this == COMMON_RULES || this == BANS || this == DEFINITIONS;
    }

    public static Table read(Reader in) {
        int code = in.u8();
        return Stream.of(values())
                .filter(table -> table.code == code)
                .findFirst()
                .orElseThrow();
    }
}
