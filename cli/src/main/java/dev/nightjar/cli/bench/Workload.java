package dev.nightjar.cli.bench;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that describe the traffic to generate. */
final class Workload {
    static final int STAMP_BYTES = 16;
    static final int TOPIC_DIGITS = 5;

    enum Shape {
        PAIRS,
        ALL,
        SHARED,
        IDLE
    }

    @Option(
            names = "--shape",
            description =
                    "pairs: each publisher has a subscriber. all: each subscriber gets everything. shared: they form one group. idle: they only connect.")
    Shape shape = Shape.PAIRS;

    @Option(names = "--publishers", paramLabel = "N", description = "Default: 1.")
    int publishers = 1;

    @Option(names = "--subscribers", paramLabel = "N", description = "Default: as many as publishers.")
    @Nullable
    Integer subscribers;

    @Option(
            names = {"-q", "--qos"},
            paramLabel = "0|1|2",
            description = "Default: 0.")
    int qos;

    @Option(names = "--size", paramLabel = "BYTES", description = "Payload size. Default and minimum: 16.")
    int size = STAMP_BYTES;

    @Option(
            names = "--random",
            negatable = true,
            defaultValue = "true",
            fallbackValue = "true",
            description = "Fill payloads with random bytes, the default, or with zeros, which a store can compress.")
    boolean random = true;

    @Option(
            names = "--window",
            paramLabel = "N",
            description = "Messages that a publisher may have in flight. Default: 500.")
    int window = 500;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Messages a second in all, on a fixed schedule. Default: as fast as the window allows.")
    int rate;

    @Option(names = "--topics", paramLabel = "N", description = "Topics per publisher, used at random. Default: 1.")
    int topics = 1;

    @Option(names = "--filters", paramLabel = "N", description = "Further wildcard subscriptions, which match nothing.")
    int filters;

    @Option(names = "--churn", paramLabel = "N", description = "Subscriptions made and removed each second.")
    int churn;

    @Option(names = "--properties", description = "Add a Response Topic, Correlation Data and a User Property.")
    boolean properties;

    @Option(names = "--retain", description = "Retain the messages. Afterwards, time their replay and remove them.")
    boolean retain;

    @Option(names = "--aliases", description = "Publish under a topic alias.")
    boolean aliases;

    @Option(names = "--wills", description = "Give every client a will.")
    boolean wills;

    @Option(names = "--persistent", description = "Give subscribers durable sessions, which are removed afterwards.")
    boolean persistent;

    @Option(names = "--warmup", paramLabel = "SECONDS", description = "Default: 2.")
    int warmupSeconds = 2;

    @Option(names = "--seconds", paramLabel = "SECONDS", description = "How long to measure. Default: 4.")
    int seconds = 4;

    int publishers() {
        return shape == Shape.IDLE ? 0 : publishers;
    }

    int subscribers() {
        return subscribers != null ? subscribers : publishers;
    }

    /** Returns how many subscribers get each message. */
    int copies() {
        return shape == Shape.ALL ? subscribers() : 1;
    }

    void check() {
        checkRange("--publishers", publishers, 1, 100_000);
        checkRange("--subscribers", subscribers(), 1, 1_000_000);
        checkRange("--qos", qos, 0, 2);
        checkRange("--size", size, STAMP_BYTES, 200 << 20);
        checkRange("--window", window, 1, Integer.MAX_VALUE);
        checkRange("--topics", topics, 1, 1 << (4 * TOPIC_DIGITS));
        checkRange("--seconds", seconds, 1, 86_400);
        checkRange("--warmup", warmupSeconds, 0, 86_400);
        checkRange("--rate", rate, 0, 100_000_000);
        checkRange("--filters", filters, 0, 10_000_000);
        checkRange("--churn", churn, 0, 1_000_000);
        if (aliases && topics > 1) {
            throw new IllegalArgumentException("--aliases needs one topic for each publisher");
        }
        if (shape == Shape.PAIRS && subscribers() != publishers) {
            throw new IllegalArgumentException("pairs need as many subscribers as publishers");
        }
    }

    private static void checkRange(String flag, int value, int min, int max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(flag + " must be from " + min + " to " + max + ", not " + value);
        }
    }
}
