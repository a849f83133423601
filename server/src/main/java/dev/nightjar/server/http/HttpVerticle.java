package dev.nightjar.server.http;

import dev.nightjar.Admin;
import dev.nightjar.api.Sender;
import dev.nightjar.util.LogThrottle;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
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
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts HTTP connections on one event loop, and routes their requests to operations. */
final class HttpVerticle extends VerticleBase {

    private static final Logger LOG = LoggerFactory.getLogger(HttpVerticle.class);
    /** How long a connection may stay open without presenting an API key. */
    private static final long AUTH_TIMEOUT_MILLIS = 30_000;

    /** Callers without a key must not be able to use up the memory budget. */
    private static final long UNAUTHENTICATED_BODY_BYTES = 1024;

    private static final long SWEEP_MILLIS = 1000;

    /** What all event loops share. {@code senders} creates the sender that belongs to one of them. */
    record Shared(
            HttpConfig config,
            List<Operation> operations,
            ApiAuth auth,
            HttpBudget budget,
            AtomicInteger openConnections,
            Function<Executor, Sender> senders) {}

    final List<HttpServer> servers = new ArrayList<>();

    private final Shared shared;
    private final HttpConnections connections;
    private final Map<HttpConnection, Long> authTimers = new HashMap<>();

    private final LogThrottle warnings = new LogThrottle(TimeUnit.MINUTES.toMillis(1));

    HttpVerticle(Shared shared) {
        this.shared = shared;
        connections = new HttpConnections(shared.budget());
    }

    @Override
    public Future<?> start() {
        Executor thread = task -> context.runOnContext(_ -> task.run());
        Router router = router(shared.senders().apply(thread));
        vertx.setPeriodic(SWEEP_MILLIS, _ -> connections.sweep());
        var listening = new ArrayList<Future<HttpServer>>();
        for (HttpListener listener : shared.config().listeners()) {
            HttpServer server = vertx.createHttpServer(listener.options())
                    .connectionHandler(this::onConnection)
                    .exceptionHandler(failedHandshake -> {})
                    .requestHandler(router);
            servers.add(server);
            listening.add(server.listen(listener.address())
                    .recover(failure -> Future.failedFuture(listener.bindFailure(failure))));
        }
        return Future.all(listening);
    }

    private Router router(Sender sender) {
        Router router = Router.router(vertx);
        for (Operation operation : shared.operations()) {
            router.route(HttpMethod.valueOf(operation.method()), operation.path())
                    .handler(request -> handle(
                            request, (connection, memory) -> dispatch(request, operation, sender, connection, memory)));
        }
        Map.of(
                        400, ApiError.badRequest("the URL or the Host header is not valid"),
                        404, ApiError.notFound("there is no such path; /api/v5/openapi.json lists them"),
                        405, new ApiError(405, "METHOD_NOT_ALLOWED", "this path does not take this method"))
                .forEach((status, error) -> router.errorHandler(
                        status,
                        request -> handle(request, (connection, memory) -> {
                            throw error;
                        })));
        return router;
    }

    private void handle(RoutingContext request, BiConsumer<ConnectionMeter, MemoryLease> handler) {
        ConnectionMeter connection = connections.meterOf(request.request().connection());
        if (connection == null) {
            return;
        }
        connection.onHead(request.request());
        var memory = new MemoryLease(shared.budget());
        try {
            handler.accept(connection, memory);
        } catch (RuntimeException e) {
            if (!request.request().isEnded()) {
                request.request().handler(unwanted -> connection.onProgress());
            }
            Exchange.fail(request, memory, Exchange.toApiError(e));
        }
    }

    private void dispatch(
            RoutingContext request,
            Operation operation,
            Sender sender,
            ConnectionMeter connection,
            MemoryLease memory) {
        ApiKeys.Key key = operation.permission() == Permission.NOTHING
                ? null
                : shared.auth().authorize(request.request(), operation);
        if (key != null && !authTimers.isEmpty()) {
            cancelAuthTimer(request.request().connection());
        }
        long maxBodyBytes =
                key == null ? UNAUTHENTICATED_BODY_BYTES : shared.budget().maxBodyBytes();
        Function<byte[], Call> call = body -> new Call(request, key, body, sender, memory);
        new Exchange(request, connection, memory, maxBodyBytes, call.andThen(operation.handler())).start();
    }

    private void onConnection(HttpConnection connection) {
        connection.exceptionHandler(lost -> {}).closeHandler(_ -> {
            shared.openConnections().decrementAndGet();
            connections.remove(connection);
            cancelAuthTimer(connection);
        });
        if (exceedsLimit() || Admin.isShortOfFileDescriptors()) {
            connection.close();
        } else {
            authTimers.put(connection, vertx.setTimer(AUTH_TIMEOUT_MILLIS, _ -> connection.close()));
            connections.add(connection);
        }
    }

    private boolean exceedsLimit() {
        boolean tooMany =
                shared.openConnections().incrementAndGet() > shared.config().maxConnections();
        if (tooMany && warnings.allowsNow()) {
            LOG.warn(
                    "Refusing new HTTP connections, because {} are open; raise http_max_connections",
                    shared.config().maxConnections());
        }
        return tooMany;
    }

    private void cancelAuthTimer(HttpConnection connection) {
        Long timer = authTimers.remove(connection);
        if (timer != null) {
            vertx.cancelTimer(timer);
        }
    }
}
