package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** An {@link Authenticator}'s answer. */
public sealed interface Verdict {
    /** Lets the client in under its user name. */
    static Verdict allow() {
        return new Allow(null, null);
    }

    /** Lets the client in as someone. A session can only be resumed or taken over by the identity that made it. */
    static Verdict allowAs(String identity) {
        return new Allow(identity, null);
    }

    /** Keeps the client out with 0x87. */
    static Verdict deny() {
        return new Deny(ReasonCode.NOT_AUTHORIZED, "the credentials were not accepted");
    }

    /** Sends the client an AUTH packet, and passes the data of its answer to the next step. */
    static Verdict challenge(byte[] data, Step next) {
        return new Challenge(data, next);
    }

    /** Success, with the last Authentication Data for the client if the method has any. */
    record Allow(@Nullable String identity, byte @Nullable [] data) implements Verdict {
        public Allow {
            if (identity != null && (identity.indexOf(0) >= 0 || identity.getBytes(UTF_8).length > 0xFFFF)) {
                throw new IllegalArgumentException("an identity has at most 65,535 bytes, and no U+0000");
            }
        }
    }

    /** Failure. The explanation is logged and sent to the client. */
    record Deny(ReasonCode reason, String explanation) implements Verdict {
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
        Verdict answer(byte[] data) throws Exception;
    }
}
