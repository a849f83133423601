package dev.nightjar.server.tls;

/** The TLS implementations, fastest first. Each supports everything that the earlier ones do. */
enum TlsLibrary {
    BORINGSSL,
    /** Adds the maximum fragment length, Ed25519 keys, clients' P-521 keys and some CBC suites. */
    JDK,
    /** Adds the CCM suites of the smallest devices. */
    BOUNCY_CASTLE;

    TlsLibrary atLeast(TlsLibrary other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
