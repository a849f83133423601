package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.net.InetSocketAddress;

/** The stored form of what is known about a client's connection and disconnection. */
public final class ConnectionInfoCodec {
    private static final int BRIDGE = 1;

    /** Since format 6, this bit says that the node and the listener's port follow. */
    private static final int HAS_NODE = 2;

    private ConnectionInfoCodec() {}

    public static void write(Writer out, Visit visit) {
        out.optionalString(visit.username())
                .string(visit.address().getHostString())
                .u16(visit.address().getPort())
                .u8(visit.protocolLevel())
                .u16(visit.keepAliveSeconds())
                .flag(visit.cleanStart())
                .u8((visit.bridge() ? BRIDGE : 0) | (visit.node().isEmpty() ? 0 : HAS_NODE))
                .strings(visit.attributes());
        if (!visit.node().isEmpty()) {
            out.string(visit.node()).u16(visit.listenerPort());
        }
    }

    public static Visit readVisit(Reader in) {
        String username = in.optionalText();
        var address = InetSocketAddress.createUnresolved(in.text(), in.u16());
        int protocolLevel = in.u8();
        int keepAliveSeconds = in.u16();
        boolean cleanStart = in.flag();
        int flags = in.u8();
        boolean hasNode = (flags & HAS_NODE) != 0;
        return new Visit(
                username,
                address,
                protocolLevel,
                keepAliveSeconds,
                cleanStart,
                (flags & BRIDGE) != 0,
                in.strings(),
                hasNode ? in.text().intern() : "",
                hasNode ? in.u16() : 0);
    }

    public static void write(Writer out, Departure departure) {
        out.u8(departure.reason().code()).flag(departure.byBroker()).string(departure.cause());
    }

    public static Departure readDeparture(Reader in) {
        return new Departure(ReasonCode.of(in.u8()), in.flag(), in.text());
    }

    public static void write(Writer out, Principal principal) {
        out.string(principal.listener()).optionalString(principal.username()).u8(principal.protocolLevel());
    }

    public static Principal readPrincipal(Reader in) {
        return new Principal(in.text(), in.optionalText(), in.u8());
    }
}
