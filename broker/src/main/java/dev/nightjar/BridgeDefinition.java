package dev.nightjar;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that describes a bridge, and its stored form.
 *
 * @param hasOwnTls whether it has a TLS context, which cannot be stored and is made again from the description
 */
record BridgeDefinition(
        BridgeConfig config,
        List<String> addresses,
        @Nullable String serverName,
        boolean hasOwnTls,
        boolean paused,
        String description) {
    RemoteAddress remote(String address, @Nullable SslContext tls) {
        return new RemoteAddress(address, tls, serverName);
    }

    SessionDefinition toStored() {
        var out = new Writer();
        out.list(
                config.topics(),
                topic -> out.string(topic.direction().name())
                        .string(topic.pattern())
                        .u8(topic.qos())
                        .string(topic.localPrefix())
                        .string(topic.remotePrefix()));
        out.u8(config.version().level())
                .string(config.clientId())
                .optionalString(config.username())
                .flag(config.password() != null);
        Optional.ofNullable(config.password()).ifPresent(out::binary);
        out.u16(config.keepAliveSeconds()).u16(config.longestRetrySeconds()).string(config.stateTopic());
        out.flag(config.reportsRemotely())
                .flag(config.retains())
                .flag(config.cleanSession())
                .flag(config.setsBridgeBit());
        out.list(addresses, out::string)
                .optionalString(serverName)
                .flag(hasOwnTls)
                .flag(paused);
        return new SessionDefinition(config.localSubscriptions(), description, out.toBytes());
    }

    static BridgeDefinition of(String name, SessionDefinition stored) {
        var in = Reader.of(stored.settings());
        var config = new BridgeConfig(
                name,
                in.list(() -> new BridgeTopic(
                        BridgeTopic.Direction.valueOf(in.text()), in.text(), in.u8(), in.text(), in.text())),
                Version.ofLevel(in.u8()),
                in.text(),
                in.optionalText(),
                in.flag() ? in.binary() : null,
                in.u16(),
                in.u16(),
                in.text(),
                in.flag(),
                in.flag(),
                in.flag(),
                in.flag());
        return new BridgeDefinition(
                config, in.list(in::text), in.optionalText(), in.flag(), in.flag(), stored.description());
    }

    @Override
    public String toString() {
        return config.toString();
    }
}
