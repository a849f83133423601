package dev.nightjar.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.connectors.WebhookConfig.Mode;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.connectors.support.HttpEndpoint;
import io.cloudevents.jackson.JsonFormat;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hc.client5.http.utils.DateUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts queue entries to an HTTP endpoint as CloudEvents, and classifies the response. */
final class WebhookSink implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookSink.class);
    private static final Set<Integer> REJECTING_STATUSES = Set.of(400, 413, 422, 431);
    private static final Duration MAX_RETRY_AFTER = Duration.ofHours(1);
    /** A response's body is read only so that its connection can be reused. */
    private static final int READ_BYTES = 64 << 10;

    /** The outcome of one attempt. */
    sealed interface Result {}

    record Delivered() implements Result {}

    /** A permanent failure: the endpoint will never accept these entries. The status is 0 if they cannot be encoded. */
    record Rejected(int status) implements Result {}

    /** A temporary failure: the entries must be sent again, no sooner than {@code retryAfter}. */
    record Failed(String problem, Duration retryAfter) implements Result {}

    private final WebhookConfig config;
    private final CloudEventMapper events;
    private final HttpEndpoint endpoint;

    WebhookSink(WebhookConfig config, String feedId) {
        this.config = config;
        events = new CloudEventMapper(feedId, config.source(), config.enrichments(), config.mode() == Mode.BINARY);
        endpoint = new HttpEndpoint(config.url(), config.headers(), config.tls());
    }

    String address() {
        return endpoint.address();
    }

    int maxBatchSize() {
        return config.mode() == Mode.BATCH ? config.batchEvents() : 1;
    }

    Result send(List<Feed.Entry> entries) {
        return encode(config.mode(), entries).map(this::post).orElse(new Rejected(0));
    }

    /** Makes the entry's event the payload of its dead letter, if it can be encoded. */
    void fillDeadLetter(Feed.Entry entry, Message.Builder letter) {
        encode(Mode.STRUCTURED, List.of(entry))
                .ifPresent(event -> letter.contentType(JsonFormat.CONTENT_TYPE).payload(event.body()));
    }

    private Optional<CloudEventEncoder.Request> encode(Mode mode, List<Feed.Entry> entries) {
        try {
            return Optional.of(CloudEventEncoder.encode(
                    mode, entries.stream().map(events::toEvent).toList()));
        } catch (RuntimeException e) {
            LOG.debug("A message for {} cannot be encoded as a CloudEvent", address(), e);
            return Optional.empty();
        }
    }

    private Result post(CloudEventEncoder.Request request) {
        var headers = new HashMap<>(request.headers());
        if (config.secret() != null) {
            String seconds = Long.toString(Instant.now().getEpochSecond());
            byte[] key = config.secret().getBytes(UTF_8);
            byte[] signature = Crypto.hmacSha256(key, (seconds + ".").getBytes(UTF_8), request.body());
            headers.put(
                    "nightjar-signature",
                    "t=" + seconds + ",sha256=" + HexFormat.of().formatHex(signature));
        }
        try {
            return classify(endpoint.post("", headers, request.body(), READ_BYTES, config.timeout()));
        } catch (IOException e) {
            return new Failed(String.valueOf(e.getMessage()), Duration.ZERO);
        }
    }

    private Result classify(HttpEndpoint.Response response) {
        int status = response.status();
        if (status / 100 == 2) {
            return new Delivered();
        }
        // 415 blames the message only in binary mode, where its publisher chose the content type.
        if (REJECTING_STATUSES.contains(status) || (status == 415 && config.mode() == Mode.BINARY)) {
            return new Rejected(status);
        }
        Optional<Duration> wait = response.header("retry-after").map(WebhookSink::retryAfter);
        return new Failed("it answered with status " + status, wait.orElse(Duration.ZERO));
    }

    private static Duration retryAfter(String text) {
        Instant date = DateUtils.parseStandardDate(text);
        Duration wait = text.matches("\\d{1,15}")
                ? Duration.ofSeconds(Long.parseLong(text))
                : date == null ? Duration.ZERO : Duration.between(Instant.now(), date);
        return Collections.min(List.of(wait, MAX_RETRY_AFTER));
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
