package dev.nightjar.server.http;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one request's body, runs its handler and responds. Vert.x's body handler would not limit total memory. */
final class Exchange {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final CharSequence POLICY_HEADER = HttpHeaders.createOptimized("content-security-policy");
    private static final CharSequence POLICY = HttpHeaders.createOptimized(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                    + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'");

    private static final long RESPONSE_HEAD_BYTES = 1024;

    private final RoutingContext context;
    private final ConnectionMeter connection;
    private final MemoryLease memory;
    private final long maxBodyBytes;
    private final Function<byte[], CompletableFuture<Reply>> handler;
    private @Nullable Buffer body;
    private long bodyBytes;
    private boolean handled;

    Exchange(
            RoutingContext context,
            ConnectionMeter connection,
            MemoryLease memory,
            long maxBodyBytes,
            Function<byte[], CompletableFuture<Reply>> handler) {
        this.context = context;
        this.connection = connection;
        this.memory = memory;
        this.maxBodyBytes = maxBodyBytes;
        this.handler = handler;
    }

    void start() {
        HttpServerRequest request = context.request();
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        checkSize(length == null ? 0 : Long.parseLong(length));
        if (request.getHeader(HttpHeaders.EXPECT) != null) {
            request.response().writeContinue();
        }
        connection.onBodyBegun(this::abandon);
        request.handler(this::onPart).endHandler(_ -> onEnd()).exceptionHandler(lost -> abandon());
    }

    private void checkSize(long bytes) {
        if (bytes > maxBodyBytes) {
            throw new ApiError(413, "PAYLOAD_TOO_LARGE", "the body exceeds the limit of " + maxBodyBytes + " bytes");
        }
    }

    private void onPart(Buffer part) {
        connection.onProgress();
        try {
            if (!handled) {
                bodyBytes += part.length();
                checkSize(bodyBytes);
                memory.add(2L * part.length()); // The buffer doubles as it grows, and is then copied.
                body = body == null ? part : body.appendBuffer(part);
            }
        } catch (ApiError error) {
            abandon();
            fail(context, memory, error);
        }
    }

    private void abandon() {
        if (!handled) {
            handled = true;
            body = null;
            memory.setTo(0);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled.
    private void onEnd() {
        if (handled) {
            return;
        }
        handled = true;
        connection.onHandlerStarted();
        try {
            byte[] bytes = body == null ? new byte[0] : body.getBytes();
            body = null;
            handler.apply(bytes).whenComplete(this::finish);
        } catch (RuntimeException | Error e) {
            finish(null, e);
        }
    }

    private void finish(@Nullable Reply reply, @Nullable Throwable failure) {
        connection.onHandlerFinished();
        send(context, memory, reply != null ? reply : Reply.of(toApiError(requireNonNull(failure))));
    }

    static void fail(RoutingContext context, MemoryLease memory, ApiError error) {
        // A browser would answer the challenge with a dialog of its own, in front of the console's.
        HttpServerRequest request = context.request();
        boolean fromPage = request.getHeader("Nightjar-Console") != null;
        if (error.status() == 401 && !fromPage) {
            context.response().putHeader("www-authenticate", "Basic realm=\"Nightjar\"");
        }
        send(context, memory, Reply.of(error));
    }

    static ApiError toApiError(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure;
        if (cause instanceof ApiError error) {
            return error;
        }
        if (cause instanceof IllegalArgumentException) {
            return ApiError.badRequest(String.valueOf(cause.getMessage()));
        }
        if (cause instanceof NightjarException) {
            return ApiError.unavailable(String.valueOf(cause.getMessage()));
        }
        LOG.error("An HTTP request failed unexpectedly", cause);
        return new ApiError(500, "INTERNAL_ERROR", "the broker failed unexpectedly; its log says more");
    }

    /** The response's memory stays reserved until it has been written to the socket. */
    private static void send(RoutingContext context, MemoryLease memory, Reply reply) {
        HttpServerResponse response = context.response();
        if (response.ended() || response.closed()) {
            memory.setTo(0);
            return;
        }
        if (!reply.contentType().isEmpty()) {
            response.putHeader(HttpHeaders.CONTENT_TYPE, reply.contentType());
        }
        if (context.request().method().equals(HttpMethod.GET)) {
            response.putHeader(POLICY_HEADER, POLICY)
                    .putHeader("x-content-type-options", "nosniff")
                    .putHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        }
        memory.setTo(RESPONSE_HEAD_BYTES + reply.body().length);
        response.setStatusCode(reply.status()).end(Buffer.buffer(reply.body())).onComplete(written -> memory.setTo(0));
    }
}
