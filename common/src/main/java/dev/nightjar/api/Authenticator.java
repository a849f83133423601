package dev.nightjar.api;

/**
 * Decides who may connect. It is called on worker threads, several at once, and may block. An exception, or no answer
 * within {@link Limit#CONNECT_TIMEOUT_SECONDS}, keeps the client out.
 */
@FunctionalInterface
public interface Authenticator {
    /** Judges a CONNECT, or the AUTH packet with which a connected client authenticates again. */
    Verdict authenticate(Login login) throws Exception;

    /** Tells whether a client that was let in may stay. It is asked for each after {@code Nightjar.reviewAccess()}. */
    default boolean stillAdmits(Client client) {
        return true;
    }

    /** Tells whether an MQTT 5 Authentication Method is known. Clients that name another get 0x8C. */
    default boolean supports(String method) {
        return false;
    }
}
