package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class JwtKeySourcesTest {
    @Test
    void theLastGoodKeysOutlastAnOutageAndNewOnesComeSoonAfter() throws Exception {
        var published = new AtomicReference<>(keys("old"));
        var requests = new Semaphore(0);
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            byte[] body = published.get().getBytes(UTF_8);
            exchange.sendResponseHeaders(body.length == 0 ? 500 : 200, 0);
            exchange.getResponseBody().write(body);
            exchange.close();
            requests.release();
        });
        server.start();
        try {
            JwtKeys keys = JwtKeySources.fetched(
                    "http://127.0.0.1:" + server.getAddress().getPort(), Duration.ofMillis(500));
            assertThat(keys.candidatesFor(header("old"))).hasSize(1);
            published.set("");
            while (!requests.tryAcquire(4, 10, TimeUnit.MILLISECONDS)) {
                assertThat(keys.candidatesFor(header("old"))).hasSize(1);
            }
            published.set(keys("new"));
            assertThat(keys.candidatesFor(header("new"))).hasSize(1);
        } finally {
            server.stop(0);
        }
    }

    private static String keys(String id) throws JOSEException {
        return new JWKSet(new ECKeyGenerator(Curve.P_256).keyID(id).generate()).toString();
    }

    private static JWSHeader header(String id) {
        return new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(id).build();
    }
}
