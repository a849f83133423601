package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.util.Text;
import java.util.List;

/** One filter of a SUBSCRIBE with its options. The filter is as the client wrote it, {@code $share/name/} included. */
public record Subscription(String filter, boolean noLocal, DeliveryOptions options, RetainHandling retainHandling) {
    public static final String SHARE_PREFIX = "$share/";

    /** EMQX's short form for a shared subscription, whose share name is {@code $queue}. */
    private static final String QUEUE_PREFIX = "$queue/";

    public Subscription(String filter, boolean noLocal, DeliveryOptions options) {
        this(filter, noLocal, options, RetainHandling.ALWAYS);
    }

    /** Reads the options as {@link #writeOptions} wrote them. */
    public static Subscription read(String filter, Reader in) {
        int flags = in.u8();
        return new Subscription(filter, (flags & 1) != 0, DeliveryOptions.read(in), RetainHandling.of(flags >> 1));
    }

    public Writer writeOptions(Writer out) {
        options.write(out.u8((noLocal ? 1 : 0) | retainHandling.number() << 1));
        return out;
    }

    /** Reads filters with their options, as {@link #writeAll} wrote them. */
    public static List<Subscription> readAll(Reader in) {
        return in.list(() -> read(in.text(), in));
    }

    public static Writer writeAll(Writer out, List<Subscription> subscriptions) {
        return out.list(subscriptions, subscription -> subscription.writeOptions(out.string(subscription.filter())));
    }

    public boolean isShared() {
        return isShared(filter);
    }

    public static boolean isShared(String filter) {
        return filter.startsWith(SHARE_PREFIX);
    }

    public static boolean isQueue(String filter) {
        return filter.startsWith(QUEUE_PREFIX)
                && filter.length() > QUEUE_PREFIX.length()
                && filter.getBytes(UTF_8).length + SHARE_PREFIX.length() <= 0xFFFF;
    }

    /** Returns a filter with {@code $queue/} spelled out as {@code $share/$queue/}, which is the only form that the core knows. */
    public static String canonical(String filter) {
        return isQueue(filter) ? SHARE_PREFIX + filter : filter;
    }

    /** Undoes {@link #canonical}, for showing a filter to people. */
    public static String shortened(String filter) {
        return filter.startsWith(QUEUE_PREFIX, SHARE_PREFIX.length()) && isShared(filter)
                ? filter.substring(SHARE_PREFIX.length())
                : filter;
    }

    /** Returns the part of the filter that is matched against topics. */
    public String topicFilter() {
        return topicFilter(filter);
    }

    public static String topicFilter(String filter) {
        return isShared(filter) ? filter.substring(filter.indexOf('/', SHARE_PREFIX.length()) + 1) : filter;
    }

    /** Reads a filter and checks its share name [MQTT-4.8.2-1, -2] and wildcards [MQTT-4.7.1-1, -2]. */
    public static String readFilter(Reader in) {
        String filter = canonical(in.string("a topic filter"));
        if (isShared(filter)) {
            int slash = filter.indexOf('/', SHARE_PREFIX.length());
            if (slash <= SHARE_PREFIX.length()
                    || filter.lastIndexOf('+', slash) >= 0
                    || filter.lastIndexOf('#', slash) >= 0) {
                throw invalid(filter, "is not $share/name/filter with a name free of wildcards");
            }
        }
        String levels = topicFilter(filter);
        if (levels.isEmpty()) {
            throw invalid(filter, "is empty");
        }
        for (int i = 0, last = levels.length() - 1; i <= last; i++) {
            char character = levels.charAt(i);
            boolean beginsLevel = i == 0 || levels.charAt(i - 1) == '/';
            if (character == '#' && !(beginsLevel && i == last)) {
                throw invalid(filter, "has a # that is not the whole last level");
            }
            if (character == '+' && !(beginsLevel && (i == last || levels.charAt(i + 1) == '/'))) {
                throw invalid(filter, "has a + that is not a whole level");
            }
        }
        return filter;
    }

    static void checkCount(int filtersSoFar, long most) {
        if (filtersSoFar >= most) {
            throw new ProtocolViolation(
                    ReasonCode.QUOTA_EXCEEDED, "one packet may have at most " + most + " topic filters");
        }
    }

    private static ProtocolViolation invalid(String filter, String why) {
        return ProtocolViolation.protocolError("the topic filter " + Text.quote(filter) + " " + why);
    }
}
