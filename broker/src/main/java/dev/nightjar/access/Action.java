package dev.nightjar.access;

/** Something that a client does with a topic. */
public record Action(int bits) {
    /** Publishing at any QoS, retained or not. A will counts as a publish. */
    public static final Action PUBLISH = new Action(0b111_111);
    /** Making a subscription at any QoS. A rule applies to the filters that its own filter covers. */
    public static final Action SUBSCRIBE = new Action(0b111 << 6);
    /** Being sent a message, by whichever subscription and path. */
    public static final Action RECEIVE = new Action(1 << 9);

    /** Subscribing and receiving. */
    public static final Action READ = SUBSCRIBE.and(RECEIVE);

    /** Publishing, subscribing and receiving. */
    public static final Action ALL = PUBLISH.and(READ);

    /** No action, to add others to. */
    public static final Action NONE = new Action(0);

    /** Returns publishing at exactly this QoS, with or without the retain flag. */
    public static Action publish(int qos, boolean retain) {
        return new Action(publishBit(qos, retain));
    }

    /** Returns subscribing at exactly this QoS. */
    public static Action subscribe(int qos) {
        return new Action(1 << (6 + qos));
    }

    /** Like {@link #publish}, without an object. */
    public static int publishBit(int qos, boolean retain) {
        return 1 << (retain ? 3 + qos : qos);
    }

    /** Returns both actions together. */
    public Action and(Action other) {
        return new Action(bits | other.bits);
    }

    /** Returns this action, less what the other covers. */
    public Action without(Action other) {
        return new Action(bits & ~other.bits);
    }
}
