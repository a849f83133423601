package dev.nightjar.api;

/** The optional limits of one listener. A rate allows a burst of one second's worth. */
public enum Quota {
    CONNECTIONS("The clients that may be connected"),
    CONNECTIONS_PER_ADDRESS("The sockets that one IP address may have open"),
    CONNECT_RATE("The clients that may connect in a second"),
    CONNECT_RATE_PER_ADDRESS("The same, from one IP address"),
    PUBLISH_RATE("The messages that all its clients may publish in a second"),
    PUBLISH_RATE_PER_CLIENT("The same, for one client");

    private final String meaning;

    Quota(String meaning) {
        this.meaning = meaning;
    }

    /** Describes the quota in words. */
    public String meaning() {
        return meaning;
    }
}
