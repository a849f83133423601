package dev.nightjar.server.tls;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bouncycastle.tls.ClientHello;
import org.bouncycastle.tls.ProtocolVersion;
import org.bouncycastle.tls.TlsExtensionsUtils;

/**
 * What a ClientHello asks of the server.
 *
 * @param suites the known suites of the version that will be used, in the server's order
 */
record ClientHelloInfo(List<CipherSuite> suites, boolean limitsFragments) {
    /** Returns nothing for bytes that are not a ClientHello, which the TLS library will then refuse. */
    static Optional<ClientHelloInfo> read(byte[] hello) {
        try {
            ClientHello parsed = ClientHello.parse(new ByteArrayInputStream(hello), null);
            ProtocolVersion[] versions = TlsExtensionsUtils.getSupportedVersionsExtensionClient(parsed.getExtensions());
            boolean tls13 = versions != null && ProtocolVersion.contains(versions, ProtocolVersion.TLSv13);
            return Optional.of(new ClientHelloInfo(
                    Stream.of(CipherSuite.values())
                            .filter(suite -> suite.isForTls13() == tls13
                                    && IntStream.of(parsed.getCipherSuites()).anyMatch(code -> code == suite.code))
                            .toList(),
                    TlsExtensionsUtils.getMaxFragmentLengthExtension(parsed.getExtensions()) >= 0));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
