package dev.nightjar.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.server.util.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A message's payload and its usual properties. */
final class MessageFlags {
    @Option(
            names = {"-m", "--message"},
            paramLabel = "TEXT",
            description = "The payload.")
    @Nullable
    String text;

    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "Take the payload from a file.")
    @Nullable
    Path file;

    @Option(
            names = {"-s", "--stdin-file"},
            description = "Take all of standard input as the payload.")
    boolean fromInput;

    @Option(
            names = {"-n", "--null-message"},
            description = "An empty payload.")
    boolean empty;

    @Option(names = "--content-type", paramLabel = "TYPE", description = "The Content Type.")
    @Nullable
    String contentType;

    @Option(names = "--correlation-data", paramLabel = "TEXT", description = "The Correlation Data.")
    @Nullable
    String correlationData;

    @Option(
            names = {"-e", "--response-topic"},
            paramLabel = "TOPIC",
            description = "The Response Topic.")
    @Nullable
    String responseTopic;

    @Option(names = "--user-property", paramLabel = "NAME=VALUE", description = "A User Property; may be repeated.")
    List<String> userProperties = new ArrayList<>();

    @Option(names = "--expiry", paramLabel = "SECONDS", description = "The Message Expiry Interval.")
    @Nullable
    String expiry;

    @Option(names = "--utf8", description = "Mark the payload as text.")
    boolean utf8;

    long sourceCount() {
        return Stream.of(text != null, file != null, fromInput, empty)
                .filter(given -> given)
                .count();
    }

    /** Reads the payload. {@code otherSource} adds the command's own way to give one to the error message. */
    byte[] payload(String otherSource) {
        if (sourceCount() != 1) {
            throw new IllegalArgumentException("give the payload with exactly one of -m, -f, -s, -n" + otherSource);
        }
        if (text != null && text.contains("\uFFFD")) { // Java has already replaced the bytes.
            throw new IllegalArgumentException("-m takes only text; give other bytes with -f or -s");
        }
        try {
            return text != null
                    ? text.getBytes(UTF_8)
                    : file != null ? readFile(file) : fromInput ? limited(System.in) : Bytes.NONE;
        } catch (IOException e) {
            throw TextFile.unreadable(file != null ? file : Path.of("standard input"), e);
        }
    }

    private static byte[] readFile(Path path) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            return limited(in);
        }
    }

    static byte[] limited(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(Connect.LARGEST_PACKET);
        if (bytes.length == Connect.LARGEST_PACKET) {
            throw new NightjarException("the payload exceeds the 256 MiB that MQTT allows");
        }
        return bytes;
    }

    PropertyList properties(SessionFlags session) {
        PropertyList list = session.properties.of(PacketType.PUBLISH);
        Optional.ofNullable(contentType).ifPresent(value -> list.add(Property.CONTENT_TYPE, value));
        Optional.ofNullable(correlationData).ifPresent(value -> list.add(Property.CORRELATION_DATA, value));
        Optional.ofNullable(responseTopic).ifPresent(value -> list.add(Property.RESPONSE_TOPIC, value));
        Optional.ofNullable(expiry).ifPresent(value -> list.add(Property.MESSAGE_EXPIRY, value));
        if (utf8) {
            list.add(Property.PAYLOAD_FORMAT, "1");
        }
        for (String pair : userProperties) {
            if (!pair.contains("=")) {
                throw new IllegalArgumentException("--user-property needs NAME=VALUE");
            }
            list.add(Property.USER_PROPERTY, pair.split("=", 2));
        }
        return list;
    }
}
