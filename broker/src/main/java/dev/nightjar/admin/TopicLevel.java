package dev.nightjar.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Message;
import java.util.Arrays;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One name below a topic.
 *
 * @param latest the last message that was seen or else the retained one, with up to 4 KiB of its payload
 * @param perSecond the recent rate of this topic and all below it
 */
public record TopicLevel(
        String name,
        boolean hasChildren,
        boolean retained,
        @Nullable Message latest,
        int payloadBytes,
        long latestAtMillis,
        double perSecond) {
    /** The order of the names' UTF-8 bytes. */
    public static final Comparator<String> ORDER =
            (first, second) -> Arrays.compareUnsigned(first.getBytes(UTF_8), second.getBytes(UTF_8));

    /** Joins what two sources know of the same name. */
    public TopicLevel and(TopicLevel other) {
        TopicLevel newer = other.latestAtMillis > latestAtMillis ? other : this;
        return new TopicLevel(
                name,
                hasChildren || other.hasChildren,
                retained || other.retained,
                newer.latest,
                newer.payloadBytes,
                newer.latestAtMillis,
                perSecond + other.perSecond);
    }
}
