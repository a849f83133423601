package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A SUBACK packet: for each filter the granted QoS, or a reason code from 0x80 up. */
public record SubAck(int packetId, byte[] codes, @Nullable String explanation) {
    public static SubAck read(Reader in, Properties properties, Version version) {
        int packetId = in.packetId();
        String explanation = properties.read(in, PacketType.SUBACK, version).string(Property.REASON_STRING);
        return new SubAck(packetId, in.rest(), explanation);
    }

    /** Says which of the filters that were asked for were refused, and why. */
    public List<String> refusals(List<Subscription> requests) {
        if (codes.length != requests.size()) {
            throw ProtocolViolation.protocolError("SUBACK does not answer each filter once");
        }
        return IntStream.range(0, codes.length)
                .filter(i -> codes[i] < 0)
                .mapToObj(i -> "the subscription to "
                        + Text.quote(requests.get(i).filter()) + " was refused with "
                        + ReasonCode.of(codes[i] & 0xFF).describe() + Text.saying(explanation))
                .toList();
    }
}
