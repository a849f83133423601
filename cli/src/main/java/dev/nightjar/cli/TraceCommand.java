package dev.nightjar.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.NightjarException;
import dev.nightjar.util.Text;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "trace", description = "Show what becomes of each message for each subscriber, until the time is up.")
final class TraceCommand implements Callable<Integer> {
    private static final long POLL_MILLIS = 100;

    record StartJson(@Nullable String topic, @Nullable String clientid, long seconds) {}

    @Option(
            names = {"-t", "--topic"},
            paramLabel = "FILTER",
            description = "The messages to follow.")
    @Nullable
    String filter;

    @Option(
            names = {"-i", "--client"},
            paramLabel = "ID",
            description = "Only messages from or for this client.")
    @Nullable
    String clientId;

    @Option(names = "--seconds", paramLabel = "N", description = "How long to trace. Default: 60.")
    long seconds = 60;

    @Option(names = "--json", description = "Print each step as JSON.")
    boolean json;

    @Mixin
    ApiFlags api = new ApiFlags();

    @Override
    public Integer call() throws InterruptedException {
        if (filter == null && clientId == null) {
            throw new IllegalArgumentException("give a topic filter with -t, a client id with -i, or both");
        }
        var request = new StartJson(filter, clientId, seconds);
        String path = "traces/" + api.call("traces", request).get("id").asText();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(path)));
        System.err.println("Tracing for " + seconds + " s");
        System.err.print(json ? "" : "time, message, fate, topic, client, detail\n");
        for (long from = 0; ; Thread.sleep(POLL_MILLIS)) {
            JsonNode page = api.call(path + "?from=" + from, null);
            page.get("data").forEach(event -> System.out.println(json ? event : line(event)));
            from = page.get("next").asLong();
            if (page.hasNonNull("ended")) {
                System.err.println("The trace has ended: " + page.get("ended").asText());
                if (from == 0 && clientId != null) {
                    System.err.println(
                            "Nothing was published by that client or matched its subscriptions. Trace by topic alone to see more.");
                }
                return 0;
            }
        }
    }

    /** Clients' text is quoted, so that it cannot send control codes to the terminal. */
    private static String line(JsonNode event) {
        String fate = event.get("fate").asText();
        String detail = event.get("detail").asText();
        UnaryOperator<String> quoted = name -> Text.quote(event.get(name).asText());
        String step = "%s %s %-14s"
                .formatted(event.get("at").asText(), event.get("message").asText(), fate);
        return step + " " + quoted.apply("topic") + " " + quoted.apply("clientid")
                + (detail.isEmpty() ? "" : " " + detail.replaceAll("\\p{Cc}", "?"))
                + (fate.equals("published") ? " " + quoted.apply("payload") : "");
    }

    private void stop(String path) {
        try {
            api.call(path + "/stop", Map.of());
        } catch (NightjarException e) {
            System.err.println("The trace could not be stopped, but it will end by itself");
        }
    }
}
