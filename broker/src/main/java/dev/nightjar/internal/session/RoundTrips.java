package dev.nightjar.internal.session;

import dev.nightjar.mqtt.codec.PacketType;
import java.util.ArrayDeque;

/** A bridge's pings. An answer shows that the other broker has read all that was sent before. */
final class RoundTrips {
    private static final long SPACING_MILLIS = 100;
    private static final int SILENT_TRIPS = 3;

    private final Connection connection;
    private final BridgeDuties duties;
    private final ArrayDeque<Runnable> awaitingAnswers = new ArrayDeque<>();

    RoundTrips(Connection connection, BridgeDuties duties) {
        this.connection = connection;
        this.duties = duties;
    }

    void ping(Runnable onAnswer) {
        awaitingAnswers.add(onAnswer);
        connection.output.packet(PacketType.bare(PacketType.PINGREQ));
    }

    void onAnswer() {
        if (!awaitingAnswers.isEmpty()) {
            awaitingAnswers.remove().run();
        }
    }

    /**
     * Waits until the other broker has sent all that it had queued. MQTT does not mark that, but a broker that has more sends it
     * as soon as it gets acknowledgements. So it shows in a few round trips that follow those and bring no message.
     */
    void afterSilence(Runnable task) {
        awaitSilence(SILENT_TRIPS, task);
    }

    private void awaitSilence(int tripsLeft, Runnable task) {
        duties.after(
                "silence",
                SPACING_MILLIS,
                () -> connection.replies.afterAnswers(() -> {
                    long received = duties.arrivals();
                    ping(() -> {
                        boolean silent = received == duties.arrivals() && !connection.input.hasWaitingPackets();
                        if (silent && tripsLeft == 1) {
                            task.run();
                        } else {
                            awaitSilence(silent ? tripsLeft - 1 : SILENT_TRIPS, task);
                        }
                    });
                }));
    }
}
