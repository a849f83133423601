package dev.nightjar.server;
import dev.nightjar.server.config.ServerConfig;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.http.HttpListener;
import dev.nightjar.server.http.HttpService;
import dev.nightjar.connectors.Route;
import io.netty.util.NetUtil;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A running broker with its routes and its HTTP API. */
final class Server implements AutoCloseable {
    final Nightjar broker;

    private final ServerConfig assembly;
    private final List<Route> routes = new ArrayList<>();
    private @Nullable HttpService http;

    Server(ServerConfig assembly) {
        this.assembly = assembly;
        broker = assembly.builder.start();
        try {
            assembly.routes.forEach(plan -> routes.add(new Route(plan, broker)));
            http = assembly.http == null ? null : assembly.http.start(broker, routes, assembly.cluster);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Throws unless there is an HTTP port. */
    HttpService.Plan httpPlan() {
        return requireNonNull(http).plan();
    }

    /** Returns where the HTTP API listens, such as {@code http://127.0.0.1:18083}. */
    List<URI> httpAddresses() {
        List<HttpListener> doors = assembly.http == null ? List.of() : assembly.http.doors;
        return IntStream.range(0, doors.size())
                .mapToObj(i -> URI.create(doors.get(i).scheme() + "://"
                        + NetUtil.toSocketAddressString(
                                doors.get(i).host(),
                                requireNonNull(http).ports().get(i))))
                .toList();
    }

    /** Returns why the broker has stopped for good, if it has. */
    Optional<NightjarException> failure() {
        return Optional.ofNullable(
                assembly.cluster == null ? null : assembly.cluster.failure().getNow(null));
    }

    /** Reads the files that have changed, or all of them. */
    void reload(boolean everything) {
        if (assembly.reloader.reload(everything)) {
            broker.reviewAccess();
            if (http != null) {
                http.renewCertificates();
            }
        }
    }

    /** HTTP goes last, so that callers still hear what became of their messages. */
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
