package dev.nightjar.cli.client;

import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "respond",
        description = "Answer requests with a fixed payload or a command's output.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class RespondCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "COMMAND",
            description = "After --: a program to run for each request, which it gets on standard input.")
    List<String> command = new ArrayList<>();

    @Option(names = "--exec", paramLabel = "TEXT", description = "A shell command line to run for each request.")
    @Nullable
    String shellLine;

    @Mixin
    SubscriptionFlags subscriptions = new SubscriptionFlags();

    @Mixin
    MessageFlags message = new MessageFlags();

    @Mixin
    SessionFlags session = new SessionFlags();

    private int status;

    @Override
    public Integer call() {
        List<String> program = shellLine != null ? List.of("sh", "-c", shellLine) : command;
        if (session.broker.version() != Version.V5) {
            throw new IllegalArgumentException("requests need MQTT 5");
        }
        if (message.sourceCount() + (shellLine == null ? 0 : 1) + (command.isEmpty() ? 0 : 1) > 1) {
            throw new IllegalArgumentException("give only one payload or command");
        }
        PropertyList properties = message.properties(session);
        if (properties.read().has(Property.CORRELATION_DATA)) {
            throw new IllegalArgumentException("a reply has its request's Correlation Data");
        }
        byte[] fixed = program.isEmpty() ? message.payload(", or a command") : Bytes.NONE;
        subscriptions.listen(
                session,
                (client, delivery) -> answer(client, delivery.message(), properties, program, fixed),
                this::awaitReplies);
        return status;
    }

    private void answer(
            BlockingClient client, Message request, PropertyList properties, List<String> program, byte[] fixed) {
        String topic = request.responseTopic().orElse(null);
        if (topic == null) {
            System.err.println("nightjar: a message on " + Text.quote(request.topic()) + " has no Response Topic");
            return;
        }
        var list = new Writer().bytes(properties.toBytes());
        request.correlationData()
                .ifPresent(data -> list.property(Property.CORRELATION_DATA).binary(data));
        byte[] payload = program.isEmpty() ? fixed : run(program, request, list, client.nanosLeft());
        client.publish(MessageView.of(topic, session.qos(), false, list.toBytes(), payload));
    }

    /** A request is acknowledged only after the broker has acknowledged its reply. */
    private void awaitReplies(BlockingClient client) {
        client.flush();
        client.takeRefusal().ifPresent(why -> {
            System.err.println("nightjar: " + why);
            status = 1;
        });
    }

    /** Returns the program's output, and adds its status to the properties if it failed. */
    private static byte[] run(List<String> program, Message request, Writer properties, long longestNanos) {
        var builder = new ProcessBuilder(program).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("MQTT_TOPIC", request.topic());
        try {
            Process process = builder.start();
            CompletableFuture<Process> exit = process.onExit()
                    .orTimeout(longestNanos, TimeUnit.NANOSECONDS)
                    .exceptionally(late -> {
                        process.descendants().forEach(ProcessHandle::destroyForcibly);
                        return process.destroyForcibly();
                    });
            // On its own thread, since the program may fill its output before it has read its input.
            new Thread(() -> writeInput(process, request.payload()), "nightjar-stdin").start();
            try (InputStream output = process.getInputStream()) {
                byte[] reply = MessageFlags.limited(output);
                int code = exit.thenCompose(Process::onExit).join().exitValue();
                if (code != 0) {
                    properties
                            .property(Property.USER_PROPERTY)
                            .string("exit-status")
                            .string(Integer.toString(code));
                }
                return reply;
            }
        } catch (IOException e) {
            throw new NightjarException(String.valueOf(e.getMessage()), e);
        }
    }

    private static void writeInput(Process process, byte[] payload) {
        try (OutputStream input = process.getOutputStream()) {
            input.write(payload);
        } catch (IOException ignored) {
            // A program need not read its input.
        }
    }
}
