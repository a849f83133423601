package dev.nightjar.server.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.server.config.RouteKeys;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.plumbing.Crypto;
import dev.nightjar.server.plumbing.Encodings;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.wire.Text;
import io.netty.handler.codec.DateFormatter;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One endpoint, and what its answers mean. */
final class Webhook {
    private static final Set<Integer> BAD_EVENT = Set.of(400, 413, 422, 431);
    private static final Duration LONGEST_RETRY_AFTER = Duration.ofHours(1);

    /** What came of one attempt. */
    sealed interface Answer {}

    record Taken() implements Answer {}

    /** The endpoint will never take what was sent. */
    record Rejected(int status) implements Answer {}

    /** Nothing is known against the events, so they must be sent again, after at least so long. */
    record Failed(String problem, Duration retryAfter) implements Answer {}

    private final URI url;
    private final HttpClient.Builder clientPlan = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    private final HttpRequest.Builder request;
    private final byte @Nullable [] secret;
    private final Duration timeout;
    private final boolean binary;
    private @Nullable HttpClient client;

    Webhook(Section route, Mode mode) {
        binary = mode == Mode.BINARY;
        route.get(RouteKeys.URL);
        url = route.use(RouteKeys.URL, Encodings::httpAddress).orElseThrow();
        if (url.getRawUserInfo() != null) {
            throw route.mistake(RouteKeys.URL, "has a user name; put credentials in headers instead");
        }
        timeout = Duration.ofSeconds(route.within(RouteKeys.TIMEOUT, 1, 3600));
        request = HttpRequest.newBuilder(url);
        route.find(RouteKeys.HEADERS).orElse(Map.of()).forEach((name, value) -> {
            try {
                request.header(name, value);
            } catch (IllegalArgumentException e) {
                throw route.mistake(
                        RouteKeys.HEADERS, "has " + Text.quote(name) + ", whose name or value no request may have");
            }
        });
        secret = route.find(RouteKeys.SECRET).map(text -> text.getBytes(UTF_8)).orElse(null);
        route.use(RouteKeys.CA, file -> clientPlan.sslContext(ClientTls.trusting(file)));
    }

    /** Returns the URL without its path and query, which may be secret. */
    String address() {
        return url.getScheme() + "://" + url.getRawAuthority();
    }

    Answer post(Mode.Parcel parcel) throws InterruptedException {
        HttpRequest.Builder post = request.copy().POST(HttpRequest.BodyPublishers.ofByteArray(parcel.body()));
        parcel.headers().forEach(post::setHeader);
        if (secret != null) {
            String seconds = Long.toString(Instant.now().getEpochSecond());
            byte[] signature = Crypto.hmacSha256(secret, (seconds + ".").getBytes(UTF_8), parcel.body());
            post.setHeader(
                    "nightjar-signature",
                    "t=" + seconds + ",sha256=" + HexFormat.of().formatHex(signature));
        }
        if (client == null) {
            client = clientPlan.executor(Runnable::run).build();
        }
        CompletableFuture<HttpResponse<Void>> call =
                client.sendAsync(post.build(), HttpResponse.BodyHandlers.discarding());
        try {
            return judge(call.get(timeout.toMillis(), TimeUnit.MILLISECONDS));
        } catch (TimeoutException e) {
            return new Failed("it gave no answer within " + timeout.toSeconds() + " s", Duration.ZERO);
        } catch (ExecutionException e) {
            return new Failed(
                    e.getCause() instanceof ConnectException
                            ? "no connection could be made"
                            : "the request failed: " + Text.quote(String.valueOf(e.getCause())),
                    Duration.ZERO);
        } finally {
            if (!call.isDone()) {
                call.cancel(true);
            }
        }
    }

    private Answer judge(HttpResponse<Void> response) {
        int status = response.statusCode();
        if (status / 100 == 2) {
            return new Taken();
        }
        // Only in binary mode is the content type the publisher's choice.
        return BAD_EVENT.contains(status) || (status == 415 && binary)
                ? new Rejected(status)
                : new Failed(
                        "it answered with status " + status,
                        response.headers()
                                .firstValue("retry-after")
                                .map(Webhook::retryAfter)
                                .orElse(Duration.ZERO));
    }

    private static Duration retryAfter(String text) {
        Date date = DateFormatter.parseHttpDate(text);
        Duration wait = text.matches("\\d{1,15}")
                ? Duration.ofSeconds(Long.parseLong(text))
                : date == null ? Duration.ZERO : Duration.between(Instant.now(), date.toInstant());
        return Collections.min(List.of(wait, LONGEST_RETRY_AFTER));
    }
}
