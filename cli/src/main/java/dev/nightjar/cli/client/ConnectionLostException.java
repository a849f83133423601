package dev.nightjar.cli.client;

import dev.nightjar.api.NightjarException;
import dev.nightjar.api.ReasonCode;
import java.util.Optional;
import java.util.Set;

/** A connection could not be made, or has ended unexpectedly. */
final class ConnectionLostException extends NightjarException {
    private static final long serialVersionUID = 1;
    private static final Set<ReasonCode> RETRYABLE = Set.of(
            ReasonCode.UNSPECIFIED_ERROR,
            ReasonCode.SERVER_UNAVAILABLE,
            ReasonCode.SERVER_BUSY,
            ReasonCode.SERVER_SHUTTING_DOWN,
            ReasonCode.KEEP_ALIVE_TIMEOUT,
            ReasonCode.QUOTA_EXCEEDED,
            ReasonCode.CONNECTION_RATE_EXCEEDED);

    /** Whether reconnecting may help. It does not after a takeover, an administrative disconnect or a failed login. */
    final boolean retryable;

    ConnectionLostException(String message, Optional<ReasonCode> reason) {
        super(message);
        retryable = reason.map(RETRYABLE::contains).orElse(true);
    }
}
