package dev.nightjar.access;

/** Something that a client does with a topic. */
public record Action(int bits) {
    /** Publishing at any QoS, retained or not. A will counts as a publish. */
    public static final Action PUBLISH = new Action(0b111_111);
    /** Making a subscription at any QoS. A rule applies to the filters that its own filter covers. */
    public static final Action SUBSCRIBE = new Action(0b111 << 6);
    /** Being sent a message, by whichever subscription and path. */
    public static final Action RECEIVE = new Action(1 << 9);

    public static final Action READ = SUBSCRIBE.and(RECEIVE);
    public static final Action ALL = PUBLISH.and(READ);
    public static final Action NONE = new Action(0);

    public static Action publish(int qos, boolean retain) {
        return new Action(publishBit(qos, retain));
    }

    public static Action subscribe(int qos) {
        return new Action(1 << (6 + qos));
    }

    /** Like {@link #publish}, without an object. */
    public static int publishBit(int qos, boolean retain) {
        return 1 << (retain ? 3 + qos : qos);
    }

    public Action and(Action other) {
        return new Action(bits | other.bits);
    }

    public Action without(Action other) {
        return new Action(bits & ~other.bits);
    }
}
