package dev.nightjar.server.client;

import dev.nightjar.api.NightjarException;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Publication;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "pub", description = "Publish to any broker.", sortOptions = false, abbreviateSynopsis = true)
public final class Pub implements Callable<Integer> {
    @Option(
            names = {"-t", "--topic"},
            paramLabel = "TOPIC",
            required = true,
            description = "The topic.")
    String topic = "";

    @Option(
            names = {"-r", "--retain"},
            description = "Retain the message.")
    boolean retain;

    @Option(
            names = {"-l", "--stdin-line"},
            description = "Publish each line of standard input.")
    boolean lines;

    @Mixin
    MessageFlags message = new MessageFlags();

    @Mixin
    SessionFlags session = new SessionFlags();

    @Override
    public Integer call() throws IOException {
        byte[] properties = session.encoded(message.properties(session));
        if (lines && message.sourceCount() > 0) {
            throw new IllegalArgumentException("-l goes with none of -m, -f, -s, -n");
        }
        Publication only =
                Publication.of(topic, session.qos(), retain, properties, lines ? Bytes.NONE : message.payload(", -l"));
        try (BlockingClient client = session.connect()) {
            if (lines) {
                publishLines(client, properties);
            } else {
                client.publish(only);
            }
            client.flush();
            stopIfRefused(client);
        }
        return 0;
    }

    private void publishLines(BlockingClient client, byte[] properties) {
        // In this encoding every byte is one character, so lines stay binary-safe.
        var input = new Scanner(System.in, StandardCharsets.ISO_8859_1).useDelimiter("\r?\n");
        while (input.hasNext()) {
            client.publish(Publication.of(
                    topic, session.qos(), retain, properties, input.next().getBytes(StandardCharsets.ISO_8859_1)));
            stopIfRefused(client);
        }
    }

    private static void stopIfRefused(BlockingClient client) {
        client.takeRefusal().ifPresent(why -> {
            throw new NightjarException(why);
        });
    }
}
