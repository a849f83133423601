package dev.nightjar.server.http;

import dev.nightjar.Admin;
import dev.nightjar.api.Sender;
import dev.nightjar.util.LogThrottle;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP connections of one thread. */
final class HttpLoop extends VerticleBase {

    private static final Logger LOG = LoggerFactory.getLogger(HttpLoop.class);
    /** How long a connection may stay without having shown a key. */
    private static final long STRANGER_MILLIS = 30_000;

    /** Callers without a key must not use up what the others need. */
    private static final long STRANGER_BODY_BYTES = 1024;

    private static final long SWEEP_MILLIS = 1000;

    final List<HttpServer> servers = new ArrayList<>();

    private final HttpService.Plan plan;
    private final AtomicInteger connections;
    private final HttpConnections own;
    private final Map<HttpConnection, Long> strangers = new HashMap<>();

    private final LogThrottle warnings = new LogThrottle(TimeUnit.MINUTES.toMillis(1));

    HttpLoop(HttpService.Plan plan, AtomicInteger connections) {
        this.plan = plan;
        this.connections = connections;
        own = new HttpConnections(plan.budget());
    }

    @Override
    public Future<?> start() {
        Executor thread = task -> context.runOnContext(unused -> task.run());
        Router router = router(plan.senders().apply(thread));
        vertx.setPeriodic(SWEEP_MILLIS, unused -> own.sweep());
        var listening = new ArrayList<Future<HttpServer>>();
        for (Door door : plan.doors()) {
            HttpServer server = vertx.createHttpServer(door.options())
                    .connectionHandler(this::onConnection)
                    .exceptionHandler(failedHandshake -> {})
                    .requestHandler(router);
            servers.add(server);
            listening.add(server.listen(door.address()).recover(failure -> Future.failedFuture(door.refusal(failure))));
        }
        return Future.all(listening);
    }

    private Router router(Sender sender) {
        Router router = Router.router(vertx);
        for (Operation operation : plan.operations()) {
            router.route(operation.method(), operation.path())
                    .handler(request -> handle(
                            request, (connection, charge) -> admit(request, operation, sender, connection, charge)));
        }
        Map.of(
                        400, Problem.badRequest("the URL or the Host header is not valid"),
                        404, Problem.notFound("there is no such path; /api/v5/openapi.json lists them"),
                        405, new Problem(405, "METHOD_NOT_ALLOWED", "this path does not take this method"))
                .forEach((status, problem) -> router.errorHandler(
                        status,
                        request -> handle(request, (connection, charge) -> {
                            throw problem;
                        })));
        return router;
    }

    private void handle(RoutingContext request, BiConsumer<ConnectionMeter, Charge> handler) {
        ConnectionMeter connection = own.meterOf(request.request().connection());
        if (connection == null) {
            return;
        }
        connection.onHead(request.request());
        var charge = new Charge(plan.budget());
        try {
            handler.accept(connection, charge);
        } catch (RuntimeException e) {
            if (!request.request().isEnded()) {
                request.request().handler(unwanted -> connection.onProgress());
            }
            Exchange.fail(request, charge, Exchange.problem(e));
        }
    }

    private void admit(
            RoutingContext request, Operation operation, Sender sender, ConnectionMeter connection, Charge charge) {
        ApiKeys.Key key = operation.need() == Need.NOTHING ? null : plan.guard().admit(request.request(), operation);
        if (key != null && !strangers.isEmpty()) {
            stopWatching(request.request().connection());
        }
        new Exchange(
                        request,
                        connection,
                        charge,
                        key == null ? STRANGER_BODY_BYTES : plan.budget().largestBodyBytes(),
                        body -> operation.handler().apply(new Call(request, key, body, sender, charge)))
                .start();
    }

    private void onConnection(HttpConnection connection) {
        connection.exceptionHandler(lost -> {}).closeHandler(unused -> {
            connections.decrementAndGet();
            own.remove(connection);
            stopWatching(connection);
        });
        if (isOneTooMany() || Admin.isShortOfFileDescriptors()) {
            connection.close();
        } else {
            strangers.put(connection, vertx.setTimer(STRANGER_MILLIS, unused -> connection.close()));
            own.add(connection);
        }
    }

    private boolean isOneTooMany() {
        boolean tooMany = connections.incrementAndGet() > plan.mostConnections();
        if (tooMany && warnings.allowsNow()) {
            LOG.warn(
                    "New HTTP connections are closed, because {} are open; raise http_max_connections",
                    plan.mostConnections());
        }
        return tooMany;
    }

    private void stopWatching(HttpConnection connection) {
        Long timer = strangers.remove(connection);
        if (timer != null) {
            vertx.cancelTimer(timer);
        }
    }
}
