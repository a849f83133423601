package dev.nightjar.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.server.http.Json;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** Writes messages to standard output: unchanged into a pipe, escaped on a terminal, or as JSON Lines. */
final class MessagePrinter {
    @Option(
            names = {"-v", "--verbose"},
            description = "Print the topic before the payload; on a terminal, also the properties.")
    boolean verbose;

    @Option(names = "-N", description = "Print no newline after a payload.")
    boolean bare;

    @Option(names = "--json", description = "Print a JSON object for each message, with all its properties.")
    boolean json;

    private final OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 64 << 10);
    private final boolean terminal = Boolean.getBoolean("nightjar.terminal");

    void print(InboundQueue.Delivery delivery) {
        Message message = delivery.message();
        try {
            if (json) {
                out.write(Json.bytes(fields(delivery)));
            } else if (terminal) {
                out.write(readable(delivery).getBytes(UTF_8));
            } else {
                out.write(verbose ? (message.topic() + " ").getBytes(UTF_8) : Bytes.NONE);
                out.write(message.payload());
            }
            if (json || !bare) {
                out.write('\n');
            }
        } catch (IOException e) {
            throw cannotWrite(e);
        }
    }

    void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw cannotWrite(e);
        }
    }

    private static NightjarException cannotWrite(IOException cause) {
        return new NightjarException("cannot write the output: " + cause.getMessage(), cause);
    }

    private String readable(InboundQueue.Delivery delivery) {
        Message message = delivery.message();
        String payload = Encodings.utf8(message.payload())
                .orElseGet(() -> "<hex " + HexFormat.of().formatHex(message.payload()) + ">");
        Map<String, Object> properties = properties(delivery);
        String line = verbose
                ? message.topic() + " " + payload + (properties.isEmpty() ? "" : "\n  " + Json.tree(properties))
                : payload;
        // A publisher must not be able to send commands to the terminal.
        return line.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "\uFFFD");
    }

    private static Map<String, Object> fields(InboundQueue.Delivery delivery) {
        Message message = delivery.message();
        var fields = new LinkedHashMap<String, Object>();
        fields.put("topic", message.topic());
        putBytes(fields, "payload", message.payload());
        fields.put("qos", message.qos());
        fields.put("retain", message.retain());
        fields.putAll(properties(delivery));
        return fields;
    }

    private static Map<String, Object> properties(InboundQueue.Delivery delivery) {
        Message message = delivery.message();
        var fields = new LinkedHashMap<String, Object>();
        message.contentType().ifPresent(type -> fields.put("content_type", type));
        message.responseTopic().ifPresent(topic -> fields.put("response_topic", topic));
        message.correlationData().ifPresent(data -> putBytes(fields, "correlation_data", data));
        message.expiry().ifPresent(left -> fields.put("expiry", left.toSeconds()));
        if (message.utf8()) {
            fields.put("utf8", true);
        }
        if (!message.userProperties().isEmpty()) {
            var pairs = message.userProperties().stream().map(pair -> List.of(pair.name(), pair.value()));
            fields.put("user_properties", pairs.toList());
        }
        if (!delivery.subscriptionIds().isEmpty()) {
            fields.put("subscription_ids", delivery.subscriptionIds());
        }
        return fields;
    }

    private static void putBytes(Map<String, Object> fields, String name, byte[] bytes) {
        Encodings.utf8(bytes)
                .ifPresentOrElse(
                        text -> fields.put(name, text),
                        () -> fields.put(name + "_base64", Base64.getEncoder().encodeToString(bytes)));
    }
}
