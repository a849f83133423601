package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.util.Text;
import java.util.stream.Stream;

/** The versions of MQTT. */
public enum Version {
    V3_1("MQIsdp", 3),
    V3_1_1("MQTT", 4),
    V5("MQTT", 5);

    /** Set in the protocol level by a Mosquitto bridge. */
    static final int BRIDGE_BIT = 0x80;

    private final String protocolName;
    private final int level;

    Version(String protocolName, int level) {
        this.protocolName = protocolName;
        this.level = level;
    }

    /** Reads the protocol name and level with which CONNECT begins. */
    public static Version read(Reader in) {
        String name = in.string("the protocol name");
        int level = in.u8() & ~BRIDGE_BIT;
        boolean known = false;
        for (Version version : values()) {
            known |= version.protocolName.equals(name);
            if (version.protocolName.equals(name) && version.level == level) {
                return version;
            }
        }
        throw known
                ? new ProtocolViolation(
                        ReasonCode.UNSUPPORTED_PROTOCOL_VERSION, name + " has no protocol level " + level)
                : ProtocolViolation.malformed("the protocol name is " + Text.quote(name));
    }

    /** Tells whether the level that was just read is how a Mosquitto bridge announces itself. */
    boolean isBridge(Reader in) {
        return this != V5 && (in.data()[in.position() - 1] & BRIDGE_BIT) != 0;
    }

    public int level() {
        return level;
    }

    public static Version ofLevel(int level) {
        return Stream.of(values())
                .filter(version -> version.level == level)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the protocol level must be 3, 4 or 5, not " + level));
    }

    String protocolName() {
        return protocolName;
    }
}
