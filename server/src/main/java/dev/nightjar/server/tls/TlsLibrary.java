package dev.nightjar.server.tls;

/** What can compute TLS, fastest first. Each can do all that those before it can. */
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
