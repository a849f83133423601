/** A JUnit extension that starts a broker. */
module dev.nightjar.junit {
    requires static org.jspecify;
    requires transitive dev.nightjar.broker;
    requires transitive org.junit.jupiter.api;

    exports dev.nightjar.junit;
}
