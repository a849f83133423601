package dev.nightjar.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.server.config.RouteKeys;
import dev.nightjar.server.config.Section;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.util.Text;
import io.netty.handler.codec.DateFormatter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One endpoint, and what its answers mean. */
final class WebhookSink {
    private static final Set<Integer> BAD_EVENT = Set.of(400, 413, 422, 431);
    private static final Duration MAX_RETRY_AFTER = Duration.ofHours(1);

    /** An answer's body is read only so that its connection can be used again. */
    private static final int READ_BYTES = 64 << 10;

    /** What came of one attempt. */
    sealed interface Answer {}

    record Taken() implements Answer {}

    /** The endpoint will never take what was sent. */
    record Rejected(int status) implements Answer {}

    /** Nothing is known against the events, so they must be sent again, after at least so long. */
    record Failed(String problem, Duration retryAfter) implements Answer {}

    private final HttpEndpoint endpoint;
    private final byte @Nullable [] secret;
    private final Duration timeout;
    private final boolean binary;

    WebhookSink(Section route, CloudEventEncoder mode) {
        binary = mode == CloudEventEncoder.BINARY;
        route.get(RouteKeys.URL);
        endpoint = route.map(RouteKeys.URL, HttpEndpoint::new).orElseThrow();
        timeout = Duration.ofSeconds(route.inRange(RouteKeys.TIMEOUT, 1, 3600));
        route.find(RouteKeys.HEADERS).orElse(Map.of()).forEach((name, value) -> {
            if (!endpoint.addHeader(name, value)) {
                throw route.error(
                        RouteKeys.HEADERS, "has " + Text.quote(name) + ", whose name or value no request may have");
            }
        });
        secret = route.find(RouteKeys.SECRET).map(text -> text.getBytes(UTF_8)).orElse(null);
        route.map(RouteKeys.CA, file -> endpoint.trusting(ClientTls.trusting(file)));
    }

    String address() {
        return endpoint.address();
    }

    void close() {
        endpoint.close();
    }

    Answer post(CloudEventEncoder.Parcel parcel) {
        var headers = new HashMap<>(parcel.headers());
        if (secret != null) {
            String seconds = Long.toString(Instant.now().getEpochSecond());
            byte[] signature = Crypto.hmacSha256(secret, (seconds + ".").getBytes(UTF_8), parcel.body());
            headers.put(
                    "nightjar-signature",
                    "t=" + seconds + ",sha256=" + HexFormat.of().formatHex(signature));
        }
        try {
            return judge(endpoint.post("", headers, parcel.body(), READ_BYTES, timeout));
        } catch (IOException e) {
            return new Failed(String.valueOf(e.getMessage()), Duration.ZERO);
        }
    }

    private Answer judge(HttpEndpoint.Response response) {
        int status = response.status();
        if (status / 100 == 2) {
            return new Taken();
        }
        // Only in binary mode is the content type the publisher's choice.
        return BAD_EVENT.contains(status) || (status == 415 && binary)
                ? new Rejected(status)
                : new Failed(
                        "it answered with status " + status,
                        response.header("retry-after").map(WebhookSink::retryAfter).orElse(Duration.ZERO));
    }

    private static Duration retryAfter(String text) {
        Date date = DateFormatter.parseHttpDate(text);
        Duration wait = text.matches("\\d{1,15}")
                ? Duration.ofSeconds(Long.parseLong(text))
                : date == null ? Duration.ZERO : Duration.between(Instant.now(), date.toInstant());
        return Collections.min(List.of(wait, MAX_RETRY_AFTER));
    }
}
