package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.api.Api;
import dev.nightjar.server.config.ConfigReload;
import dev.nightjar.server.config.JsonSettings;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.HttpConfig;
import dev.nightjar.server.http.HttpService;
import dev.nightjar.server.routes.Routes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A running broker with its routes and its HTTP API. */
public final class Server implements AutoCloseable {
    private final ServerConfig config;
    private final Nightjar broker;
    private final Routes routes;
    private @Nullable HttpService http;

    public Server(ServerConfig config) {
        this.config = config;
        broker = config.builder().start();
        var settings = new JsonSettings(config.configuration().directory());
        routes = new Routes(broker, settings);
        try {
            http = config.http() == null ? null : startHttp(config.http(), settings);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private HttpService startHttp(HttpConfig settings, JsonSettings json) {
        ApiKeys.createIfMissing(settings.keyFile());
        var auth = new ApiAuth(config.reloader().watchShared(ApiKeys.class, settings.keyFile(), ApiKeys::new));
        return new HttpService(
                settings,
                Api.operations(broker, routes, config.cluster(), auth, json, config.passwordIterations()),
                auth,
                broker);
    }

    public Nightjar broker() {
        return broker;
    }

    public Optional<HttpService> http() {
        return Optional.ofNullable(http);
    }

    /** Returns why the broker has stopped permanently, if it has. */
    public Optional<NightjarException> failure() {
        return Optional.ofNullable(config.cluster()).map(node -> node.failure().getNow(null));
    }

    /** Reloads the files that have changed, or all of them and the configuration. */
    public void reload(boolean everything) {
        if (config.reloader().reload(everything)) {
            broker.reviewAccess();
            http().ifPresent(HttpService::renewCertificates);
        }
        if (everything) {
            ConfigReload.apply(config.configuration(), broker);
        }
    }

    /** HTTP stops last, so that callers still learn the outcome of their publishes. */
    @Override
    public void close() {
        routes.close();
        broker.close();
        if (http != null) {
            http.close();
            http = null;
        }
    }
}
