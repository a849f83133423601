package dev.nightjar.mqtt.codec;

import dev.nightjar.util.Text;
import org.jspecify.annotations.Nullable;

/**
 * The CONNECT that this side sends when it is the client.
 *
 * @param bridge whether to set the bridge bit, which exists only before MQTT 5
 * @param properties encoded, without their length
 */
public record ConnectRequest(
        Version version,
        boolean bridge,
        String clientId,
        boolean cleanStart,
        int keepAliveSeconds,
        byte[] properties,
        @Nullable MessageView will,
        @Nullable String username,
        byte @Nullable [] password) {

    public byte[] toPacket() {
        int flags = (cleanStart ? Connect.CLEAN_START : 0)
                | (will == null ? 0 : Connect.HAS_WILL | will.qos << 3 | (will.retain ? Connect.WILL_RETAIN : 0))
                | (username == null ? 0 : Connect.HAS_USERNAME)
                | (password == null ? 0 : Connect.HAS_PASSWORD);
        Writer out = new Writer()
                .string(version.protocolName())
                .u8(version.level() | (bridge ? Version.BRIDGE_BIT : 0))
                .u8(flags)
                .u16(keepAliveSeconds)
                .properties(properties, version)
                .string(clientId);
        if (will != null) {
            out.properties(will.properties(), version).binary(will.topicBytes()).binary(will.payload());
        }
        if (username != null) {
            out.string(username);
        }
        if (password != null) {
            out.binary(password);
        }
        return out.toPacket(PacketType.firstByte(PacketType.CONNECT));
    }

    @Override
    public String toString() {
        return "ConnectRequest[" + Text.quote(clientId) + "]";
    }
}
