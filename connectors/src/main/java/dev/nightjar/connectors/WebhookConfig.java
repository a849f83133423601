package dev.nightjar.connectors;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a webhook that receives messages as CloudEvents.
 *
 * @param url the http or https URL to which events are posted
 * @param mode how events are encoded in requests
 * @param batchEvents the maximum number of events in a request, in {@link Mode#BATCH}
 * @param source the {@code source} attribute of the events
 * @param enrichments extension attributes to add to every event
 * @param headers headers to add to every request
 * @param secret the key with which requests are signed by HMAC-SHA256, or null for no signature
 * @param timeout how long to wait for a response
 * @param tls supplies the context for https, when the first request is sent
 */
public record WebhookConfig(
        String url,
        Mode mode,
        int batchEvents,
        URI source,
        List<Enrichment> enrichments,
        Map<String, String> headers,
        @Nullable String secret,
        Duration timeout,
        Supplier<SSLContext> tls) {
    /** The content modes of CloudEvents' HTTP binding. */
    public enum Mode {
        /** The body is one event as JSON. */
        STRUCTURED,
        /** The body is the payload, and the attributes are headers. */
        BINARY,
        /** The body is a JSON array of events. */
        BATCH
    }

    /** Leaves out the URL, the headers and the secret, which may all be credentials. */
    @Override
    public String toString() {
        return "WebhookConfig[" + mode + "]";
    }
}
