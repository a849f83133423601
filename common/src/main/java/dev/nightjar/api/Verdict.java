package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An {@link Authenticator}'s answer. */
public sealed interface Verdict {
    /** Lets the client in as someone. A session can only be resumed or taken over by the identity that made it. */
    static Allow allowAs(String identity) {
        return new Allow(identity, null, null, null, Map.of());
    }

    /** Lets the client in as nobody in particular. */
    static Allow allowAnonymously() {
        return new Allow(null, null, null, null, Map.of());
    }

    /** Keeps the client out with 0x87. */
    static Verdict deny() {
        return deny(LoginFailure.OTHER);
    }

    /** Keeps the client out with 0x87, and tells the log and the metrics why. */
    static Deny deny(LoginFailure cause) {
        return new Deny(ReasonCode.NOT_AUTHORIZED, "the credentials were not accepted", cause);
    }

    /** Sends the client an AUTH packet, and passes the data of its answer to the next step. */
    static Verdict challenge(byte[] data, Step next) {
        return new Challenge(data, next);
    }

    /**
     * Success.
     *
     * @param data the last Authentication Data for the client, if the method has any
     * @param expiresAt when the client is disconnected unless it has authenticated again
     * @param attachment anything that hooks should find in {@link Client#attachment()}
     * @param attributes facts about the client, which a {@link Feed} gets with each of its messages
     */
    record Allow(
            @Nullable String identity,
            byte @Nullable [] data,
            @Nullable Instant expiresAt,
            @Nullable Object attachment,
            Map<String, String> attributes)
            implements Verdict {

        /** Throws {@link IllegalArgumentException} if the identity or the attributes are too long to store. */
        public Allow {
            attributes = Map.copyOf(attributes);
            if (!attributes.isEmpty() && !attributes.toString().matches("[^\\x00]{0,4096}")) {
                throw new IllegalArgumentException(
                        "the attributes have at most 4,096 characters together, and no U+0000");
            }
            if (identity != null && (identity.indexOf(0) >= 0 || identity.getBytes(UTF_8).length > 0xFFFF)) {
                throw new IllegalArgumentException("an identity has at most 65,535 bytes, and no U+0000");
            }
        }

        /** Adds the last Authentication Data for the client. */
        public Allow withData(byte[] data) {
            return new Allow(identity, data, expiresAt, attachment, attributes);
        }

        /** Has the client disconnected at this time, unless it has authenticated again by then. */
        public Allow until(@Nullable Instant expiresAt) {
            return new Allow(identity, data, expiresAt, attachment, attributes);
        }

        /** Adds facts about the client, which a {@link Feed} gets with each of its messages. */
        public Allow withAttributes(Map<String, String> attributes) {
            return new Allow(identity, data, expiresAt, attachment, attributes);
        }

        /** Adds an object that hooks then find in {@link Client#attachment()}. */
        public Allow attach(Object attachment) {
            return new Allow(identity, data, expiresAt, attachment, attributes);
        }
    }

    /** Failure. The explanation is logged and sent to the client, while the cause is only logged and counted. */
    record Deny(ReasonCode reason, String explanation, LoginFailure cause) implements Verdict {
        /** Fails for a cause that the explanation alone describes. */
        public Deny(ReasonCode reason, String explanation) {
            this(reason, explanation, LoginFailure.OTHER);
        }

        /** Throws {@link IllegalArgumentException} unless the reason code is a failure. */
        public Deny {
            if (!reason.isFailure()) {
                throw new IllegalArgumentException(reason + " is not a failure");
            }
        }
    }

    /** One more round of an AUTH exchange. */
    record Challenge(byte[] data, Step next) implements Verdict {}

    /** Judges the client's answer to a challenge. */
    @FunctionalInterface
    interface Step {

        /** Takes the Authentication Data of the answer. */
        Verdict answer(byte[] data) throws Exception;
    }
}
