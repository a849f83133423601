package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.net.InetSocketAddress;

/** The stored form of what is known about a client's connection and disconnection. */
public final class ConnectionInfoCodec {
    private ConnectionInfoCodec() {}

    public static void write(Writer out, Visit visit) {
        out.optionalString(visit.username())
                .string(visit.address().getHostString())
                .u16(visit.address().getPort())
                .u8(visit.protocolLevel())
                .u16(visit.keepAliveSeconds())
                .flag(visit.cleanStart())
                .flag(visit.bridge())
                .strings(visit.attributes());
    }

    public static Visit readVisit(Reader in) {
        return new Visit(
                in.optionalText(),
                InetSocketAddress.createUnresolved(in.text(), in.u16()),
                in.u8(),
                in.u16(),
                in.flag(),
                in.flag(),
                in.strings());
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
