package dev.nightjar.cli.client;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "pub", description = "Publish to any broker.", sortOptions = false, abbreviateSynopsis = true)
public final class PubCommand implements Callable<Integer> {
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
        MessageView only =
                MessageView.of(topic, session.qos(), retain, properties, lines ? Bytes.NONE : message.payload(", -l"));
        try (BlockingClient client = session.connect(Double.POSITIVE_INFINITY)) {
            if (lines) {
                publishLines(client, properties);
            } else {
                client.publish(only);
            }
            client.flush();
            client.throwIfRefused();
        }
        return 0;
    }

    private void publishLines(BlockingClient client, byte[] properties) throws IOException {
        var line = new Writer();
        for (int next = 0; next >= 0; ) {
            next = System.in.read();
            if (next >= 0 && next != '\n') {
                line.u8(next);
            } else if (next >= 0 || line.size() > 0) {
                int length = line.size() > 0 && line.data()[line.size() - 1] == '\r' ? line.size() - 1 : line.size();
                client.publish(
                        MessageView.of(topic, session.qos(), retain, properties, Arrays.copyOf(line.data(), length)));
                client.throwIfRefused();
                line.clear();
            }
        }
    }
}
