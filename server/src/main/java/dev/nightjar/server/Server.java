package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.Route;
import dev.nightjar.server.api.Api;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.HttpConfig;
import dev.nightjar.server.http.HttpService;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A running broker with its routes and its HTTP API. */
public final class Server implements AutoCloseable {
    private final ServerConfig config;
    private final Nightjar broker;
    private final List<Route> routes = new ArrayList<>();
    private @Nullable HttpService http;

    public Server(ServerConfig config) {
        this.config = config;
        broker = config.builder().start();
        try {
            config.routes().forEach(route -> routes.add(new Route(route, broker)));
            http = config.http() == null ? null : startHttp(config.http());
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private HttpService startHttp(HttpConfig settings) {
        ApiKeys.createIfMissing(settings.keyFile());
        var auth = new ApiAuth(config.reloader().watchShared(ApiKeys.class, settings.keyFile(), ApiKeys::new));
        return new HttpService(settings, Api.operations(broker, routes, config.cluster(), auth), auth, broker);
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

    /** Reloads the files that have changed, or all of them. */
    public void reload(boolean everything) {
        if (config.reloader().reload(everything)) {
            broker.reviewAccess();
            http().ifPresent(HttpService::renewCertificates);
        }
    }

    /** HTTP stops last, so that callers still learn the outcome of their publishes. */
    @Override
    public void close() {
        routes.parallelStream().forEach(Route::close);
        broker.close();
        if (http != null) {
            http.close();
            http = null;
        }
    }
}
