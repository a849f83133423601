package dev.nightjar.internal.observe;

import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.SplittableRandom;

/**
 * Picks one loop's messages for {@link SeenTopics}, so few that a flood costs next to nothing. A client's first message in a
 * tick is taken apart from the rest, so that a quiet device shows beside a flood.
 */
public final class Sampler {
    private static final int PER_TICK = 100;

    private final SeenTopics seen;
    private final SplittableRandom random = new SplittableRandom();
    private int tick = 1;
    private int firstsTaken;
    private int taken;
    private int passed;
    private int stride = 1;
    private int untilNext = 1;

    public Sampler(SeenTopics seen) {
        this.seen = seen;
    }

    /** Offers a message. The caller keeps the returned tick for each client, and passes it in with that client's next message. */
    public int offer(MessageView message, int clientsTick, BrokerTime now) {
        if (clientsTick != tick && firstsTaken < PER_TICK) {
            firstsTaken++;
            seen.add(message, 1, now);
        } else if (--untilNext == 0) {
            take(message, now);
        }
        return tick;
    }

    private void take(MessageView message, BrokerTime now) {
        seen.add(message, stride, now);
        passed += stride;
        if (++taken % (2 * PER_TICK) == 0) {
            stride *= 8;
        }
        restart();
    }

    /** A fixed step would keep landing on the same topics of a round. */
    private void restart() {
        untilNext = 1 + random.nextInt(2 * stride - 1);
    }

    public void tick() {
        tick++;
        int wanted = Math.max(1, passed / PER_TICK);
        if (wanted != stride) {
            stride = wanted;
            restart();
        }
        firstsTaken = 0;
        taken = 0;
        passed = 0;
    }
}
