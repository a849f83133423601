package dev.nightjar.server;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.AUTH;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.PlainObject;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import dev.nightjar.server.testing.MockHttpService;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenTest {
    static final String SECRET = "thirty-two bytes or more of secret";
    private static final String BY_SECRET = "jwt_secret = '" + SECRET + "'\n";

    @TempDir
    Path directory;

    private static String signed(JWSAlgorithm algorithm, JWSSigner signer, String claims) throws JOSEException {
        var token = new JWSObject(new JWSHeader(algorithm), new Payload(claims.replace('\'', '"')));
        token.sign(signer);
        return token.serialize();
    }

    private static String token(String claims) throws JOSEException {
        return signed(JWSAlgorithm.HS256, new MACSigner(SECRET), claims);
    }

    private static Hello bearing(String token) {
        return Hello.of("c").user("anything", token);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'iss':'us','aud':['other','mqtt']} | 0
            {'iss':'them','aud':'mqtt'} | 134
            {'iss':'us'} | 134
            {'iss':'us','aud':'mqtt','exp':1} | 134
            {'iss':'us','aud':'mqtt','nbf':99999999999} | 134
            {'iss':'us','aud':'mqtt','clientid':'other'} | 134
            {'iss':'us','aud':'mqtt','acl':'all'} | 134
            {'iss':'us','aud':'mqtt','acl':[{'permission':'allow','action':'fly','topic':'a'}]} | 134
            {'iss':'us','aud':'mqtt','acl':{'pub':['a/#/b']}} | 134
            """)
    void claimsAreChecked(String claims, int code) throws Exception {
        try (var server = new TestServer(directory, BY_SECRET + "jwt_issuer = 'us'\njwt_audience = 'mqtt'")) {
            assertThat(server.login(bearing(token(claims)))).isEqualTo(code);
        }
    }

    @Test
    void aPublicKeyAdmitsOnlyItsOwnSignaturesUntilItIsReplaced() throws Exception {
        RSAKey key = new RSAKeyGenerator(2048).generate();
        String pem = "-----BEGIN PUBLIC KEY-----\n"
                + Base64.getMimeEncoder().encodeToString(key.toPublicKey().getEncoded())
                + "\n-----END PUBLIC KEY-----\n";
        Path file = Files.writeString(directory.resolve("key"), pem);
        try (var server = new TestServer(directory, "jwt_public_key = 'key'");
                var client = server.client(
                        Hello.of("kept").user("", signed(JWSAlgorithm.RS256, new RSASSASigner(key), "{}")))) {
            assertThat(server.login(bearing(signed(JWSAlgorithm.HS256, new MACSigner(pem), "{}"))))
                    .isEqualTo(0x87);
            assertThat(server.login(bearing(new PlainObject(new Payload("{}")).serialize())))
                    .isEqualTo(0x87);
            assertThat(server.login(Hello.of("c"))).isEqualTo(0x87);
            server.reload();
            client.ping();
            Files.writeString(file, new JWKSet(new ECKeyGenerator(Curve.P_256).generate()).toString());
            server.reload();
            assertThat(client.expectDisconnect()).isEqualTo(0x87);
        }
    }

    @Test
    void keysComeFromAJwksUrlAndItsFailureDenies() throws Exception {
        ECKey key = new ECKeyGenerator(Curve.P_256).generate();
        String token = signed(JWSAlgorithm.ES256, new ECDSASigner(key), "{}");
        for (int status : new int[] {200, 500}) {
            try (var service = new MockHttpService(
                            request -> new MockHttpService.Response(status, new JWKSet(key).toString()));
                    var server = new TestServer(directory, "jwt_jwks_url = '" + service.url() + "'")) {
                assertThat(server.login(bearing(token))).isEqualTo(status == 200 ? 0 : 0x87);
            }
        }
    }

    @Test
    void theAclClaimAsAListDecidesInOrderAndFallsThroughToTheFile() throws Exception {
        Files.writeString(directory.resolve("acl"), "user ann\ntopic filed/#\nuser anything\ntopic #");
        String claims = """
                {'sub':'ann','client_attrs':{'site':'oslo'},'acl':[
                 {'permission':'deny','action':'all','topic':'u/${username}/secret'},
                 {'permission':'allow','action':'all','topics':['u/${username}/+','s/${client_attrs.site}','c/${clientid}/#']},
                 {'permission':'allow','action':'pub','topic':'calm','qos':[0,1],'retain':false},
                 {'permission':'allow','action':'sub','topic':'eq exact/#'}]}""";
        try (var server = new TestServer(directory, BY_SECRET + "acl_file = 'acl'");
                var client = server.client(Hello.of("+").user("anything", token(claims)))) {
            assertThat(Stream.of(
                                    "u/ann/a",
                                    "u/ann/secret",
                                    "u/anything/a",
                                    "s/oslo",
                                    "c/x/y",
                                    "calm",
                                    "filed/x",
                                    "else")
                            .filter(topic -> client.publish(topic, "", 1) < 0x80))
                    .containsExactly("u/ann/a", "s/oslo", "calm", "filed/x");
            assertThat(List.of(client.publish("calm", "", 2), client.publish(retained("calm", "m", 1))))
                    .containsOnly(0x87);
            assertThat(client.trySubscribe(0, 0, "u/ann/+", "u/ann/#", "#", "exact/#", "exact/a", "$share/g/else"))
                    .containsExactly(0, 0x87, 0x87, 0, 0x87, 0x87);
            List.of("u/ann/secret", "exact/a")
                    .forEach(topic ->
                            server.broker.publish(message(topic, topic, 1)).join());
            assertThat(client.receive().text()).isEqualTo("exact/a");
        }
    }

    @Test
    void theAclClaimAsAnObjectDeniesAllElseAndRenewingReplacesIt() throws Exception {
        Files.writeString(directory.resolve("acl"), "user ann\ntopic #");
        try (var server = new TestServer(directory, BY_SECRET + "acl_file = 'acl'");
                var client = server.client(
                        Hello.of("c").authentication("JWT", token("{'sub':'ann','acl':{'pub':['a']}}")))) {
            assertThat(List.of(client.publish("a", "", 1), client.publish("b", "", 1)))
                    .containsExactly(0x10, 0x87);
            client.send(Packets.auth(0x19, "JWT", token("{'sub':'ann','acl':{'all':['b']}}")));
            client.expect(AUTH);
            assertThat(List.of(client.publish("a", "", 1), client.publish("b", "", 1)))
                    .containsExactly(0x87, 0x10);
            assertThat(server.login(bearing(token("{'sub':'bob'}"))))
                    .as("another's client id")
                    .isEqualTo(0x87);
        }
    }

    @Test
    void aBearerWithoutANameIsNotEvictedAnonymously() throws Exception {
        try (var server = new TestServer(directory, BY_SECRET + "allow_anonymous = true");
                var bearer = server.client(bearing(token("{'clientid':'c'}")))) {
            assertThat(server.login(Hello.of("c"))).isEqualTo(0x87);
            bearer.ping();
        }
    }

    @Test
    void aKeyThatCannotVerifyATokenSaysSo() throws Exception {
        try (var logs = new Logs();
                var server = new TestServer(directory, BY_SECRET)) {
            assertThat(server.login(bearing(signed(JWSAlgorithm.HS512, new MACSigner(SECRET.repeat(2)), "{}"))))
                    .isEqualTo(0x87);
            assertThat(logs.lines()).anyMatch(line -> line.contains("too short for \"HS512\""));
        }
        String token = signed(JWSAlgorithm.ES256, new ECDSASigner(new ECKeyGenerator(Curve.P_256).generate()), "{}");
        try (var logs = new Logs();
                var service = new MockHttpService(request -> new MockHttpService.Response(200, "{\"keys\":[]}"));
                var server = new TestServer(directory, "jwt_jwks_url = '" + service.url() + "'")) {
            assertThat(server.login(bearing(token))).isEqualTo(0x87);
            assertThat(logs.lines()).anyMatch(line -> line.contains("no usable key"));
        }
        Files.writeString(directory.resolve("keys"), "{\"keys\":[{\"kty\":\"oct\",\"k\":\"c2hvcnQ\"}]}");
        assertThatThrownBy(() -> new TestServer(directory, "jwt_public_key = 'keys'"))
                .hasMessageContaining("no usable key");
    }

    @Test
    void aJwksFileMayHoldSharedSecrets() throws Exception {
        Files.writeString(
                directory.resolve("keys"),
                new JWKSet(new OctetSequenceKey.Builder(SECRET.getBytes(UTF_8))
                                .keyID("new")
                                .build())
                        .toString(false));
        try (var server = new TestServer(directory, "jwt_public_key = 'keys'")) {
            assertThat(server.login(bearing(token("{}")))).isZero();
        }
    }
}
