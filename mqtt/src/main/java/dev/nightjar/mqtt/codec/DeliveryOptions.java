package dev.nightjar.mqtt.codec;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a message goes to one subscriber: what all of its matching subscriptions add up to. */
public final class DeliveryOptions {
    /** Leaves a message as it was published. */
    public static final DeliveryOptions UNCHANGED = new DeliveryOptions(2, true, 0, null);

    private static final List<DeliveryOptions> WITHOUT_IDENTIFIER = IntStream.range(0, 6)
            .mapToObj(i -> new DeliveryOptions(i / 2, i % 2 == 1, 0, null))
            .toList();

    private final int qos;
    private final boolean retainAsPublished;
    // Identifiers form a list, so that each further overlapping subscription costs one link.
    private final int identifier;
    private final @Nullable DeliveryOptions others;
    private final int identifiersSize;

    private DeliveryOptions(int qos, boolean retainAsPublished, int identifier, @Nullable DeliveryOptions others) {
        this.qos = qos;
        this.retainAsPublished = retainAsPublished;
        this.identifier = identifier;
        this.others = others;
        int ownSize = identifier == 0 ? 0 : 1 + Bytes.varintSize(identifier);
        this.identifiersSize = ownSize + (others == null ? 0 : others.identifiersSize);
    }

    /** Returns the options of one subscription. An identifier of 0 is none. */
    public static DeliveryOptions of(int qos, boolean keepsRetain, int identifier) {
        return identifier == 0
                ? WITHOUT_IDENTIFIER.get(2 * qos + (keepsRetain ? 1 : 0))
                : new DeliveryOptions(qos, keepsRetain, identifier, null);
    }

    /** Adds an overlapping subscription, which gives the highest QoS [MQTT-3.3.4-2] and every identifier [MQTT-3.3.4-4]. */
    public DeliveryOptions and(DeliveryOptions single) {
        return new DeliveryOptions(
                Math.max(qos, single.qos), retainAsPublished || single.retainAsPublished, single.identifier, this);
    }

    /** Returns one subscription's options for sending retained messages, which keep their flag [MQTT-3.3.1-9]. */
    public DeliveryOptions forReplay() {
        return of(qos, true, identifier);
    }

    public int qos() {
        return qos;
    }

    /** Returns one subscription's identifier, or 0. */
    public int identifier() {
        return identifier;
    }

    public boolean retainAsPublished() {
        return retainAsPublished;
    }

    /** Returns the identifiers of all the subscriptions that have one. */
    public List<Integer> identifiers() {
        return Stream.iterate(this, Objects::nonNull, link -> link.others)
                .map(DeliveryOptions::identifier)
                .filter(each -> each != 0)
                .toList();
    }

    public int identifiersSize() {
        return identifiersSize;
    }

    int putIdentifiers(byte[] out, int at) {
        for (DeliveryOptions link = this; link != null; link = link.others) {
            if (link.identifier != 0) {
                out[at] = (byte) Property.SUBSCRIPTION_IDENTIFIER.id;
                at = Bytes.putVarint(out, at + 1, link.identifier);
            }
        }
        return at;
    }

    public void write(Writer out) {
        out.u8(qos | (retainAsPublished ? 4 : 0));
        for (DeliveryOptions link = this; link != null; link = link.others) {
            if (link.identifier != 0) {
                out.varint(link.identifier);
            }
        }
        out.varint(0);
    }

    public static DeliveryOptions read(Reader in) {
        int flags = in.u8();
        DeliveryOptions options = null;
        for (int identifier = in.varint(); identifier != 0; identifier = in.varint()) {
            options = new DeliveryOptions(flags & 3, flags > 3, identifier, options);
        }
        return options != null ? options : of(flags & 3, flags > 3, 0);
    }
}
