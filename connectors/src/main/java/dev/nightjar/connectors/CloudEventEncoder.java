package dev.nightjar.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cloudevents.CloudEvent;
import io.cloudevents.http.HttpMessageFactory;
import io.cloudevents.jackson.JsonFormat;
import java.io.ByteArrayOutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Encodes CloudEvents as HTTP requests. */
final class CloudEventEncoder {

    private static final String CONTENT_TYPE = "content-type";
    private static final Pattern HEADER_TEXT = Pattern.compile("[!-~][ -~]*");

    /** Forces base64, or the SDK would copy bytes into {@code data} unchecked if their content type says JSON. */
    private static final ObjectMapper JSON =
            new ObjectMapper().registerModule(JsonFormat.getCloudEventJacksonModule(true, false));

    record Request(Map<String, String> headers, byte[] body) {}

    private CloudEventEncoder() {}

    /** Only a batch takes more than one event. */
    static Request encode(WebhookConfig.Mode mode, List<CloudEvent> events) {
        return switch (mode) {
            case STRUCTURED -> new Request(Map.of(CONTENT_TYPE, JsonFormat.CONTENT_TYPE), json(events.getFirst()));
            case BATCH -> new Request(Map.of(CONTENT_TYPE, "application/cloudevents-batch+json"), json(events));
            case BINARY -> binary(events.getFirst());
        };
    }

    private static byte[] json(Object events) {
        try {
            return JSON.writeValueAsBytes(events);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The SDK names the headers, but leaves their text unescaped. */
    private static Request binary(CloudEvent event) {
        var headers = new LinkedHashMap<String, String>();
        var body = new ByteArrayOutputStream();
        HttpMessageFactory.createWriter(
                        (name, value) ->
                                headers.put(name, name.startsWith("ce-") ? escaped(value) : contentType(value)),
                        bytes -> body.writeBytes(Objects.requireNonNullElse(bytes, new byte[0])))
                .writeBinary(event);
        return new Request(headers, body.toByteArray());
    }

    /** A type that cannot stand in a header, or that would make the receiver look for the event in the body, is replaced. */
    private static String contentType(String type) {
        return HEADER_TEXT.matcher(type).matches()
                        && !type.toLowerCase(Locale.ROOT).startsWith("application/cloudevents")
                ? type
                : "application/octet-stream";
    }

    private static String escaped(String value) {
        var text = new StringBuilder();
        for (byte unit : value.getBytes(UTF_8)) {
            boolean plain = unit > ' ' && unit <= '~' && unit != '"' && unit != '%';
            text.append(plain ? Character.toString(unit) : "%%%02X".formatted(unit));
        }
        return text.toString();
    }
}
