package dev.nightjar.server.tls;

import java.security.PrivateKey;

/** The cipher suites that listeners accept, best first, with the code of each and the fastest library that has it. */
enum CipherSuite {
    TLS_AES_128_GCM_SHA256(0x1301, TlsLibrary.BORINGSSL),
    TLS_AES_256_GCM_SHA384(0x1302, TlsLibrary.BORINGSSL),
    TLS_CHACHA20_POLY1305_SHA256(0x1303, TlsLibrary.BORINGSSL),
    TLS_AES_128_CCM_SHA256(0x1304, TlsLibrary.BOUNCY_CASTLE),
    TLS_AES_128_CCM_8_SHA256(0x1305, TlsLibrary.BOUNCY_CASTLE),
    TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256(0xC02B, TlsLibrary.BORINGSSL),
    TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256(0xC02F, TlsLibrary.BORINGSSL),
    TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384(0xC02C, TlsLibrary.BORINGSSL),
    TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384(0xC030, TlsLibrary.BORINGSSL),
    TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256(0xCCA9, TlsLibrary.BORINGSSL),
    TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256(0xCCA8, TlsLibrary.BORINGSSL),
    TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256(0xC023, TlsLibrary.JDK),
    TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256(0xC027, TlsLibrary.JDK),
    TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA384(0xC024, TlsLibrary.JDK),
    TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA384(0xC028, TlsLibrary.JDK),
    TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA(0xC009, TlsLibrary.BORINGSSL),
    TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA(0xC013, TlsLibrary.BORINGSSL),
    TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA(0xC00A, TlsLibrary.BORINGSSL),
    TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA(0xC014, TlsLibrary.BORINGSSL),
    TLS_ECDHE_ECDSA_WITH_AES_128_CCM(0xC0AC, TlsLibrary.BOUNCY_CASTLE),
    TLS_ECDHE_ECDSA_WITH_AES_256_CCM(0xC0AD, TlsLibrary.BOUNCY_CASTLE),
    TLS_ECDHE_ECDSA_WITH_AES_128_CCM_8(0xC0AE, TlsLibrary.BOUNCY_CASTLE),
    TLS_ECDHE_ECDSA_WITH_AES_256_CCM_8(0xC0AF, TlsLibrary.BOUNCY_CASTLE),

    TLS_RSA_WITH_AES_128_GCM_SHA256(0x009C, TlsLibrary.BORINGSSL),
    TLS_RSA_WITH_AES_256_GCM_SHA384(0x009D, TlsLibrary.BORINGSSL),
    TLS_RSA_WITH_AES_128_CBC_SHA(0x002F, TlsLibrary.BORINGSSL),
    TLS_RSA_WITH_AES_256_CBC_SHA(0x0035, TlsLibrary.BORINGSSL);

    final int code;
    final TlsLibrary fastest;

    CipherSuite(int code, TlsLibrary fastest) {
        this.code = code;
        this.fastest = fastest;
    }

    boolean isForTls13() {
        return !name().contains("_WITH_");
    }

    boolean worksWith(PrivateKey key) {
        return isForTls13() || name().contains("RSA_") == key.getAlgorithm().startsWith("RSA");
    }
}
